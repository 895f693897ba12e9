#include "app/problem.h"

#include "io/partition/scotch.h"
#include "mesh/assemble.h"
#include "mesh/rhs.h"

#include <string.h>

static const char rhs_words[] = P7_RHS_WORDS "|given|row sums";

bool p7_problem_has_coefficient(const p7_options *options) {
  return options->coefficient.kind != P7_COEFFICIENT_CONST || options->steps > 1;
}

void p7_problem_partition(p7_grid *grid, int ranks) {
  if (grid->parts[0] * grid->parts[1] * grid->parts[2] != ranks)
    p7_partition_choose(grid, ranks);
}

void p7_problem_init(p7_problem *problem, const p7_options *options, p7_solver *solver,
                     const p7_grid *grid) {
  p7_context *ctx = p7_solver_context(solver);
  *problem =
      (p7_problem){.options = options, .solver = solver, .ctx = ctx, .on_grid = grid != NULL};
  if (!grid)
    return;
  problem->grid = *grid;
  p7_problem_partition(&problem->grid, p7_context_ranks(ctx));
  problem->ordering = p7_ordering_of_grid(&problem->grid, p7_context_rank(ctx));
  problem->coefficient = (p7_coefficient){options->coefficient.kind, options->coefficient.parameter,
                                          (uint64_t)options->seed};
  p7_mesh_size size = {0};
  p7_mesh_count(grid, &size);
  problem->unknowns = size.rows;
  problem->nonzeros = size.entries;
}

bool p7_problem_is_irregular(const p7_problem *problem) {
  return p7_medium_file_has_widths(&problem->medium) || problem->census.solid_cells > 0 ||
         problem->census.shifted_cells > 0;
}

bool p7_problem_is_closed(const p7_problem *problem) {
  return p7_mesh_is_singular(&problem->grid) && problem->census.shifted_cells == 0;
}

static void fill_coefficient(p7_problem *problem, int step, double *k) {
  p7_context *ctx = problem->ctx;
  if (problem->coefficient.kind == P7_COEFFICIENT_FIELD)
    p7_medium_file_read(ctx, &problem->medium, P7_FIELD_K, &problem->ordering, k);
  if (p7_agree(ctx))
    p7_coefficient_fill(ctx, &problem->grid, &problem->coefficient, step, k);
}

double *p7_problem_new_coefficient(p7_problem *problem, int step) {
  if (p7_coefficient_is_one(&problem->coefficient, step))
    return NULL;
  double *k = P7_NEW(problem->ctx, P7_USE_MATRIX, p7_ordering_rows(&problem->ordering), double);
  fill_coefficient(problem, step, k);
  return k;
}

p7_medium p7_problem_new_medium(p7_problem *problem, int step) {
  p7_context *ctx = problem->ctx;
  p7_medium medium = p7_medium_with_widths(ctx, &problem->medium, &problem->grid);
  medium.k = p7_problem_new_coefficient(problem, step);
  if (problem->medium.has[P7_FIELD_SHIFT]) {
    double *shift = P7_NEW(ctx, P7_USE_MATRIX, p7_ordering_rows(&problem->ordering), double);
    p7_medium_file_read(ctx, &problem->medium, P7_FIELD_SHIFT, &problem->ordering, shift);
    medium.shift = shift;
  }
  return medium;
}

void p7_problem_take_medium(p7_problem *problem, p7_medium_file file) {
  problem->medium = file;
  if (!file.path)
    return;
  if (!file.has[P7_FIELD_K])
    problem->coefficient.kind = P7_COEFFICIENT_CONST;
  const p7_medium medium = p7_problem_new_medium(problem, 0);
  if (p7_agree(problem->ctx))
    problem->census = p7_medium_check(problem->ctx, &problem->grid, &medium);
  p7_medium_destroy(problem->ctx, &medium);
  problem->medium.has[P7_FIELD_SHIFT] = problem->census.shifted_cells > 0;
}

static p7_partition_request partition_request(const p7_options *options) {
  if (options->partition_kind == P7_PARTITION_CONSECUTIVE)
    return (p7_partition_request){0};
  return (p7_partition_request){p7_scotch_partition, options->partition_kind == P7_PARTITION_GRAPH,
                                p7_nodes_rows, options};
}

