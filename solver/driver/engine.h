/* The solver proper, on the computing ranks. A solve flows one way:
 *
 *   check    analysis.c   symmetry, null space and stiffness of the operator
 *   choose   methods.c    a row of the table; after a failure, policy.c
 *   set up   setup.c      that row's preconditioner
 *   iterate  iterate.c    Krylov runs, until the residual meets its test
 *   verify   refine.c     iterative refinement, until the error does too
 *
 * solve.c takes these steps in turn. Calls are collective unless marked, and end agreed. */
#ifndef P7_DRIVER_ENGINE_H
#define P7_DRIVER_ENGINE_H

#include "solver/driver/policy.h"
#include "solver/krylov/krylov.h"
#include "solver/linalg/null_space.h"
#include "solver/linalg/system.h"

typedef struct {
  p7_context *ctx;
  p7_settings asked, effective;
  p7_nodes nodes; /* owned: what the caller has said of the matrix, and zeros for the rest */

  /* What the check finds. */
  p7_operator *op; /* borrowed; NULL until then */
  p7_traits traits;
  p7_null_space null_space;
  double lightest_row; /* the magnitude of the smallest diagonal */
  double contrast;     /* the strongest coupling over the operator's stiffness */

  p7_policy policy;
  p7_preconditioner *preconditioner; /* unless `ready`, one that waits for a refresh */
  bool ready;
  p7_rebuild_criterion rebuild;
  double setup_seconds;
  p7_outcome outcome;
} p7_engine;

/* Local. Forgets the operator and its fallbacks. A hierarchy that can be refreshed is kept. */
void p7_engine_drop_operator(p7_engine *engine);
/* Local. */
void p7_engine_drop_preconditioner(p7_engine *engine);
/* Local. Forgets the null space. */
void p7_engine_take_full_rank(p7_engine *engine);
/* Local. Lists a fallback, unless it is listed already, and logs it as a warning. */
void p7_engine_note_fallback(p7_engine *engine, const char *format, ...) P7_PRINTF(2);

#endif
