#include "solver/amg/raster.h"
#include "solver/backend/sparse.h"
#include "solver/backend/stencil.h"

typedef struct {
  p7_raster raster;
  p7_sparse m;
  double unit; /* brings the diagonal near 1, with a positive sign */
} p7_boxes_measure_args;

/* The coupling of row i to the next along an axis, or its diagonal for axis -1. */
P7_INLINE double p7_raster_entry(const p7_boxes_measure_args *a, int32_t i, int axis) {
  const p7_sparse *m = &a->m;
  if (m->diagonals > 0) {
    const int k = axis < 0 ? m->centre : m->diagonals - 3 + axis;
    return m->value
        .exact[m->form == P7_FORM_CODED ? m->code[i] * m->diagonals + k : m->shift[k] + i];
  }
  const int32_t column = i + (axis < 0 ? 0 : p7_raster_stride(&a->raster, axis));
  for (int64_t at = m->rest.start[i]; at < m->rest.start[i + 1]; at++)
    if (m->rest.column[at] == column)
      return m->rest.value.exact[at];
  return 0;
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): c is a name being declared
#define P7_FOR_CORNERS(c, begin, end) P7_UNROLL for (int c = begin; c < (end); c++)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

/* The sum of the reciprocals of the nonzero eigenvalues of L v = lambda D v, where L is the
 * Laplacian of the couplings w[c][later corner] and D has the masses. Eliminating corner after
 * corner gives vectors v_k that L makes orthogonal, with the pivots for their energies. The sum is
 * that of each v_k's variance under D, over its pivot. The pivots are kept from zero, so a box that
 * falls apart gets a sum of about 10^9. */
P7_INLINE double p7_box_looseness(double w[P7_BOX_CORNERS][P7_BOX_CORNERS], const double *mass) {
  double total = 0, looseness = 0;
  P7_FOR_CORNERS(c, 0, P7_BOX_CORNERS) total += mass[c];
  const double per_mass = 1 / total;
  P7_FOR_CORNERS(k, 0, P7_BOX_CORNERS - 1) {
    double pivot = 1e-9 * total, v[P7_BOX_CORNERS], mean = mass[k], squares = mass[k];
    P7_FOR_CORNERS(c, k + 1, P7_BOX_CORNERS) pivot += w[k][c];
    const double inverse = 1 / pivot;
    P7_FOR_CORNERS(c, k + 1, P7_BOX_CORNERS) {
      const double share = w[k][c] * inverse;
      P7_FOR_CORNERS(later, c + 1, P7_BOX_CORNERS) w[c][later] += share * w[k][later];
      w[k][c] = share;
    }
    P7_FOR_CORNERS(back, 0, k) {
      const int c = k - 1 - back;
      v[c] = w[c][k];
      P7_FOR_CORNERS(later, c + 1, k) v[c] += w[c][later] * v[later];
      mean += mass[c] * v[c];
      squares += mass[c] * v[c] * v[c];
    }
    looseness += (squares - mean * mean * per_mass) * inverse;
  }
  return looseness;
}

/* Over the boxes: the eighth powers of their looseness. A diagonal of the wrong sign, or of zero,
 * makes the sum NaN. */
P7_SUM_KERNEL(p7_boxes_measure, 1) {
  int32_t row[P7_BOX_CORNERS];
  double w[P7_BOX_CORNERS][P7_BOX_CORNERS] = P7_ZEROED, mass[P7_BOX_CORNERS];
  p7_rows_of_box(&a->raster, (int32_t)i, row);
  P7_FOR_CORNERS(c, 0, P7_BOX_CORNERS) {
    const double diagonal = row[c] < 0 ? 0 : a->unit * p7_raster_entry(a, row[c], -1);
    mass[c] = row[c] < 0 || diagonal > 0 ? diagonal : (double)NAN;
    P7_FOR_CORNERS(axis, 0, 3) {
      const int next = c | 1 << axis;
      if (next != c && row[c] >= 0 && row[next] >= 0) {
        const double coupling = -a->unit * p7_raster_entry(a, row[c], axis);
        w[c][next] = P7_MAX(coupling, 0);
      }
    }
  }
  double power = p7_box_looseness(w, mass);
  for (int doubling = 0; doubling < 3; doubling++)
    power *= power;
  sum[0] += power;
}

typedef struct {
  p7_raster raster;
  p7_csr csr;
} p7_boxes_prolong_args, p7_boxes_restrict_args;

/* Over the rows and one past them. */
P7_KERNEL(p7_boxes_prolong) {
  a->csr.start[i] = i;
  if (i < a->raster.rows)
    a->csr.column[i] = p7_box_of_row(&a->raster, (int32_t)i);
}

/* Over the boxes. The first pass has no columns to write, and counts. */
P7_KERNEL(p7_boxes_restrict) {
  int32_t row[P7_BOX_CORNERS];
  p7_rows_of_box(&a->raster, (int32_t)i, row);
  int64_t at = a->csr.column ? a->csr.start[i] : 0;
  for (int corner = 0; corner < P7_BOX_CORNERS; corner++) {
    if (a->csr.column && row[corner] >= 0)
      a->csr.column[at] = row[corner];
    at += row[corner] >= 0;
  }
  if (!a->csr.column)
    a->csr.start[i] = at;
}
