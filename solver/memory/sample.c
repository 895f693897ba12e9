#include "solver/memory/sample.h"

#include "solver/amg/amg.h"
#include "solver/api/state.h"

/* Rows of the first sample and of the largest, and the factor from one to the next. A last step may
 * be as long as LONGEST_STEP, and one below SHORTEST_STEP is not worth its time. */
enum { FIRST_ROWS = 4 * 4 * 4, MOST_ROWS = 64 * 64 * 64 };
enum { STEP = 12, LONGEST_STEP = 30, SHORTEST_STEP = 2 };
/* A set-up's time goes with its peak, by 5 to 20 ms per MB on one core. Unlike a clock, a limit on
 * the peak gives the same sample on every machine. */
static const double MOST_WORK_BYTES = 28e6;
/* Beyond this fill, ParILUT's time grows faster than its memory. */
static const double LARGE_FILL = 8;
/* Every later step needs what the second does. */
enum { MOST_STEPS = 2 };

double p7_grid_rows(const p7_grid *grid) {
  return (double)grid->cells[0] * (double)grid->cells[1] * (double)grid->cells[2];
}

double p7_box_rows(const p7_grid *grid) {
  double rows = 1;
  for (int d = 0; d < 3; d++)
    rows *= ceil((double)grid->cells[d] / grid->parts[d]);
  return rows;
}

p7_grid p7_grid_cut(const p7_grid *grid, int64_t side) {
  p7_grid cut = *grid;
  for (int d = 0; d < 3; d++) {
    cut.cells[d] = P7_MIN(grid->cells[d], side);
    cut.parts[d] = 1;
  }
  return cut;
}

static p7_grid cut_to_rows(const p7_grid *grid, double rows) {
  int64_t side = 1;
  for (int64_t step = MOST_ROWS; step > 0; step /= 2) {
    const p7_grid larger = p7_grid_cut(grid, side + step);
    side += p7_grid_rows(&larger) <= rows ? step : 0;
  }
  return p7_grid_cut(grid, side);
}

/* Pairwise aggregates of a uniform grid fall into line only along an axis that can be halved, so an
 * axis is cut by a multiple of up to eight cells: as many as costs less than a quarter of it. */
static p7_grid cut_alike(const p7_grid *grid, double rows) {
  p7_grid cut = cut_to_rows(grid, rows);
  for (int d = 0; d < 3; d++) {
    int64_t unit = 8;
    while (unit > 1 && 4 * (unit - 1) > cut.cells[d])
      unit /= 2;
    cut.cells[d] = grid->cells[d] - unit * p7_divide_up(grid->cells[d] - cut.cells[d], unit);
  }
  return cut;
}

p7_grid p7_model_largest_sample(const p7_grid *grid) {
  return cut_to_rows(grid, MOST_ROWS);
}

/* Whether algebraic multigrid will turn to double precision. The least of n normal numbers is about
 * -sqrt(2 ln n), and a large diagonal needs two neighbours that reach a share of that upwards. */
static const double NEIGHBOURS_REACH = 0.6;
static bool is_too_wide_for_single(const p7_model_problem *problem) {
  const double least = problem->log_deviation * sqrt(2 * log(p7_grid_rows(&problem->grid)));
  return !problem->stencil && (1 + NEIGHBOURS_REACH) * least > log(P7_WIDEST_SINGLE_RANGE);
}

static p7_settings settings_for(const p7_settings *asked, const p7_model_problem *problem,
                                const p7_grid *grid) {
  const double share = p7_grid_rows(grid) / p7_grid_rows(&problem->grid);
  const int usual_rows = p7_amg_coarse_rows(&(p7_amg_settings){.coarse_rows = P7_AUTO});
  const int coarse_rows = p7_amg_coarse_rows(&asked->amg);
  p7_settings settings = *asked;
  settings.platform = p7_settings_default().platform;
  settings.platform.backend = P7_BACKEND_CPU;
  settings.platform.threads = 1;
  settings.spgemm = P7_SPGEMM_OWN;
  settings.vendor_spmv &= problem->on_gpu;
  settings.no_fallback = true;
  settings.precond = problem->stencil ? P7_PRECOND_STRUCTURED : asked->precond;
  settings.all_double |= share < 1 && is_too_wide_for_single(problem);
  settings.amg.direct_coarse = false;
  settings.amg.coarse_rows = (int)fmax(share * coarse_rows, P7_MIN(coarse_rows, usual_rows));
  return settings;
}

