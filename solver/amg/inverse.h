/* The exact solve on the last level: a dense inverse. */
#ifndef P7_AMG_INVERSE_H
#define P7_AMG_INVERSE_H

#include "solver/amg/transfer.h"

/* Each rank that holds rows inverts the whole level: 2 MB and 10^8 operations at this size. */
enum { P7_MAX_DIRECT_ROWS = 512 };

typedef struct {
  p7_transfer inverse;
  double *b, *x; /* if it has more precision than the cycle */
} p7_inverse;

/* A pivot below this share of the diagonal that it came from is taken for a rounded zero. */
double p7_least_pivot(p7_precision precision, bool singular);

/* Collective. Inverts scale * m, which has exact values, for a cycle in `precision`; a generalised
 * inverse if it is singular. */
void p7_inverse_create(p7_context *ctx, p7_inverse *direct, const p7_matrix *m, double scale,
                       p7_precision precision, bool singular);
/* Collective, and leaves scratch. Takes over `value`, the rank's full rows of an inverse. */
void p7_inverse_adopt(p7_context *ctx, p7_inverse *direct, p7_range rows, double *value,
                      p7_precision values);
void p7_inverse_destroy(p7_context *ctx, p7_inverse *direct);
void p7_inverse_solve(p7_context *ctx, p7_inverse *direct, p7_precision precision, const void *b,
                      void *x);

#endif
