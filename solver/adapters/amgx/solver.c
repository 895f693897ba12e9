/* A solver's life and its set-up. */
#include "solver/adapters/amgx/solver.h"

#include "io/amgx_summary.h"
#include "solver/adapters/amgx/config.h"

#include <string.h>

static void clear(void *object) {
  p7x_solver *solver = object;
  p7x_engine_close(&solver->engine);
  p7_settings_destroy(solver->settings);
  p7_settings_destroy(solver->for_blocks);
  free(solver->history);
  p7x_member_free(&solver->member, solver->residual.value);
  p7x_member_free(&solver->member, solver->correction.value);
  p7x_release(solver->matrix);
  p7x_release(solver->member.resources);
}

static void print_lines(char *title, char *lines) {
  for (char *rest = NULL, *line = strtok_r(lines, "\n", &rest); line;
       line = strtok_r(NULL, "\n", &rest))
    p7x_print(title, P7_LOG_INFO, line);
}

static void set_real(p7_settings *settings, const char *name, double value) {
  char text[P7_OPTION_TEXT_SIZE];
  snprintf(text, sizeof text, "%.17g", value);
  p7_settings_set(settings, name, text);
}

/* AMGX's Jacobi inverts the diagonal blocks. Ours divides by the diagonal alone, and diverges where
 * a block's unknowns are coupled strongly. The automatic smoother divides by twice the diagonal, or
 * by the row's l1 norm if that is more. With one step of twice the weight, it is Jacobi on dominant
 * rows and is damped on the others. The step is the inverse of the interval's middle. */
static void prepare_for_blocks(p7x_call *call, p7x_solver *solver) {
  char weight[P7_OPTION_TEXT_SIZE];
  p7_settings_get(solver->settings, "weight", weight);
  const double middle = 0.5 / strtod(weight, NULL);
  p7_settings *settings = solver->for_blocks = p7_settings_copy(solver->settings);
  if (!p7x_allocated(call, settings != NULL))
    return;
  p7_settings_set(settings, "smoother", "auto");
  p7_settings_set(settings, "degree", "1");
  set_real(settings, "lambda-min", 0.999 * middle);
  set_real(settings, "lambda-max", 1.001 * middle);
}

static void configure(p7x_call *call, p7x_solver *solver, p7x_config *config) {
  p7_amgx_config translated = {0};
  solver->settings = p7x_config_load(call, config, &translated);
  if (!p7x_ok(call))
    return;
  solver->keys = config->keys;
  solver->prints = translated.prints;
  solver->monitored = p7x_setting_is(solver->settings, "fixed-iterations", "no");
  char limit[P7_OPTION_TEXT_SIZE];
  p7_settings_get(solver->settings, "max-iters", limit);
  const bool cycles =
      !solver->monitored && p7x_setting_is(solver->settings, "solver", "richardson");
  solver->cycles = cycles ? (int)strtol(limit, NULL, 10) : -1;
  if (p7x_setting_is(solver->settings, "smoother", "jacobi"))
    prepare_for_blocks(call, solver);
  if (solver->member.resources->rank == 0) {
    print_lines("poisson7: Note: ", translated.notes);
    print_lines("poisson7: Without effect: ", translated.without_effect);
    if (solver->prints.config)
      print_lines(NULL, translated.effective);
  }
  p7_amgx_config_destroy(&translated);
}

/* Among several ranks the engine waits for the set-up, whose matrix says which of them take part.
 */
AMGX_RC AMGX_solver_create(AMGX_solver_handle *solver, AMGX_resources_handle resources,
                           AMGX_Mode mode, AMGX_config_handle config) {
  p7x_call *call = P7X_BEGIN;
  p7x_solver *s = p7x_member_create(call, resources, mode, P7X_SOLVER, sizeof *s, clear);
  p7x_config *found = p7x_find(call, config, P7X_CONFIG);
  if (found) {
    s->status = AMGX_SOLVE_FAILED;
    configure(call, s, found);
  }
  if (found && p7x_ok(call) && s->member.resources->ranks == 1)
    p7x_engine_open(call, &s->engine, &s->member, s->member.resources->comm, s->settings);
  return p7x_end_creation(call, s, (void *)solver);
}

AMGX_RC AMGX_solver_destroy(AMGX_solver_handle solver) {
  return p7x_destroy(P7X_BEGIN, solver, P7X_SOLVER);
}

static bool open_engine(p7x_call *call, p7x_solver *solver) {
  const bool has_blocks = solver->for_blocks && solver->matrix->csr.block > 1;
  if (has_blocks != solver->has_blocks)
    p7x_engine_close(&solver->engine);
  if (has_blocks && !solver->has_blocks && solver->member.resources->rank == 0)
    p7x_print("poisson7: Note: ", P7_LOG_INFO,
              "Jacobi on blocks runs row by row, damped where the diagonal does not dominate");
  solver->has_blocks = has_blocks;
  return p7x_engine_open(call, &solver->engine, &solver->member, call->comm,
                         has_blocks ? solver->for_blocks : solver->settings);
}

static bool set_up(p7x_call *call, p7x_solver *solver, bool reuse) {
  p7x_engine *engine = &solver->engine;
  const p7x_matrix *matrix = solver->matrix;
  if (!p7x_agree(call) || !open_engine(call, solver))
    return false;
  if (reuse && p7x_engine_holds(engine, matrix->version))
    return true;
  const double begun = MPI_Wtime();
  if (!p7x_engine_load(call, engine, &matrix->csr, matrix->version, reuse))
    return false;
  if (!p7x_engine_check(call, engine, p7_solver_setup(engine->solver))) {
    engine->version = (p7x_version){0};
    return false;
  }
  solver->setup_seconds = MPI_Wtime() - begun;
  return true;
}

bool p7x_solver_follow(p7x_call *call, p7x_solver *solver) {
  return set_up(call, solver, true);
}

static void print_grid(const p7x_solver *solver) {
  int64_t own[P7_MAX_LEVELS], bytes[P7_MAX_LEVELS];
  p7_solver *engine = solver->engine.solver;
  p7_solver_level_bytes(engine, own);
  MPI_Allreduce(own, bytes, P7_MAX_LEVELS, MPI_INT64_T, MPI_SUM, solver->engine.comm);
  if (p7_solver_placement(engine)->rank == 0)
    p7_amgx_print_grid(&(p7_amgx_printer){p7x_print, NULL}, engine, bytes);
}

static AMGX_RC take_matrix(p7x_call *call, AMGX_solver_handle handle, AMGX_matrix_handle matrix) {
  p7x_solver *solver = p7x_enter(call, handle, P7X_SOLVER);
  p7x_matrix *m = p7x_beside(call, solver, matrix, P7X_MATRIX);
  if (!p7x_matrix_join(call, m))
    return p7x_end(call);
  p7x_release(solver->matrix);
  solver->matrix = p7x_hold(m);
  if (set_up(call, solver, solver->keys.reuse_structure) && solver->prints.grid_stats)
    print_grid(solver);
  return p7x_end(call);
}

AMGX_RC AMGX_solver_setup(AMGX_solver_handle solver, AMGX_matrix_handle matrix) {
  return take_matrix(P7X_BEGIN, solver, matrix);
}

AMGX_RC AMGX_solver_resetup(AMGX_solver_handle solver, AMGX_matrix_handle matrix) {
  return take_matrix(P7X_BEGIN, solver, matrix);
}
