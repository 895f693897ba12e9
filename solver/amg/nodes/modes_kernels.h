#include "solver/amg/coupling.h"
#include "solver/amg/node_weights.h"
#include "solver/backend/blocks.h"

#include <float.h>

typedef struct {
  const double *mode; /* NULL: a constant for each unknown of a node */
  int64_t first, rows;
  int block_size, count;
} p7_mode_table;

P7_INLINE double p7_mode_at(const p7_mode_table *table, int mode, int64_t row) {
  if (table->mode)
    return table->mode[mode * table->rows + row];
  return (table->first + row) % table->block_size == mode ? 1 : 0;
}

typedef struct {
  p7_blocks m;
  const double *scaling;
  p7_mode_table modes;
  p7_blocks cut; /* a block for each node that has an aggregate */
} p7_modes_cut_args;

/* Is row r of a node not dominated by its diagonal? */
P7_INLINE bool p7_modes_row_couples(const p7_modes_cut_args *a, int32_t node, int r) {
  const int size = a->m.shape.height;
  const p7_block_row row = p7_blocks_row(&a->m, node);
  const double own = fabs(a->scaling[(int64_t)node * size + r]);
  double rest = 0;
  for (int32_t k = 0; k < row.count && (double)P7_DOMINANT_DIAGONAL * rest <= 1; k++) {
    const int32_t slot = (k + row.count / 2) % row.count; /* the nearest nodes are in the middle */
    const int64_t at = p7_blocks_position(&a->m, row, slot), other = a->m.column[at];
    for (int c = 0; c < size && other >= 0; c++)
      if (other != node || c != r)
        rest += fabs(a->m.value.exact[p7_blocks_place(&a->m, at, r, c)] * own *
                     a->scaling[other * size + c]);
  }
  return (double)P7_DOMINANT_DIAGONAL * rest > 1;
}

/* Over the nodes' rows: a row of the modes, in its aggregate's columns. It is zero if the row's
 * diagonal dominates it, as where just one unknown of a node is prescribed. */
P7_KERNEL(p7_modes_cut) {
  const int32_t node = (int32_t)(i / a->m.shape.height);
  const int r = (int)(i % a->m.shape.height);
  const p7_block_row to = p7_blocks_row(&a->cut, node);
  if (to.count == 0)
    return;
  const bool couples = p7_modes_row_couples(a, node, r); /* a row of another rank does not */
  for (int mode = 0; mode < a->modes.count; mode++)
    a->cut.value.exact[p7_blocks_place(&a->cut, to.first, r, mode)] =
        couples ? p7_mode_at(&a->modes, mode, i - a->m.shape.row_lead) : 0;
}

/* These three go over the aggregates' modes, which are the rows of the next level. */
typedef struct {
  p7_blocks members;     /* a row for each aggregate J, with the transpose of B_J */
  double *factor;        /* zeroed: the modes of the next level */
  double *unit;          /* what a mode has been divided by */
  double *squares;       /* of what is left of it */
  double *least_squares; /* of a mode that does not depend on the earlier ones */
  double least_part;
  int earlier; /* the mode that is taken out of the later ones */
} p7_gram_schmidt_args;
typedef p7_gram_schmidt_args p7_modes_level_args, p7_modes_project_args, p7_modes_normalise_args;

/* A mode on one aggregate. */
typedef struct {
  double *value;
  int64_t count; /* of its values */
  int step, number;
} p7_local_mode;

/* So many values are loaded at a time, so that a GPU thread does not wait for each. */
enum { P7_MODE_BATCH = 12 };

P7_INLINE p7_local_mode p7_local_mode_open(const p7_blocks *members, int64_t i) {
  const int modes = members->shape.height;
  const p7_block_row row = p7_blocks_row(members, (int32_t)(i / modes));
  const p7_local_mode mode = {members->value.exact + row.first * p7_block_area(&members->shape) +
                                  i % modes,
                              (int64_t)row.count * members->shape.width, modes, (int)(i % modes)};
  return mode;
}

/* Zeros follow the last value. */
P7_INLINE void p7_local_mode_load(const p7_local_mode *mode, int64_t from, double *batch) {
  for (int e = 0; e < P7_MODE_BATCH; e++)
    batch[e] = from + e < mode->count ? mode->value[(from + e) * mode->step] : 0;
}

P7_INLINE double p7_local_mode_dot(const p7_local_mode *u, const p7_local_mode *v) {
  double sum = 0;
  for (int64_t k = 0; k < u->count; k += P7_MODE_BATCH) {
    double of_u[P7_MODE_BATCH], of_v[P7_MODE_BATCH];
    p7_local_mode_load(u, k, of_u);
    p7_local_mode_load(v, k, of_v);
    for (int e = 0; e < P7_MODE_BATCH; e++)
      sum += of_u[e] * of_v[e];
  }
  return sum;
}

/* v = alpha u + beta v. Returns the new v . v. */
P7_INLINE double p7_local_mode_combine(const p7_local_mode *v, double alpha, const p7_local_mode *u,
                                       double beta) {
  double squares = 0;
  for (int64_t k = 0; k < u->count; k += P7_MODE_BATCH) {
    double of_u[P7_MODE_BATCH], of_v[P7_MODE_BATCH];
    p7_local_mode_load(u, k, of_u);
    p7_local_mode_load(v, k, of_v);
    for (int e = 0; e < P7_MODE_BATCH; e++) {
      const double value = alpha * of_u[e] + beta * of_v[e];
      if (k + e < v->count)
        v->value[(k + e) * v->step] = value;
      squares += value * value;
    }
  }
  return squares;
}

P7_INLINE double *p7_modes_factor(const p7_gram_schmidt_args *a, int64_t row, int mode) {
  return a->factor + (int64_t)mode * a->members.shape.rows * a->members.shape.height + row;
}

