#include "solver/ilu/rows.h"

typedef struct {
  p7_ilu_rows factors;
  const int32_t *colour, *order;
  bool upper;
  double scale;
  int64_t *start;
  int32_t *column; /* NULL in the first pass, which counts */
  void *value;
} p7_triangle_copy_args;

P7_REAL_KERNEL(p7_triangle_copy) {
  const int32_t row = a->order[i];
  const int32_t own = a->colour ? a->colour[row] : row;
  int64_t to = a->column ? a->start[i] : 0;
  for (int64_t at = a->factors.start[row]; at < a->factors.start[row + 1]; at++) {
    const int32_t column = a->factors.column[at];
    const int32_t other = a->colour ? a->colour[column] : column;
    if (a->upper ? other <= own : other >= own)
      continue;
    if (a->column) {
      a->column[to] = column;
      ((p7_real *)a->value)[to] = (p7_real)(a->scale * a->factors.value[at]);
    }
    to++;
  }
  if (!a->column)
    a->start[i] = to;
}

typedef struct {
  p7_ilu_rows factors;
  double scale;
  void *inverse;
} p7_triangle_invert_args;

P7_REAL_KERNEL(p7_triangle_invert) {
  ((p7_real *)a->inverse)[i] = (p7_real)(1 / (a->scale * a->factors.value[a->factors.middle[i]]));
}

typedef struct {
  p7_ilu_stage stage;
  const int64_t *start;
  const int32_t *column;
  const void *value, *inverse;
  const void *r; /* NULL for the upper triangle */
  void *z;
} p7_triangle_solve_args;

/* z = D^-1 (r - L z), or z -= D^-1 U z. */
P7_REAL_KERNEL(p7_triangle_solve) {
  p7_real *z = (p7_real *)a->z;
  const int64_t first = a->stage.first + i * a->stage.span;
  for (int64_t k = first; k < first + a->stage.span; k++) {
    const int32_t row = a->stage.order[k];
    const p7_real inverse = ((const p7_real *)a->inverse)[row];
    const p7_real known = a->r ? inverse * ((const p7_real *)a->r)[row] : z[row];
    p7_real product = 0;
    for (int64_t at = a->start[k]; at < a->start[k + 1]; at++)
      product += ((const p7_real *)a->value)[at] * z[a->column[at]];
    z[row] = known - inverse * product;
  }
}
