/* The preconditioner (D + L) D^-1 (D + U) that every method of this folder ends in. */
#ifndef P7_ILU_TRIANGULAR_H
#define P7_ILU_TRIANGULAR_H

#include "solver/ilu/schedule.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/operator.h"

/* Its rows are stored in the order of its schedule. */
typedef struct {
  p7_schedule schedule; /* without an order if the triangle is left out */
  int64_t entries;
  int64_t *start;
  int32_t *column;
  void *value;
} p7_triangle;

typedef struct {
  p7_preconditioner base;
  int32_t rows;
  p7_triangle side[2];
  void *inverse; /* of D */
  /* Levels are too many for a launch each: a solve is then two substitutions, through halfway. */
  double *halfway;
  int64_t *ticket;
} p7_triangular;

/* Local. Holds no factors yet; the caller sets the schedules. NULL on failure. */
p7_triangular *p7_triangular_create(p7_context *ctx, int32_t rows, p7_precision precision,
                                    double scale);
/* Local. Sets the schedules for factors in the rows' own order. Double precision only. */
void p7_triangular_order_by_level(p7_context *ctx, p7_triangular *t, const p7_ilu_rows *factors);
/* Local. Stores scale * factors in place of the ones held. With colours, entry (i, j) is lower if j
 * has a lower colour than i, upper if it has a higher one, and left out if they share one. */
void p7_triangular_load(p7_context *ctx, p7_triangular *t, const p7_ilu_rows *factors,
                        const int32_t *colour);
/* Collective. Gives the preconditioner, or destroys it after a failure. Accepts NULL. */
p7_preconditioner *p7_triangular_finish(p7_context *ctx, p7_triangular *t, const p7_matrix *a,
                                        const char *name);

#endif