/* Divides by the largest magnitude, so that squares stay in range. */
P7_KERNEL(p7_modes_level) {
  const p7_local_mode mode = p7_local_mode_open(&a->members, i);
  double largest = DBL_MIN;
  for (int64_t k = 0; k < mode.count; k += P7_MODE_BATCH) {
    double batch[P7_MODE_BATCH];
    p7_local_mode_load(&mode, k, batch);
    for (int e = 0; e < P7_MODE_BATCH; e++)
      p7_raise(&largest, fabs(batch[e]));
  }
  a->unit[i] = largest;
  a->squares[i] = p7_local_mode_combine(&mode, 1 / largest, &mode, 0);
  a->least_squares[i] = a->least_part * a->least_part * a->squares[i];
}

P7_KERNEL(p7_modes_project) {
  const p7_local_mode mode = p7_local_mode_open(&a->members, i);
  const int64_t j = i - mode.number + a->earlier;
  if (j >= i || a->squares[j] <= a->least_squares[j])
    return;
  const p7_local_mode earlier = p7_local_mode_open(&a->members, j);
  const double part = p7_local_mode_dot(&earlier, &mode) / a->squares[j];
  if (part == 0)
    return;
  a->squares[i] = p7_local_mode_combine(&mode, -part, &earlier, 1);
  *p7_modes_factor(a, j, mode.number) = part * sqrt(a->squares[j]) * a->unit[i];
}

P7_KERNEL(p7_modes_normalise) {
  const p7_local_mode mode = p7_local_mode_open(&a->members, i);
  const double norm = a->squares[i] > a->least_squares[i] ? sqrt(a->squares[i]) : 0;
  p7_local_mode_combine(&mode, norm > 0 ? 1 / norm : 0, &mode, 0);
  *p7_modes_factor(a, i, mode.number) = norm * a->unit[i];
}

typedef struct {
  p7_mode_table modes;
  int mode;
  double *x;
} p7_mode_read_args;

P7_KERNEL(p7_mode_read) {
  a->x[i] = p7_mode_at(&a->modes, a->mode, i);
}

typedef struct {
  p7_sparse r;
  const double *x; /* with ghosts */
  double *coarse;
  int64_t offset;
} p7_mode_restrict_args;

P7_KERNEL(p7_mode_restrict) {
  const p7_row row = p7_row_open(&a->r, (int32_t)i);
  double sum = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->r, &row, k);
    sum += entry.column >= 0 ? entry.value * a->x[entry.column] : 0;
  }
  a->coarse[a->offset + i] = sum;
}

typedef struct {
  p7_blocks product, tentative;
  const int64_t *product_id, *tentative_id; /* of their ghost columns */
  int64_t first;
  int32_t owned;
  p7_node_weights w;
  double damping;
  int32_t *own; /* gets the slot of each node's aggregate, or -1 */
} p7_modes_damp_args;

/* value = factor W value, for one block of W. */
P7_INLINE void p7_modes_weigh(const double *weight, int span, double factor, double *value) {
  double old[P7_LARGEST_INVERTED];
  for (int k = 0; k < P7_LARGEST_INVERTED; k++)
    old[k] = k < span ? value[k] : 0;
  for (int r = 0; r < span; r++) {
    double sum = 0;
    for (int k = 0; k < P7_LARGEST_INVERTED; k++)
      sum += k < span ? weight[r * span + k] * old[k] : 0;
    value[r] = factor * sum;
  }
}

/* Over the nodes and the blocks' columns. Turns A T into T - damping W A T. */
P7_KERNEL(p7_modes_damp) {
  const int height = a->product.shape.height, c = (int)(i % a->product.shape.width);
  const int32_t node = (int32_t)(i / a->product.shape.width);
  const p7_block_row row = p7_blocks_row(&a->product, node),
                     own = p7_blocks_row(&a->tentative, node);
  const int64_t aggregate =
      own.count ? p7_column_id(a->tentative.column[own.first], a->owned, a->first, a->tentative_id)
                : -1;
  int32_t slot = -1;
  for (int64_t at = row.first; at < row.first + row.count; at++) {
    const bool is_own =
        p7_column_id(a->product.column[at], a->owned, a->first, a->product_id) == aggregate;
    slot = is_own ? (int32_t)(at - row.first) : slot;
    double *value = a->product.value.exact + p7_blocks_place(&a->product, at, 0, c);
    for (int r = 0; r < height; r += a->w.span)
      p7_modes_weigh((const double *)a->w.value + ((int64_t)node * height + r) * a->w.span,
                     a->w.span, -a->damping, value + r);
    for (int r = 0; r < height && is_own; r++)
      value[r] += a->tentative.value.exact[p7_blocks_place(&a->tentative, own.first, r, c)];
  }
  if (c == 0)
    a->own[node] = slot;
}

typedef struct {
  const double *coordinates;
  double *mode; /* zeroed */
  int64_t rows;
  int block_size, dimension, rotations;
  int lead; /* the rows of the first node that an earlier rank has */
} p7_rigid_modes_args;

/* A constant for each unknown, then the rotation in each plane (u, v): d_u = -x_v, d_v = x_u. */
P7_KERNEL(p7_rigid_modes) {
  const int unknown = (int)((i + a->lead) % a->block_size);
  const double *x = a->coordinates + (i + a->lead) / a->block_size * a->dimension;
  a->mode[unknown * a->rows + i] = 1;
  for (int u = 0; u < a->rotations; u++) {
    const int v = (u + 1) % a->dimension;
    if (unknown == u || unknown == v)
      a->mode[(a->block_size + u) * a->rows + i] = unknown == u ? -x[v] : x[u];
  }
}
