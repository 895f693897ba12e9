#include "io/matrix_checks.h"

#include "io/matrix/exchange.h"
#include "io/matrix/triplets.h"

static const double rounding = 1e-12;

int64_t p7_matrix_file_undominated_rows(p7_context *ctx, const p7_matrix_file *file) {
  int64_t count = 0;
  for (int32_t i = 0; i < file->rows.count; i++) {
    double sums[2] = {0, 0}; /* off and on the diagonal */
    for (int64_t at = file->csr.row_start[i]; at < file->csr.row_start[i + 1]; at++)
      sums[file->csr.column[at] == i] += fabs(file->csr.value[at]);
    count += sums[1] < sums[0] * (1 - rounding);
  }
  return p7_all_sum(ctx, count);
}

/* Every entry and its mirror image. */
static p7_pile pile_with_transpose(p7_context *ctx, const p7_matrix_file *file) {
  const p7_range *rows = &file->rows;
  p7_pile pile = {0};
  for (int64_t at = 0, i = 0; p7_ok(ctx) && at < file->entries;) {
    const int64_t count = 2 * P7_MIN(file->entries - at, P7_BATCH_SIZE);
    p7_triplet *item = P7_SCRATCH_HOST(ctx, count, p7_triplet);
    for (int64_t k = 0; item && k < count; k += 2, at++) {
      while (at == file->csr.row_start[i + 1])
        i++;
      const int32_t c = file->csr.column[at];
      const int64_t column =
          c < rows->count ? rows->first + c : file->csr.ghost_id[c - rows->count];
      item[k] = (p7_triplet){rows->first + i, p7_key(column, false), file->csr.value[at]};
      item[k + 1] = (p7_triplet){column, p7_key(rows->first + i, true), file->csr.value[at]};
    }
    p7_pile_push(ctx, &pile, item, count);
  }
  return pile;
}

p7_symmetry p7_matrix_file_symmetry(p7_context *ctx, const p7_matrix_file *file) {
  const int64_t mark = p7_scratch_mark(ctx);
  const int64_t *split = p7_split_of_counts(ctx, file->rows.count);
  p7_pile pile = pile_with_transpose(ctx, file);
  p7_pile_move(ctx, &pile, split);
  const p7_rows rows = p7_pile_sort(ctx, &pile, split);
  p7_symmetry symmetry = {true, true};
  for (int64_t i = 0; i < rows.count; i++)
    for (int64_t at = rows.start[i]; at < rows.start[i + 1]; at++) {
      const p7_keyed *cell = &rows.cell[at];
      const bool paired =
          at + 1 < rows.start[i + 1] && p7_key_column(cell[1].key) == p7_key_column(cell->key);
      const double other = paired ? rows.cell[++at].value : 0;
      symmetry.pattern &= paired;
      symmetry.values &=
          fabs(cell->value - other) <= rounding * fmax(fabs(cell->value), fabs(other));
    }
  p7_scratch_rewind(ctx, mark);
  symmetry.pattern = p7_all_true(ctx, symmetry.pattern);
  symmetry.values = p7_all_true(ctx, symmetry.values);
  return symmetry;
}
