/* What a Krylov method needs of a system and of a preconditioner. Vectors are device arrays of the
 * rank's rows, without ghosts. Applications belong to the solve phase: all ranks make them
 * together, and they neither allocate nor agree. */
#ifndef P7_LINALG_OPERATOR_H
#define P7_LINALG_OPERATOR_H

#include "solver/backend/step_length.h"
#include "solver/base/comm.h"

/* One step of CG along p. */
typedef struct {
  p7_precision precision; /* of p and scaled */
  const void *p;
  const p7_step_length *length; /* device */
  double *x, *r;                /* x += alpha p; r -= alpha A p; accumulator 0 += r . r */
  void *scaled;                 /* = scale * r */
} p7_advance;

typedef struct p7_operator p7_operator;
struct p7_operator {
  int64_t rows, first_row, total_rows;
  bool singular; /* the constant vector spans the null space */
  bool definite; /* it is known to be symmetric, and positive or negative definite */
  bool has_empty_rows;
  bool only_queues; /* multiply and advance may be recorded: see solver/backend/replay.h */
  const struct p7_null_space *null_space; /* NULL if none is known */
  double magnitude;                       /* of the largest entries */
  /* The weakest coupling on which some part of x depends, such as that of an insulator around a
   * conductor. 0 if it is not known: then the error in x is not estimated. */
  double stiffness;
  /* y = A x in double precision, for x in `precision`; accumulator 0 += x . A x if `energy`. */
  void (*multiply)(p7_context *ctx, p7_operator *self, p7_precision precision, const void *x,
                   double *y, bool energy);
  /* Set where applying A again is cheaper than storing A p. Then multiply accepts y == NULL, and
   * advance may follow it with the same p, whose ghosts it reuses. */
  void (*advance)(p7_context *ctx, p7_operator *self, const p7_advance *step);
  /* Optional and local. m_i = the sum of |a_ij| over row i, or a bound close to it. */
  void (*measure_rows)(p7_context *ctx, p7_operator *self, double *m);
  /* y = b - A x, or A x if b is NULL, without the rounding errors of the terms that cancel. NULL
   * where multiply works with differences of x, and so makes none. */
  void (*multiply_accurately)(p7_context *ctx, p7_operator *self, p7_precision precision,
                              const void *x, const double *b, double *y);
};

typedef struct p7_preconditioner p7_preconditioner;
struct p7_preconditioner {
  p7_precision precision; /* of r and z; in single, callers scale r to a norm near 1 */
  double scale;           /* scale * z approximates the inverse of A times r */
  bool varies;            /* not a fixed symmetric linear map: CG must be flexible */
  int level_count;
  p7_level_facts levels[P7_MAX_LEVELS];
  /* z = M r, with z != r; accumulator 0 += r . z if `dot`. Accumulators 0 and 1 are clear on entry.
   * Unless it `varies`, it only queues work, the same each time: see solver/backend/replay.h. */
  void (*apply)(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot);
  /* Optional, as a pair, for a system whose values change. The first is local and frees all but the
   * structure; the second is collective and fills that in again. */
  void (*drop_values)(p7_context *ctx, p7_preconditioner *self);
  void (*refresh)(p7_context *ctx, p7_preconditioner *self);
  /* Local. Frees self too. Constructors return NULL on failure and leave nothing behind. */
  void (*destroy)(p7_context *ctx, p7_preconditioner *self);
};

#endif
