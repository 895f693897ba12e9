/* P A = L U with partial pivoting, within a band of half-width w that the pivoting widens to 2 w
 * above the diagonal. Golub and Van Loan, "Matrix Computations", section 4.3; the order is from
 * Cuthill and McKee, "Reducing the bandwidth of sparse symmetric matrices", 1969. */
#include "solver/direct/band_lu.h"

#include "solver/backend/pace.h"

#include <string.h>

/* Of rows * half_width^2, which the time of the factorisation follows. */
static const double MOST_WORK = 4e10;

typedef struct {
  int64_t *start;
  int32_t *neighbour;
} graph;

/* The pattern of A + A^T, with repeats. */
static graph connect(p7_context *ctx, const p7_global_rows *a) {
  const graph g = {P7_SCRATCH_HOST(ctx, a->rows + 2, int64_t),
                   P7_SCRATCH_HOST(ctx, 2 * a->entries, int32_t)};
  if (!g.start || !g.neighbour)
    return g;
  memset(g.start, 0, (size_t)(a->rows + 2) * sizeof *g.start);
  for (int32_t i = 0; i < a->rows; i++)
    for (int64_t k = a->start[i]; k < a->start[i + 1]; k++) {
      g.start[i + 2]++;
      g.start[a->column[k] + 2]++;
    }
  for (int32_t i = 0; i < a->rows; i++)
    g.start[i + 2] += g.start[i + 1];
  for (int32_t i = 0; i < a->rows; i++)
    for (int64_t k = a->start[i]; k < a->start[i + 1]; k++) {
      g.neighbour[g.start[i + 1]++] = (int32_t)a->column[k];
      g.neighbour[g.start[a->column[k] + 1]++] = i;
    }
  return g;
}

/* Numbers root's component breadth first, from `count` on, and returns the new count. */
static int32_t search(const graph *g, int32_t root, int32_t count, int32_t *order, int32_t *place) {
  place[root] = count;
  order[count] = root;
  for (int32_t head = count++; head < count; head++)
    for (int64_t k = g->start[order[head]]; k < g->start[order[head] + 1]; k++)
      if (place[g->neighbour[k]] < 0) {
        place[g->neighbour[k]] = count;
        order[count++] = g->neighbour[k];
      }
  return count;
}

/* With NULL for `place`, of the order given. */
static int32_t measure_band(const graph *g, int32_t rows, const int32_t *place) {
  int32_t half_width = 0;
  for (int32_t i = 0; i < rows; i++)
    for (int64_t k = g->start[i]; k < g->start[i + 1]; k++) {
      const int32_t j = g->neighbour[k];
      half_width = P7_MAX(half_width, place ? place[i] - place[j] : i - j);
    }
  return half_width;
}

/* Cuthill and McKee's order, from a far end of each component, unless the given one is narrower. */
static void order_rows(p7_context *ctx, p7_band_lu *lu, const p7_global_rows *a) {
  const graph g = connect(ctx, a);
  int32_t *order = P7_SCRATCH_HOST(ctx, a->rows, int32_t);
  if (!p7_ok(ctx))
    return;
  memset(lu->place, 0xff, (size_t)a->rows * sizeof *lu->place);
  for (int32_t i = 0, count = 0; i < a->rows; i++) {
    if (lu->place[i] >= 0)
      continue;
    const int32_t end = search(&g, i, count, order, lu->place);
    for (int32_t k = count; k < end; k++)
      lu->place[order[k]] = -1;
    count = search(&g, order[end - 1], count, order, lu->place);
  }
  const int32_t given = measure_band(&g, a->rows, NULL);
  lu->half_width = P7_MIN(given, measure_band(&g, a->rows, lu->place));
  for (int32_t i = 0; i < a->rows && lu->half_width == given; i++)
    lu->place[i] = i;
}

static int64_t column_length(const p7_band_lu *lu) {
  return 3 * (int64_t)lu->half_width + 1;
}

/* Element i of the result is entry (i, j), for j - 2 half_width <= i <= j + half_width. */
static double *column_of(const p7_band_lu *lu, int32_t j) {
  return lu->band + j * column_length(lu) + (2 * (int64_t)lu->half_width - j);
}

/* Polls now and then, in a loop over columns of so much work each. */
static bool goes_on(p7_context *ctx, int32_t j, double work) {
  return j % p7_pace_serial(ctx, work) || p7_poll(ctx);
}

