#include "app/fingerprint.h"

#include "io/checksum.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Stored checkpoints hold these texts: a problem must keep its words in later releases. */
static void P7_PRINTF(2) add(p7_fingerprint *print, const char *format, ...) {
  const p7_fingerprint before = *print;
  char part[sizeof print->text];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(part, sizeof part, format, arguments);
  va_end(arguments);
  snprintf(print->text, sizeof print->text, "%.380s%s%.128s", before.text,
           before.text[0] ? "; " : "", part);
}

static void add_checksum(p7_fingerprint *print, const char *name, uint64_t checksum) {
  add(print, "%s %016" PRIx64, name, checksum);
}

static void add_grid(p7_fingerprint *print, const p7_grid *grid,
                     const p7_coefficient *coefficient) {
  p7_text kinds;
  p7_boundaries_list(grid->boundary, kinds);
  add(print, "grid %" PRId64 " %" PRId64 " %" PRId64, grid->cells[0], grid->cells[1],
      grid->cells[2]);
  add(print, "aniso %.17g,%.17g,%.17g", grid->weight[0], grid->weight[1], grid->weight[2]);
  add(print, "bc %s", kinds);
  if (coefficient->kind == P7_COEFFICIENT_JUMP)
    add(print, "coeff jump:%.17g", coefficient->parameter);
  if (coefficient->kind == P7_COEFFICIENT_LOGNORMAL)
    add(print, "coeff lognormal:%.17g, seed %" PRIu64, coefficient->parameter, coefficient->seed);
}

/* Of the values, so that a file may be saved again, or in another format. */
static void add_vector(p7_problem *problem, p7_fingerprint *print, const char *name,
                       const p7_vector_source *source) {
  p7_context *ctx = problem->ctx;
  double *values = P7_NEW(ctx, P7_USE_IO, p7_ordering_rows(&problem->ordering), double);
  uint64_t sum = 0;
  for (int column = 0; column < P7_MAX(source->columns, 1) && p7_agree(ctx); column++) {
    p7_vector_source_load(ctx, source, &problem->ordering, column, values);
    const uint64_t own = p7_checksum_real(ctx, &problem->ordering, P7_DOUBLE, values);
    sum = column ? p7_checksum_pair(sum, own) : own;
  }
  add_checksum(print, name, sum);
  p7_free(ctx, values);
}

static void add_medium(p7_problem *problem, p7_fingerprint *print) {
  const p7_medium_file *file = &problem->medium;
  for (p7_medium_field field = P7_FIELD_K; field < P7_FIELDS; field++) {
    const p7_vector_source source = {.path = file->path, .dataset = p7_medium_dataset(field)};
    if (file->has[field])
      add_vector(problem, print, source.dataset + 1, &source);
  }
  uint64_t widths = 0;
  for (int d = 0; d < 3; d++)
    widths = p7_checksum_pair(
        widths, file->width[d] ? p7_checksum_array(file->width[d], problem->grid.cells[d]) : 0);
  if (p7_medium_file_has_widths(file))
    add_checksum(print, "widths", widths);
}

p7_fingerprint p7_fingerprint_problem(p7_problem *problem) {
  p7_fingerprint print = {""};
  if (problem->on_grid)
    add_grid(&print, &problem->grid, &problem->coefficient);
  else
    add_checksum(&print, "matrix", problem->file.fingerprint);
  add_medium(problem, &print);
  if (problem->rhs_kind == P7_RHS_GIVEN)
    add_vector(problem, &print, "rhs", &problem->rhs);
  else if (problem->rhs_kind == P7_RHS_RANDOM)
    add(&print, "rhs random, seed %lld", (long long)problem->options->seed);
  else
    add(&print, "rhs %s", p7_problem_rhs_word(problem).text);
  if (problem->options->single_matrix)
    add(&print, "single matrix");
  if (p7_options_has(problem->options, "single-vectors", "yes"))
    add(&print, "single vectors");
  return print;
}

p7_fingerprint p7_fingerprint_solver(const p7_problem *problem) {
  p7_context *ctx = problem->ctx;
  const p7_solver *solver = problem->solver;
  const p7_ordering *ordering = &problem->ordering;
  const p7_outcome *outcome = p7_solver_outcome(solver);
  uint64_t levels = outcome->reused;
  for (int l = 0; l < outcome->level_count; l++)
    levels = p7_checksum_pair(levels + (uint64_t)outcome->levels[l].rows,
                              (uint64_t)outcome->levels[l].nonzeros);
  const int64_t rows = p7_ordering_rows(ordering);
  const int64_t last = rows ? p7_ordering_file_row(ordering, rows - 1) : -1;
  const uint64_t place = p7_checksum_pair((uint64_t)p7_context_rank(ctx), (uint64_t)last);
  p7_fingerprint print = {0};
  add(&print, "%s, %d ranks", p7_solver_placement(solver)->on_gpu ? "cuda" : "cpu",
      p7_context_ranks(ctx));
  add_checksum(&print, "partition", p7_checksum_combine(ctx, place));
  add_checksum(&print, "settings", p7_solver_method_checksum(solver));
  add_checksum(&print, "levels", levels);
  if (outcome->modes > 0) {
    add(&print, "block size %d", outcome->block_size);
    add_checksum(&print, "modes", problem->nodes.checksum);
  }
  return print;
}
