#include "solver/backend/blocks.h"

typedef struct {
  double *factor; /* a block R_J for each aggregate */
  const double *mode;
  int64_t aggregates;
  int modes;
} p7_truncate_factors_args;

/* Over the blocks' values. */
P7_KERNEL(p7_truncate_factors) {
  const int64_t column = i / a->modes;
  a->factor[i] =
      a->mode[(column % a->modes * a->aggregates + column / a->modes) * a->modes + i % a->modes];
}

typedef struct {
  p7_blocks from, to;
  const int32_t *own;
  const double *factor;
  uint8_t *kept; /* by position */
  double least_norm, most_gain;
} p7_truncate_args;
typedef p7_truncate_args p7_truncate_choose_args, p7_truncate_copy_args;

P7_INLINE double p7_truncate_norm(const p7_blocks *m, int64_t position) {
  const int area = p7_block_area(&m->shape);
  const double *value = m->value.exact + position * area;
  double squares = 0;
  for (int e = 0; e < area; e++)
    squares += value[e] * value[e];
  return sqrt(squares);
}

P7_INLINE const double *p7_truncate_factor(const p7_truncate_args *a, int64_t position) {
  return a->factor + (int64_t)a->from.column[position] * a->from.shape.width * a->from.shape.width;
}

/* Can the aggregate at one position stand in for that at the other? */
P7_INLINE bool p7_truncate_may_replace(const p7_truncate_args *a, int64_t own, int64_t other) {
  const int modes = a->from.shape.width;
  const double *of_own = p7_truncate_factor(a, own), *of_other = p7_truncate_factor(a, other);
  bool may = true;
  for (int k = 0; k < modes * modes; k += modes + 1)
    may &= of_other[k] <= a->most_gain * of_own[k];
  return may;
}

/* Over the nodes. Counts the blocks that stay. */
P7_KERNEL(p7_truncate_choose) {
  const p7_block_row row = p7_blocks_row(&a->from, (int32_t)i);
  const int64_t own = row.first + a->own[i];
  double total = 0;
  for (int64_t at = row.first; at < row.first + row.count; at++)
    total += p7_truncate_norm(&a->from, at);
  int count = 0;
  for (int64_t at = row.first; at < row.first + row.count; at++) {
    a->kept[at] = own < row.first || at == own ||
                  p7_truncate_norm(&a->from, at) >= a->least_norm * total ||
                  !p7_truncate_may_replace(a, own, at);
    count += a->kept[at];
  }
  a->to.start[i] = count;
}

/* Row r of a block of P, times R_J, is added to `lost`. */
P7_INLINE void p7_truncate_drop(const p7_truncate_args *a, int64_t position, int r, int modes,
                                double *lost) {
  const int height = a->from.shape.height;
  const double *value = a->from.value.exact + position * height * modes + r;
  const double *factor = p7_truncate_factor(a, position);
  for (int k = 0; k < modes; k++)
    for (int j = k; j < modes; j++)
      lost[j] += value[(ptrdiff_t)k * height] * factor[j * modes + k];
}

/* Replaces the row `lost` by its product with R^-1. A mode that depends on the others gets 0. */
P7_INLINE void p7_truncate_solve(const double *factor, int modes, double *lost) {
  for (int j = 0; j < modes; j++) {
    for (int k = 0; k < j; k++)
      lost[j] -= lost[k] * factor[j * modes + k];
    lost[j] = factor[j * modes + j] > 0 ? lost[j] / factor[j * modes + j] : 0;
  }
}

P7_INLINE void p7_truncate_copy_row(const p7_truncate_args *a, int32_t node, int r, int modes) {
  const int height = a->from.shape.height;
  const p7_block_row row = p7_blocks_row(&a->from, node);
  const int64_t own = row.first + a->own[node];
  double lost[P7_MAX_MODES] = {0};
  for (int64_t at = row.first; at < row.first + row.count; at++)
    if (!a->kept[at])
      p7_truncate_drop(a, at, r, modes, lost);
  int64_t to = a->to.start[node];
  if (a->to.start[node + 1] - to < row.count)
    p7_truncate_solve(p7_truncate_factor(a, own), modes, lost);
  for (int64_t at = row.first; at < row.first + row.count; to += a->kept[at++]) {
    if (!a->kept[at])
      continue;
    if (r == 0)
      a->to.column[to] = a->from.column[at];
    double value[P7_MAX_MODES];
    for (int c = 0; c < modes; c++)
      value[c] = a->from.value.exact[(at * modes + c) * height + r] + (at == own ? lost[c] : 0);
    for (int c = 0; c < modes; c++)
      a->to.value.exact[(to * modes + c) * height + r] = value[c];
  }
}

/* Over the nodes' rows. The modes of a solid are unrolled. */
P7_KERNEL(p7_truncate_copy) {
  const int32_t node = (int32_t)(i / a->from.shape.height);
  const int r = (int)(i % a->from.shape.height);
  if (a->from.shape.width == 6)
    p7_truncate_copy_row(a, node, r, 6);
  else
    p7_truncate_copy_row(a, node, r, a->from.shape.width);
}
