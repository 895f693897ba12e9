/* The smoother of one level. */
#ifndef P7_AMG_SMOOTHER_H
#define P7_AMG_SMOOTHER_H

#include "solver/amg/node_weights.h"
#include "solver/base/settings.h"
#include "solver/linalg/operator.h"
#include "solver/linalg/spmv_plan.h"

/* A sweep is `degree` steps x += step[k] W (b - A x): one for Jacobi, and for Chebyshev one for
 * each root of its polynomial, which needs no further vector. */
typedef struct {
  p7_spmv_plan *a; /* borrowed */
  int degree;
  double step[P7_MAX_DEGREE];
  void *weight;               /* the diagonal of W; NULL if it is uniform, and part of step[] */
  p7_preconditioner *colours; /* W of the multicolour smoothers */
  void *correction;
  p7_node_weights nodes; /* W of a smoother by node; else its span is 0 */
} p7_smoother;

/* Steps go from one vector to another, so an iterate swaps two. */
typedef struct {
  void *now, *other;
  bool zero; /* `now` stands for zeros and is not read */
} p7_level_iterate;

/* Collective. For scale * m, which has exact values; `a` will apply that matrix in `precision`. */
void p7_smoother_create(p7_context *ctx, p7_smoother *smoother,
                        const p7_smoother_settings *settings, const p7_matrix *m,
                        const p7_matrix_facts *facts, double scale, p7_precision precision,
                        p7_spmv_plan *a);
/* Local. Chebyshev's up to the settings' lambda_max. Takes over w, which is in the precision of
 * `a`. */
void p7_smoother_create_by_node(p7_smoother *smoother, const p7_smoother_settings *settings,
                                p7_node_weights w, p7_spmv_plan *a);
void p7_smoother_destroy(p7_context *ctx, p7_smoother *smoother);

/* How often that many sweeps swap the iterate's vectors. */
int p7_smoother_swaps(const p7_smoother *smoother, int sweeps, bool from_zero);
/* Returns true if it met the wish `dot`: accumulator 0 += b . x. */
bool p7_smooth(p7_context *ctx, const p7_smoother *smoother, int sweeps, const void *b,
               p7_level_iterate *x, bool dot);

/* y = gamma b + delta A x, in the plan's precision; b may be NULL or y. */
void p7_spmv_axpby(p7_context *ctx, p7_spmv_plan *a, void *y, double gamma, const void *b,
                   double delta, const void *x);

#endif