static void fill_band(p7_context *ctx, const p7_band_lu *lu, const p7_global_rows *a) {
  const int64_t length = column_length(lu);
  for (int32_t j = 0; j < lu->rows && goes_on(ctx, j, (double)length); j++)
    memset(lu->band + j * length, 0, (size_t)length * sizeof *lu->band);
  for (int32_t i = 0; i < a->rows && p7_ok(ctx); i++) {
    double largest = 0;
    for (int64_t k = a->start[i]; k < a->start[i + 1]; k++)
      largest = fmax(largest, fabs(a->value[k]));
    lu->row_scale[i] = largest > 0 ? 1 / largest : 1;
    for (int64_t k = a->start[i]; k < a->start[i + 1]; k++)
      column_of(lu, lu->place[a->column[k]])[lu->place[i]] = lu->row_scale[i] * a->value[k];
  }
}

/* Swaps v[j] with its pivot's, and subtracts the multiples of it that column j of L holds. */
P7_INLINE void eliminate(const p7_band_lu *lu, int32_t j, double *restrict v) {
  const double *restrict multiplier = column_of(lu, j);
  const int32_t last = P7_MIN(j + lu->half_width, lu->rows - 1);
  const double top = v[lu->pivot[j]];
  v[lu->pivot[j]] = v[j];
  v[j] = top;
  if (top != 0)
    for (int32_t i = j + 1; i <= last; i++)
      v[i] -= top * multiplier[i];
}

/* A column of zeros gets a pivot of 1: a singular system then has a solution found if it has one.
 */
P7_VECTORISED static void factor(p7_context *ctx, const p7_band_lu *lu) {
  for (int32_t j = 0; j < lu->rows && goes_on(ctx, j, 2.0 * lu->half_width * lu->half_width); j++) {
    double *column = column_of(lu, j);
    const int32_t last = P7_MIN(j + lu->half_width, lu->rows - 1);
    int32_t pivot = j;
    for (int32_t i = j + 1; i <= last; i++)
      if (fabs(column[i]) > fabs(column[pivot]))
        pivot = i;
    const double top = column[pivot] != 0 ? column[pivot] : 1;
    lu->pivot[j] = pivot;
    column[pivot] = column[j];
    column[j] = top;
    for (int32_t i = j + 1; i <= last; i++)
      column[i] /= top;
    for (int32_t k = j + 1; k <= P7_MIN(j + 2 * lu->half_width, lu->rows - 1); k++)
      eliminate(lu, j, column_of(lu, k));
  }
}

void p7_band_lu_create(p7_context *ctx, p7_band_lu *lu, const p7_global_rows *a) {
  *lu = (p7_band_lu){.rows = a->rows};
  lu->place = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, a->rows, int32_t);
  lu->pivot = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, a->rows, int32_t);
  lu->row_scale = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, a->rows, double);
  lu->work = P7_NEW_HOST(ctx, P7_USE_VECTORS, a->rows, double);
  order_rows(ctx, lu, a);
  if ((double)lu->rows * lu->half_width * lu->half_width > MOST_WORK)
    p7_fail(ctx, P7_BAD_INPUT, "a band of %d rows and half-width %d is too large to factor",
            lu->rows, lu->half_width);
  lu->band = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, lu->rows * column_length(lu), double);
  if (!p7_ok(ctx))
    return;
  fill_band(ctx, lu, a);
  factor(ctx, lu);
}

void p7_band_lu_destroy(p7_context *ctx, p7_band_lu *lu) {
  p7_free(ctx, lu->place);
  p7_free(ctx, lu->pivot);
  p7_free(ctx, lu->row_scale);
  p7_free(ctx, lu->work);
  p7_free(ctx, lu->band);
  *lu = (p7_band_lu){0};
}

void p7_band_lu_solve(const p7_band_lu *lu, double *v) {
  double *w = lu->work;
  for (int32_t i = 0; i < lu->rows; i++)
    w[lu->place[i]] = lu->row_scale[i] * v[i];
  for (int32_t j = 0; j < lu->rows; j++)
    eliminate(lu, j, w);
  for (int32_t j = lu->rows - 1; j >= 0; j--) {
    const double *column = column_of(lu, j);
    w[j] /= column[j];
    for (int32_t i = P7_MAX(j - 2 * lu->half_width, 0); i < j; i++)
      w[i] -= w[j] * column[i];
  }
  for (int32_t i = 0; i < lu->rows; i++)
    v[i] = w[lu->place[i]];
}