static p7_status run_steps(p7_solver *solver, const p7_model_problem *problem,
                           const p7_grid *grid) {
  p7_status status = problem->stencil ? P7_OK : p7_solver_declare_grid(solver, grid);
  for (int step = 0; step < P7_MIN(problem->steps, MOST_STEPS) && !status; step++) {
    double *b = NULL;
    double *x = NULL;
    status = problem->fill(problem->user, solver, grid, step);
    if (!status)
      status = p7_solver_vectors(solver, &b, &x);
  }
  return status;
}

static void measure(p7_solver *solver, const p7_model_problem *problem, const p7_grid *grid,
                    p7_memory_sample *sample) {
  const p7_outcome *outcome = p7_solver_outcome(solver);
  const p7_memory_usage usage = p7_solver_memory(solver);
  *sample = (p7_memory_sample){.grid = *grid,
                               .settings = *p7_solver_settings(solver),
                               .precision = outcome->precision,
                               .on_gpu = problem->on_gpu,
                               .level_count = outcome->level_count};
  memcpy(sample->levels, outcome->levels, sizeof sample->levels);
  /* An incomplete factorisation lists its own. */
  sample->levels[0].nonzeros = solver->summary.nonzeros;
  for (int phase = 0; phase < P7_PHASES; phase++)
    sample->phase_bytes[phase] = (double)usage.phase_peak[phase];
  int64_t held[P7_MAX_LEVELS];
  p7_solver_level_bytes(solver, held);
  sample->fine_bytes = (double)held[0];
  sample->coarse_bytes = (double)usage.used - sample->fine_bytes;
  p7_operator whole = *solver->engine.op;
  sample->contrast = whole.stiffness > 0 ? whole.magnitude / whole.stiffness : 1;
  whole.total_rows = (int64_t)p7_grid_rows(&problem->grid);
  sample->workspace =
      (double)p7_krylov_workspace(&sample->settings.krylov, &whole, solver->engine.preconditioner);
}

/* Leaves `sample` alone on failure. A lack of memory is one only for the first sample. */
static bool take(p7_context *ctx, const p7_settings *asked, const p7_model_problem *problem,
                 const p7_grid *grid, p7_memory_sample *sample) {
  const p7_settings settings = settings_for(asked, problem, grid);
  p7_solver *solver = NULL;
  p7_status status = p7_solver_create(MPI_COMM_SELF, &settings, NULL, NULL, &solver);
  if (!status) {
    solver->ctx.gpu_layout = problem->on_gpu;
    solver->ctx.rows_scale = p7_box_rows(&problem->grid) / p7_grid_rows(grid);
    status = run_steps(solver, problem, grid);
  }
  if (!status)
    measure(solver, problem, grid, sample);
  else if (status != P7_OUT_OF_MEMORY || sample->level_count == 0)
    p7_fail(ctx, status, "%s (in the memory model's sample of the problem)",
            p7_solver_message(solver));
  p7_solver_destroy(solver);
  return !status;
}

/* The rows that the work allows, if they cost what this sample's do. A refresh takes about half the
 * time of a set-up, and HMIS twice. ParILUT's time goes with its sweeps, and with the square of a
 * large fill. */
static double affordable_rows(const p7_model_problem *problem, const p7_memory_sample *sample) {
  const p7_ilu_settings *ilu = &sample->settings.ilu;
  double work = sample->phase_bytes[P7_PHASE_SETUP] * (1 + P7_MIN(problem->steps, MOST_STEPS)) / 2;
  if (sample->settings.precond == P7_PRECOND_PARILUT)
    work *= fmax(1, (double)ilu->sweeps / p7_settings_default().ilu.sweeps) *
            fmax(1, ilu->fill / LARGE_FILL);
  else if (sample->settings.amg.selector == P7_SELECTOR_HMIS)
    work *= 2;
  return fmin(p7_grid_rows(&sample->grid) * MOST_WORK_BYTES / work, MOST_ROWS);
}

void p7_memory_samples_take(p7_context *ctx, const p7_settings *settings,
                            const p7_model_problem *problem, p7_memory_sample *first,
                            p7_memory_sample *last) {
  const double whole = p7_grid_rows(&problem->grid);
  p7_grid grid = cut_to_rows(&problem->grid, FIRST_ROWS);
  *first = (p7_memory_sample){0};
  bool going = take(ctx, settings, problem, &grid, first);
  *last = *first;
  for (double rows = FIRST_ROWS; going && p7_grid_rows(&grid) < whole;) {
    const double most = fmin(affordable_rows(problem, last), whole);
    if (most < fmin(SHORTEST_STEP * rows, whole))
      return;
    rows = most <= LONGEST_STEP * rows ? most : STEP * rows;
    grid = cut_alike(&problem->grid, rows);
    going = take(ctx, settings, problem, &grid, last) && rows < most;
  }
}
