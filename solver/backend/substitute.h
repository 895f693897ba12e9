/* A triangular solve in one launch, for rows that depend on each other in long chains:
 *
 *   z_i = c_i - inverse_i * (sum of value * z[column] over the row)
 *
 * with c_i = known_i, times inverse_i if `divide`. */
#ifndef P7_BACKEND_SUBSTITUTE_H
#define P7_BACKEND_SUBSTITUTE_H

#include "solver/backend/kernel.h"

P7_BEGIN_C

typedef struct {
  const int32_t *order; /* stored row k is row order[k], and reads only rows stored before it */
  const int64_t *start;
  const int32_t *column;
  const double *value, *inverse, *known;
  bool divide;
  double *z;       /* not `known` */
  int32_t width;   /* about how many consecutive rows are independent */
  int64_t *ticket; /* device, for the kernel's own use */
} p7_substitute_args;

/* Over all rows. */
extern const p7_kernel p7_substitute_kernel;

P7_END_C
#endif
