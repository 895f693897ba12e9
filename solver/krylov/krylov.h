/* Krylov methods over an operator and a preconditioner. */
#ifndef P7_KRYLOV_KRYLOV_H
#define P7_KRYLOV_KRYLOV_H

#include "solver/base/settings.h"
#include "solver/linalg/operator.h"

enum { P7_STATE_SCALARS = 16, P7_STATE_VECTORS = 3 };

typedef struct {
  const char *name;
  p7_precision precision;
  void *data; /* device, the rank's rows */
} p7_state_vector;

/* All that a solve needs to go on from the end of an iteration. vectors[0] is x. */
typedef struct {
  p7_method method;
  int64_t iteration;
  double scalars[P7_STATE_SCALARS]; /* the same on all ranks; opaque outside solver/krylov */
  int vector_count;
  p7_state_vector vectors[P7_STATE_VECTORS];
  double *history;      /* host: iteration + 1 relative residuals, in the arena */
  int64_t history_room; /* a restore that needs more frees it and allocates anew */
} p7_krylov_state;

typedef enum {
  P7_RESTORED_NOTHING,
  P7_RESTORED_GUESS, /* x, iteration, scalars and history: the recurrence starts again from x */
  P7_RESTORED_ALL    /* every vector too: the recurrence continues */
} p7_restored;

typedef struct {
  bool save, stop;
} p7_requests;

/* Any member may be NULL. */
typedef struct {
  void *user;
  /* Local, once an iteration. Any rank's wish rides on a reduction and binds all. */
  p7_requests (*poll)(void *user, int64_t iteration);
  void (*progress)(void *user, int64_t iteration, double relative_residual);
  /* Collective; they fail through the context. save is also called on a stop and on an end without
   * convergence, possibly for an iteration that it has seen. */
  void (*save)(void *user, const p7_krylov_state *state);
  p7_restored (*restore)(void *user, p7_krylov_state *state);
} p7_krylov_hooks;

typedef struct {
  int64_t iterations, resumed_from;
  double relative_residual;        /* |b - A x|_2 / |b|_2, recomputed */
  double initial_norm, final_norm; /* of the residual, in the norm of the stopping test */
  double *history; /* host, in the arena, iterations + 1 long; the caller frees it */
  double scalars[P7_STATE_SCALARS]; /* with x and the history, a state to go on from */
  int restart;                      /* GMRES: below the one asked for if the basis did not fit */
} p7_krylov_result;

/* Collective. `settings->method` is not automatic; `preconditioner` and `hooks` may be NULL. The
 * outcome is the context's agreed status; `result` is also filled for P7_NOT_CONVERGED and
 * P7_STOPPED. `may_shrink` lets GMRES restart early when memory is short. */
void p7_krylov_solve(p7_context *ctx, const p7_krylov_settings *settings, bool may_shrink,
                     p7_operator *op, p7_preconditioner *preconditioner, const double *b, double *x,
                     const p7_krylov_hooks *hooks, p7_krylov_result *result);

#endif