static void read_matrix(p7_problem *problem, int launched_ranks) {
  const p7_options *options = problem->options;
  const p7_matrix_source source = {.path = options->matrix,
                                   .partition_path = p7_text_or_null(options->partition),
                                   .launched_ranks = launched_ranks,
                                   .granule = p7_nodes_granule(options),
                                   .graph = partition_request(options)};
  p7_matrix_file_read(problem->ctx, &problem->file, &source);
  problem->ordering = p7_matrix_file_ordering(&problem->file);
  problem->unknowns = problem->file.rows.total;
  problem->nonzeros = problem->file.nonzeros;
  problem->rhs.values = problem->file.rhs;
  problem->guess.values = problem->file.guess;
  if (p7_agree(problem->ctx))
    p7_nodes_read(problem->ctx, &problem->nodes, options, &problem->file);
}

static p7_rhs_kind choose_rhs(const p7_problem *problem, bool row_sums) {
  const char *word = problem->options->rhs;
  const int index = p7_choice_index(rhs_words, word, strlen(word));
  if (index >= 0 && index < P7_RHS_GIVEN)
    return (p7_rhs_kind)index;
  if (*word || problem->file.rhs)
    return P7_RHS_GIVEN;
  if (problem->on_grid && p7_problem_is_closed(problem))
    return P7_RHS_RANDOM;
  return row_sums ? P7_RHS_ROW_SUMS : P7_RHS_ONES;
}

static int64_t row_in_file(const void *ordering, int64_t row) {
  return p7_ordering_file_row(ordering, row);
}

static void check_columns(const p7_problem *problem) {
  const p7_options *options = problem->options;
  const int count = P7_MAX(problem->rhs.columns, 1);
  const int guesses = P7_MAX(problem->guess.columns, 1),
            answers = P7_MAX(problem->exact.columns, 1);
  const bool guess_misfits = guesses > 1 && guesses != count;
  if (guess_misfits || (*options->exact && answers != count))
    p7_fail(problem->ctx, P7_BAD_INPUT,
            "%s has the shape %lld x %d, but the right-hand side has %lld x %d",
            guess_misfits ? options->x0 : options->exact, (long long)problem->unknowns,
            guess_misfits ? guesses : answers, (long long)problem->unknowns, count);
  if (count > 1 && (options->steps > 1 || *options->write_system))
    p7_fail(problem->ctx, P7_BAD_INPUT, "%s takes one right-hand side, but %s holds %d",
            options->steps > 1 ? "--steps" : "--write-system", options->rhs, count);
}

int p7_problem_steps(const p7_problem *problem) {
  return P7_MAX(problem->options->steps, problem->rhs.columns);
}

p7_status p7_problem_read(p7_problem *problem, int launched_ranks, bool row_sums) {
  const p7_options *options = problem->options;
  p7_context *ctx = problem->ctx;
  p7_context_set_phase(ctx, P7_PHASE_INPUT);
  if (!problem->on_grid)
    read_matrix(problem, launched_ranks);
  else if (*options->coefficient.path)
    p7_problem_take_medium(problem,
                           p7_medium_file_open(ctx, options->coefficient.path, &problem->grid));
  p7_solver_set_row_numbers(problem->solver, row_in_file, &problem->ordering);
  problem->rhs_kind = choose_rhs(problem, row_sums);
  if (problem->rhs_kind == P7_RHS_GIVEN && *options->rhs && p7_agree(ctx))
    p7_vector_source_open(ctx, &problem->rhs, &problem->ordering, options->rhs, "/rhs");
  if (*options->x0 && p7_agree(ctx))
    p7_vector_source_open(ctx, &problem->guess, &problem->ordering, options->x0, "/solution");
  if (*options->exact && p7_agree(ctx))
    p7_vector_source_open(ctx, &problem->exact, &problem->ordering, options->exact, "/solution");
  check_columns(problem);
  return p7_solver_conclude(problem->solver);
}

