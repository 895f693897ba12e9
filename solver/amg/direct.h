/* The exact solve on the last level: a dense inverse, applied in double precision. */
#ifndef P7_AMG_DIRECT_H
#define P7_AMG_DIRECT_H

#include "solver/linalg/applier.h"

enum { P7_MAX_DIRECT_ROWS = 512 };

typedef struct {
  p7_matrix inverse;
  p7_applier applier;
  double *b, *x;
} p7_direct;

/* Collective. Inverts scale * m, which has exact values; a generalised inverse if it is singular.
 */
void p7_direct_create(p7_context *ctx, p7_direct *direct, const p7_matrix *m, double scale,
                      bool singular);
void p7_direct_destroy(p7_context *ctx, p7_direct *direct);
void p7_direct_solve(p7_context *ctx, p7_direct *direct, p7_precision precision, const void *b,
                     void *x);

#endif
