#include "app/fingerprint.h"

#include "app/values.h"
#include "io/checksum.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Stored checkpoints hold these texts: a problem must keep its words in later releases. */
void p7_fingerprint_add(p7_fingerprint *print, const char *format, ...) {
  const p7_fingerprint before = *print;
  char part[sizeof print->text];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(part, sizeof part, format, arguments);
  va_end(arguments);
  snprintf(print->text, sizeof print->text, "%.380s%s%.128s", before.text,
           before.text[0] ? "; " : "", part);
}

void p7_fingerprint_add_checksum(p7_fingerprint *print, const char *name, uint64_t checksum) {
  p7_fingerprint_add(print, "%s %016" PRIx64, name, checksum);
}

void p7_fingerprint_add_grid(p7_fingerprint *print, const p7_grid *grid,
                             const p7_coefficient *coefficient) {
  p7_text kinds;
  p7_boundaries_list(grid->boundary, kinds);
  p7_fingerprint_add(print, "grid %" PRId64 " %" PRId64 " %" PRId64, grid->cells[0], grid->cells[1],
                     grid->cells[2]);
  p7_fingerprint_add(print, "aniso %.17g,%.17g,%.17g", grid->weight[0], grid->weight[1],
                     grid->weight[2]);
  p7_fingerprint_add(print, "bc %s", kinds);
  if (coefficient->kind == P7_COEFFICIENT_JUMP)
    p7_fingerprint_add(print, "coeff jump:%.17g", coefficient->parameter);
  if (coefficient->kind == P7_COEFFICIENT_LOGNORMAL)
    p7_fingerprint_add(print, "coeff lognormal:%.17g, seed %" PRIu64, coefficient->parameter,
                       coefficient->seed);
}

p7_fingerprint p7_fingerprint_solver(p7_context *ctx, const p7_solver *solver,
                                     const p7_ordering *ordering, uint64_t modes_checksum) {
  const p7_outcome *outcome = p7_solver_outcome(solver);
  uint64_t levels = outcome->reused;
  for (int l = 0; l < outcome->level_count; l++)
    levels = p7_checksum_pair(levels + (uint64_t)outcome->levels[l].rows,
                              (uint64_t)outcome->levels[l].nonzeros);
  const int64_t rows = p7_ordering_rows(ordering);
  const int64_t last = rows ? p7_ordering_file_row(ordering, rows - 1) : -1;
  const uint64_t place = p7_checksum_pair((uint64_t)p7_context_rank(ctx), (uint64_t)last);
  p7_fingerprint print = {0};
  p7_fingerprint_add(&print, "%s, %d ranks", p7_solver_placement(solver)->on_gpu ? "cuda" : "cpu",
                     p7_context_ranks(ctx));
  p7_fingerprint_add_checksum(&print, "partition", p7_checksum_combine(ctx, place));
  p7_fingerprint_add_checksum(&print, "settings", p7_solver_method_checksum(solver));
  p7_fingerprint_add_checksum(&print, "levels", levels);
  if (outcome->modes > 0) {
    p7_fingerprint_add(&print, "block size %d", outcome->block_size);
    p7_fingerprint_add_checksum(&print, "modes", modes_checksum);
  }
  return print;
}