void p7_problem_destroy(p7_problem *problem) {
  p7_solver_set_row_numbers(problem->solver, NULL, NULL);
  p7_vector_source_close(problem->ctx, &problem->rhs);
  p7_vector_source_close(problem->ctx, &problem->guess);
  p7_vector_source_close(problem->ctx, &problem->exact);
  p7_medium_file_close(problem->ctx, &problem->medium);
  p7_free(problem->ctx, problem->nodes.values);
  p7_matrix_file_destroy(problem->ctx, &problem->file);
}

static p7_status hand_over_stencil(p7_problem *problem, int step, bool reuse) {
  const p7_medium_file *file = &problem->medium;
  const bool variable = p7_problem_has_coefficient(problem->options);
  const double *const widths[3] = {file->width[0], file->width[1], file->width[2]};
  double *k = NULL, *shift = NULL;
  const p7_status status =
      p7_solver_begin_flow_grid(problem->solver, &problem->grid, widths, variable ? &k : NULL,
                                file->has[P7_FIELD_SHIFT] ? &shift : NULL);
  if (status)
    return status;
  if (variable)
    fill_coefficient(problem, step, k);
  if (shift)
    p7_medium_file_read(problem->ctx, file, P7_FIELD_SHIFT, &problem->ordering, shift);
  return p7_solver_end_grid(problem->solver, reuse);
}

static p7_status hand_over_generated(p7_problem *problem, int step, bool reuse) {
  p7_context *ctx = problem->ctx;
  const p7_mesh_size size = p7_assemble_size(ctx, &problem->grid);
  p7_csr_arrays arrays;
  const p7_status status = p7_solver_begin_csr(problem->solver, (int32_t)size.rows, size.entries,
                                               (int32_t)size.ghosts, &arrays);
  if (status)
    return status;
  const p7_medium medium = p7_problem_new_medium(problem, step);
  if (p7_agree(ctx))
    p7_assemble_fill(ctx, &problem->grid, &medium, &arrays);
  p7_medium_destroy(ctx, &medium);
  if (p7_problem_is_irregular(problem))
    p7_solver_declare_irregular(problem->solver, p7_medium_file_has_widths(&problem->medium));
  if (problem->options->single_matrix)
    p7_round_rows(ctx, size.rows, &arrays,
                  p7_mesh_is_singular(&problem->grid) || p7_problem_is_irregular(problem));
  return p7_solver_end_csr(problem->solver, reuse);
}

static p7_status hand_over_file(p7_problem *problem, int step, bool reuse, bool rounded) {
  const p7_matrix_file *file = &problem->file;
  p7_csr_arrays arrays;
  const p7_status status =
      p7_solver_begin_csr(problem->solver, file->rows.count, file->entries, file->ghosts, &arrays);
  if (status)
    return status;
  p7_matrix_file_fill(problem->ctx, file, step, &arrays);
  if (rounded)
    p7_round_rows(problem->ctx, file->rows.count, &arrays, file->drift != P7_DRIFT_SCALED);
  const p7_status ended = p7_solver_end_csr(problem->solver, reuse);
  return ended || reuse ? ended : p7_nodes_hand_over(&problem->nodes, problem->solver);
}

/* Equal row sums keep a symmetric matrix's null space, but not the range of another. */
p7_status p7_problem_find_null_space(p7_problem *problem) {
  if (problem->on_grid || (problem->options->steps == 1 && !problem->options->single_matrix))
    return P7_OK;
  p7_status status = hand_over_file(problem, 0, false, false);
  if (!status)
    status = p7_solver_check(problem->solver);
  const p7_outcome *outcome = p7_solver_outcome(problem->solver);
  if (outcome->singular)
    problem->file.drift = outcome->symmetric ? P7_DRIFT_SAME_SUMS : P7_DRIFT_UNIFORM;
  p7_solver_drop(problem->solver);
  return status;
}

p7_status p7_problem_hand_over(p7_problem *problem, int step, bool stencil, bool reuse) {
  p7_context_set_phase(problem->ctx, P7_PHASE_INPUT);
  if (!problem->on_grid)
    return hand_over_file(problem, step, reuse, problem->options->single_matrix);
  return stencil ? hand_over_stencil(problem, step, reuse)
                 : hand_over_generated(problem, step, reuse);
}

p7_word p7_problem_rhs_word(const p7_problem *problem) {
  return p7_choice_word(rhs_words, (int)problem->rhs_kind);
}
