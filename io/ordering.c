#include "io/ordering.h"

#include "solver/backend/backend.h"

int64_t *p7_ordering_list(p7_context *ctx, const p7_ordering *ordering) {
  enum { BATCH = 8192 };
  const int64_t rows = p7_ordering_rows(ordering);
  int64_t *list = P7_SCRATCH(ctx, rows, int64_t);
  for (int64_t first = 0; first < rows && p7_ok(ctx); first += BATCH) {
    int64_t batch[BATCH];
    const int64_t count = P7_MIN(rows - first, BATCH);
    for (int64_t k = 0; k < count; k++)
      batch[k] = p7_ordering_file_row(ordering, first + k);
    p7_upload(ctx, list + first, batch, (size_t)count * sizeof *batch);
  }
  return list;
}

p7_ordering p7_ordering_stack(p7_context *ctx, const p7_ordering *ordering, int count) {
  const int64_t rows = p7_ordering_rows(ordering);
  p7_ordering stack = *ordering;
  stack.dimensions = 2;
  stack.cells[1] = count;
  if (!ordering->list) {
    stack.box.size[1] = count;
    return stack;
  }
  int64_t *list = P7_NEW_HOST(ctx, P7_USE_IO, count * rows, int64_t);
  for (int64_t k = 0; list && k < count * rows; k++)
    list[k] = k / rows * ordering->cells[0] + ordering->list[k % rows];
  stack.box.size[0] = count * rows;
  stack.list = list;
  return stack;
}
