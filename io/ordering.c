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
