#include "solver/backend/sparse.h"

typedef struct {
  const int32_t *row;
  const double *part;
  double factor;
  double *whole;
  const double *weight, *r; /* may be NULL */
} p7_spread_kind_args;

/* whole[row] = factor (part + weight r) */
P7_KERNEL(p7_spread_kind) {
  a->whole[a->row[i]] = a->factor * (a->part[i] + (a->weight ? a->weight[i] * a->r[i] : 0));
}

typedef struct {
  const int32_t *row;
  const double *whole, *minus;
  double *part;
} p7_collect_kind_args;

P7_KERNEL(p7_collect_kind) {
  a->part[i] = a->whole[a->row[i]] - a->minus[a->row[i]];
}

typedef struct {
  p7_sparse m;
  double *diagonal;
} p7_take_diagonal_args;

P7_KERNEL(p7_take_diagonal) {
  a->diagonal[i] = fabs(p7_row_pivot(p7_row_measure(&a->m, (int32_t)i)));
}

typedef struct {
  double *diagonal, *response;
} p7_weigh_primal_args;

/* Turns d and A^-1 d into the two diagonal stand-ins for A^-1. */
P7_KERNEL(p7_weigh_primal) {
  a->response[i] = fmax(fabs(a->response[i]), 1.0) / a->diagonal[i];
  a->diagonal[i] = 1 / a->diagonal[i];
}

typedef struct {
  p7_sparse rough, smooth;
  double *weight;
} p7_weigh_constraints_args;

P7_KERNEL(p7_weigh_constraints) {
  const double rough = p7_row_measure(&a->rough, (int32_t)i).diagonal;
  const double smooth = p7_row_measure(&a->smooth, (int32_t)i).diagonal;
  a->weight[i] = rough != 0 && smooth / rough > 1 ? 1 / rough - 1 / smooth : 0;
}

typedef struct {
  const int32_t *row;
  int64_t first, column, columns;
  double *whole;
  double factor;
  int64_t *start, *index;
  double *value;
} p7_border_args;
typedef p7_border_args p7_border_unit_args, p7_border_column_args, p7_border_own_args;

P7_KERNEL(p7_border_unit) {
  a->whole[a->row[i]] = a->first + i == a->column;
}

/* Starts a column of the dense complement with factor times C's. */
P7_KERNEL(p7_border_own) {
  a->start[i + 1] = (i + 1) * a->columns;
  a->index[i * a->columns + a->column] = a->column;
  a->value[i * a->columns + a->column] = a->factor * a->whole[a->row[i]];
}

P7_KERNEL(p7_border_column) {
  a->value[i * a->columns + a->column] += a->whole[a->row[i]];
}
