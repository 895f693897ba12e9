#include "solver/ilu/block.h"

#include "solver/ilu/block_kernels.h"
#include "solver/linalg/matrix.h"

p7_ilu_rows p7_ilu_rows_from_counts(p7_context *ctx, int64_t *start, int32_t rows) {
  const p7_csr csr = p7_csr_from_counts(ctx, start, rows, true);
  return (p7_ilu_rows){.rows = rows,
                       .entries = csr.entries,
                       .start = start,
                       .middle = P7_SCRATCH(ctx, rows, int64_t),
                       .column = csr.column,
                       .value = csr.value.exact};
}

static void *duplicate(p7_context *ctx, const void *array, int64_t count, size_t size) {
  void *copy = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, count, size);
  p7_copy(ctx, copy, array, (size_t)count * size);
  return copy;
}

p7_ilu_rows p7_ilu_rows_like(p7_context *ctx, const p7_ilu_rows *m) {
  p7_ilu_rows like = *m;
  like.start = duplicate(ctx, m->start, (int64_t)m->rows + 1, sizeof *m->start);
  like.middle = duplicate(ctx, m->middle, m->rows, sizeof *m->middle);
  like.column = duplicate(ctx, m->column, m->entries, sizeof *m->column);
  like.value = P7_SCRATCH(ctx, m->entries, double);
  return like;
}

void p7_ilu_rows_free(p7_context *ctx, p7_ilu_rows *m) {
  p7_free(ctx, m->start);
  p7_free(ctx, m->middle);
  p7_free(ctx, m->column);
  p7_free(ctx, m->value);
  *m = (p7_ilu_rows){0};
}

p7_ilu_block p7_ilu_block_extract(p7_context *ctx, const p7_sparse *a) {
  p7_block_args args = {.a = *a};
  args.block.m.start = P7_SCRATCH(ctx, (int64_t)a->rows + 1, int64_t);
  args.block.magnitude = P7_SCRATCH(ctx, a->rows, double);
  p7_launch(ctx, &p7_block_count_kernel, a->rows, &args);
  args.block.m = p7_ilu_rows_from_counts(ctx, args.block.m.start, a->rows);
  p7_launch(ctx, &p7_block_fill_kernel, a->rows, &args);
  return args.block;
}
