/* What a Krylov run is given, and what it leaves. */
#ifndef P7_KRYLOV_TASK_H
#define P7_KRYLOV_TASK_H

#include "solver/base/settings.h"
#include "solver/linalg/operator.h"

typedef struct {
  p7_krylov_settings settings; /* the method is not automatic */
  p7_operator *op;
  p7_preconditioner *preconditioner; /* may be NULL */
  const double *b;
  double *x;
  const double *weight; /* of each row in norms and inner products; NULL for ones */
  p7_krylov_hooks hooks;
  int64_t (*memory)[P7_USES]; /* gets the bytes held in the last iteration, by level; may be NULL */
  bool may_shrink;            /* GMRES may restart early when memory is short */
  bool residual_only;         /* the caller answers for the error in x */
  double curvature;           /* unless 0, CG ends once p . A p has the other sign */

  /* Collective; may be NULL. It is asked whether to end a run that gains too few digits per
   * iteration to finish in time. */
  bool (*gives_up)(void *chooser);
  void *chooser;
  int patience; /* the iterations over which the gain is judged */
} p7_krylov_task;

/* The scalars of a checkpoint, in the order in which it stores them. Norms are those of the
 * stopping test unless named l2. */
typedef struct {
  double norm_kind;
  double unit; /* a norm times this is what the user's tolerance refers to */
  double initial, largest;
  double norm, l2;       /* of the residual now */
  double rate;           /* of the last iteration */
  double checked_l2;     /* of the last true residual */
  double floor, ceiling; /* bounds on the norm at which the next true residual is due */
  double strikes;        /* true residuals in a row that showed no progress */
  double rho, scale;     /* CG: r . z, or 0 without a direction; the factor of r's scaled copy */
  double amplification;  /* the largest ratio of error to residual that the steps have shown */
  double doubts;         /* 1 once an estimate has missed its aim */
} p7_krylov_scalars;

/* Estimates of |x - the solution| / |x|; see error.c. */
typedef struct {
  double seen, hidden;
  double allowance; /* by which the bound on hidden modes has been divided */
  double aim;
  double x_norm;
} p7_error_estimate;

/* The iterate with the smallest true residual so far. */
typedef struct {
  double *x; /* NULL stands for zeros */
  double norm, l2;
} p7_best_iterate;

/* What the runs of a solve hand on. It starts zeroed. */
typedef struct {
  p7_krylov_result result; /* the caller frees its history */
  int64_t history_room;
  p7_krylov_scalars now;
  double rhs_l2, rhs_norm, target;
  p7_error_estimate error;
  p7_best_iterate best;

  /* About the last run. */
  const char *method_name;
  const char *breakdown; /* the quantity that vanished, or is not finite */
  double breakdown_value;
  double rounding_floor; /* what rounding x can leave of the residual's 2-norm; 0 if not known */
  bool ill_conditioned;  /* refinement could not bring the error down */
  bool indefinite;       /* CG has met curvature of the wrong sign */
  bool given_up;
  double digits_per_iteration; /* just before it was given up */
} p7_krylov_record;

/* Local. The relative error in x that a solve aims at, given its target over the norm of b. */
double p7_error_aim(const p7_krylov_settings *settings, double relative_target);

/* Local. Counts an iteration that was made outside the record's runs. */
void p7_krylov_count(p7_context *ctx, p7_krylov_record *record, double relative_residual);

#endif
