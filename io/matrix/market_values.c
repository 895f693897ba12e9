#include "io/matrix/market_values.h"

#include <inttypes.h>

/* The values come as `matrix` of the matrix, then `vectors` runs of `stride`: the vector, and in
 * the layout of AMGX 2.5 its length before it. */
typedef struct {
  const char *path;
  const p7_market_header *header;
  int64_t matrix, vectors, stride;
} layout;

static layout layout_with_lengths(const char *path, const p7_market_header *h) {
  const int64_t diagonal = h->diagonal ? h->rows * h->block : 0;
  return (layout){path, h, h->array ? h->entries : diagonal, h->rhs + h->solution, h->rows + 1};
}

int64_t p7_market_most_values(const p7_market_header *header) {
  const layout l = layout_with_lengths(NULL, header);
  return l.matrix + l.vectors * l.stride;
}

/* An array runs down its columns; a symmetric one leaves out what lies above the diagonal, a
 * skew-symmetric one the diagonal too. */
static int place_in_array(const p7_market_header *h, int64_t at, double value, p7_triplet *out) {
  if (value == 0)
    return 0;
  if (h->plain)
    return p7_market_emit(h, at / h->columns, at % h->columns, value, out);
  if (!h->mirror)
    return p7_market_emit(h, at % h->rows, at / h->rows, value, out);
  const int64_t from_end = h->entries - 1 - at; /* the last columns hold 1, 2, 3, ... values */
  int64_t k = (int64_t)sqrt(2 * (double)from_end);
  if (k * (k + 1) / 2 > from_end)
    k--;
  const int64_t row = h->rows - 1 - (from_end - k * (k + 1) / 2);
  return p7_market_emit(h, row, h->rows - 1 - k - (h->mirror < 0), value, out);
}

static void check_length(p7_context *ctx, const layout *l, const p7_triplet *bare, int64_t at) {
  const double n = (double)l->header->rows;
  const int64_t line = bare->key / 2;
  const bool has_lengths = l->stride > l->header->rows;
  if (has_lengths && at % l->stride == 0 && bare->value != n)
    p7_refuse_at(ctx, l->path, line, "expected the vector's length, %.0f, found %g", n,
                 bare->value);
  if (!has_lengths && at == 0 && bare->key % 2 && n > 2 && fabs(bare->value - n + 0.5) < 1)
    p7_refuse_at(ctx, l->path, line,
                 "%.0f may be the length of a vector that is too short for %.0f rows; if it is "
                 "the first value, write %.1f",
                 bare->value, n, bare->value);
}

static int place(p7_context *ctx, const layout *l, const p7_triplet *bare, p7_triplet *out) {
  const p7_market_header *h = l->header;
  int count = 1;
  if (bare->row >= l->matrix) {
    const int64_t at = bare->row - l->matrix;
    check_length(ctx, l, bare, at);
    const int64_t row = at % l->stride - (l->stride - h->rows);
    const int column = h->rhs && at < l->stride ? P7_COLUMN_RHS : P7_COLUMN_GUESS;
    *out = (p7_triplet){row, p7_key(column, false), bare->value};
    count = row >= 0;
  } else if (h->array) {
    count = place_in_array(h, bare->row, bare->value, out);
  } else {
    const int64_t row = bare->row / h->block;
    const int64_t column = row - row % h->block + bare->row % h->block;
    *out = (p7_triplet){row, p7_key(column, false), bare->value};
  }
  if (count > 0 && !isfinite(bare->value))
    p7_refuse_at(ctx, l->path, bare->key / 2, "the value in row %" PRId64 " is not finite",
                 out->row + 1);
  return count;
}

void p7_market_place_values(p7_context *ctx, const char *path, const p7_market_header *header,
                            int64_t last_line, p7_pile *values) {
  layout l = layout_with_lengths(path, header);
  const int64_t found = p7_all_sum(ctx, values->count);
  if (found != p7_market_most_values(header))
    l.stride--;
  if (found != l.matrix + l.vectors * l.stride)
    p7_refuse_at(ctx, path, last_line,
                 "the file ends after %" PRId64 " of the %" PRId64 " values that %s announces",
                 found, l.matrix + l.vectors * l.stride,
                 header->array ? "the header" : "the %%AMGX line");
  p7_pile placed = {0};
  while (p7_poll(ctx) && values->top) {
    const p7_batch batch = p7_pile_pop(ctx, values);
    p7_triplet *out = P7_SCRATCH_HOST(ctx, batch.count * (header->mirror ? 2 : 1), p7_triplet);
    int64_t count = 0;
    for (int64_t k = 0; p7_ok(ctx) && k < batch.count; k++)
      count += place(ctx, &l, &batch.item[k], out + count);
    p7_free(ctx, batch.item);
    p7_pile_push(ctx, &placed, out, count);
  }
  *values = placed;
}
