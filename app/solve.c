#include "app/solve.h"

#include "app/console.h"
#include "app/medium_report.h"
#include "app/record.h"
#include "app/rounds.h"
#include "app/stop.h"
#include "app/summary.h"
#include "io/matrix_checks.h"
#include "io/matrix_write.h"

static p7_status check_matrix(p7_run *run, p7_problem *problem) {
  p7_context *ctx = problem->ctx;
  if (run->options.check_dominance) {
    const int64_t rows = p7_matrix_file_undominated_rows(ctx, &problem->file);
    if (p7_ok(ctx))
      p7_say(run, "Check    %s rows are not diagonally dominant", p7_count_word(rows).text);
  }
  if (run->options.check_symmetry && p7_ok(ctx)) {
    const p7_symmetry symmetry = p7_matrix_file_symmetry(ctx, &problem->file);
    if (p7_ok(ctx))
      p7_say(run, "Check    the matrix is %s",
             symmetry.values    ? "symmetric"
             : symmetry.pattern ? "symmetric in its pattern only"
                                : "not symmetric");
  }
  return p7_solver_conclude(run->solver);
}

static void write_system(p7_problem *problem, const char *path) {
  p7_context *ctx = problem->ctx;
  const int64_t rows = p7_ordering_rows(&problem->ordering);
  double *vector = P7_NEW(ctx, P7_USE_SCRATCH, rows, double);
  double *rhs = P7_NEW_HOST(ctx, P7_USE_SCRATCH, rows, double),
         *guess = P7_NEW_HOST(ctx, P7_USE_SCRATCH, rows, double);
  p7_problem_fill_rhs(problem, 0, vector);
  p7_download(ctx, rhs, vector, (size_t)rows * sizeof *rhs);
  p7_problem_fill_guess(problem, vector);
  p7_download(ctx, guess, vector, (size_t)rows * sizeof *guess);
  if (p7_agree(ctx))
    p7_system_write_blocks(problem->solver, path, &problem->ordering, 1, rhs, guess);
  p7_free(ctx, guess);
  p7_free(ctx, rhs);
  p7_free(ctx, vector);
}

/* The matrix of step 0, from a CSR of its own, since the rounds may use none. */
static p7_status write_matrices(p7_run *run, p7_problem *problem) {
  const p7_options *options = &run->options;
  if (!*options->write_matrix && !*options->write_system)
    return P7_OK;
  p7_status status = p7_problem_hand_over(problem, 0, false, false);
  const bool derived = problem->rhs_kind == P7_RHS_ROW_SUMS ||
                       (problem->rhs_kind == P7_RHS_RANDOM &&
                        (!problem->on_grid || problem->census.solid_cells > 0));
  if (!status && *options->write_system && derived)
    status = p7_solver_setup(run->solver);
  if (status)
    return status;
  p7_context_set_phase(problem->ctx, P7_PHASE_OUTPUT);
  p7_stop_at_once(true);
  if (*options->write_matrix)
    p7_system_write_blocks(run->solver, options->write_matrix, &problem->ordering, 1, NULL, NULL);
  if (*options->write_system)
    write_system(problem, options->write_system);
  p7_stop_at_once(false);
  return p7_solver_conclude(run->solver);
}

static void describe(p7_run *run, const p7_problem *problem) {
  p7_record_size(run, problem->on_grid ? &problem->grid : NULL, problem->unknowns,
                 problem->nonzeros);
  if (!problem->on_grid)
    p7_record_partition(run, &problem->file.partition);
  p7_summary_size(run);
}

static p7_status prepare(p7_run *run, p7_problem *problem) {
  if (problem->on_grid)
    describe(run, problem);
  p7_status status =
      p7_problem_read(problem, p7_context_ranks(run->world), run->amgx.rhs_from_matrix);
  if (status)
    return status;
  if (!problem->on_grid)
    describe(run, problem);
  else if (p7_problem_is_irregular(problem))
    p7_describe_medium(run, &problem->medium, &problem->grid, &problem->census);
  status = check_matrix(run, problem);
  if (!status)
    status = p7_problem_find_null_space(problem);
  return status ? status : write_matrices(run, problem);
}

void p7_solve_problem(p7_run *run, const p7_grid *grid) {
  p7_problem problem;
  p7_problem_init(&problem, &run->options, run->solver, grid);
  if (!p7_run_note(run, prepare(run, &problem)) && !*run->options.write_system)
    p7_rounds_run(run, &problem);
  p7_context_set_phase(problem.ctx, P7_PHASE_OUTPUT);
  p7_record_memory(run);
  p7_solver_drop(run->solver);
  p7_problem_destroy(&problem);
}
