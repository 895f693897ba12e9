/* The cycle's passes: smoothing steps and transfers. */
#include "solver/structured/tensor_transfer.h"

#define P7_RELAX_GROUP(kind) ((kind) >= P7_WEIGHTS_STORED ? 1 : (kind) == P7_WEIGHTS_FLOW ? 2 : 4)

P7_LEAN_BOX(p7_relax)
P7_REAL_BOX_KERNEL_BY_ROWS(p7_relax, 7, P7_RELAX_GROUP(variant), p7_relax_begin_row)
P7_REAL_BOX_KERNEL_BY_ROWS(p7_relax_start, 7, P7_RELAX_GROUP(variant), p7_relax_begin_row)
P7_REAL_BOX_KERNEL_BY_ROWS(p7_tensor_restrict, 7, 2, p7_tensor_begin_row)
P7_REAL_BOX_KERNEL_BY_ROWS(p7_tensor_prolong, 7, 2, p7_tensor_begin_row)

/* Variable coefficients have a transfer for each axis, which is the variant. A fine point takes w
 * of the kept point below it and 1 - w of the one above. */
typedef struct {
  p7_walk walk;
  p7_brick fine, coarse;
  int offset; /* the box's first kept point */
  p7_field interpolation, from;
  void *to;
  bool adding; /* a prolongation adds to what is there */
} p7_restrict_args;

P7_INLINE p7_real p7_interpolation_at(const p7_restrict_args *a, p7_cell cell, int point) {
  return P7_FIELD_VALUE(p7_real, &a->interpolation,
                        p7_brick_along(&a->fine, cell, cell.variant, point));
}

P7_INLINE int p7_transfer_coordinate(p7_cell cell) {
  return cell.variant == 0 ? cell.at[0] : cell.variant == 1 ? cell.at[1] : cell.at[2];
}

P7_INLINE p7_real p7_transfer_source(const p7_restrict_args *a, const p7_brick *brick, p7_cell cell,
                                     int point) {
  const p7_place place = p7_brick_along(brick, cell, cell.variant, point);
  return (p7_real)(1 - place.wall) * P7_FIELD_VALUE(p7_real, &a->from, place);
}

P7_INLINE p7_found p7_restrict_find(const p7_restrict_args *a, p7_cell cell) {
  const int axis = cell.variant, regular = 2 * p7_transfer_coordinate(cell) + a->offset;
  const int point = cell.inner >> axis & 1 ? regular : P7_MIN(regular, a->fine.size[axis] - 1);
  const p7_real below = p7_transfer_source(a, &a->fine, cell, point - 1);
  const p7_real above = p7_transfer_source(a, &a->fine, cell, point + 1);
  const p7_real beside = (1 - p7_interpolation_at(a, cell, point - 1)) * below +
                         p7_interpolation_at(a, cell, point + 1) * above;
  return p7_found_pair(p7_transfer_source(a, &a->fine, cell, point) + beside, 0);
}

P7_INLINE double p7_restrict_put(const p7_restrict_args *a, p7_cell cell, p7_found found) {
  ((p7_real *)a->to)[cell.index] = found.value;
  return 0;
}

P7_REAL_BOX_KERNEL(p7_restrict, 3, 4)

typedef p7_restrict_args p7_prolong_args;

P7_INLINE p7_found p7_prolong_find(const p7_prolong_args *a, p7_cell cell) {
  const int point = p7_transfer_coordinate(cell), twice = point - a->offset;
  const p7_real below = p7_transfer_source(a, &a->coarse, cell, twice >> 1);
  const p7_real above = p7_transfer_source(a, &a->coarse, cell, (twice + 1) >> 1);
  const p7_real value = above + p7_interpolation_at(a, cell, point) * (below - above);
  return p7_found_pair(a->adding ? ((const p7_real *)a->to)[cell.index] + value : value, 0);
}

P7_INLINE double p7_prolong_put(const p7_prolong_args *a, p7_cell cell, p7_found found) {
  return p7_restrict_put(a, cell, found);
}

P7_REAL_BOX_KERNEL(p7_prolong, 3, 8)
