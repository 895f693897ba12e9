/* What the program needs of the library beyond poisson7.h.
 *
 * Every call that returns a status, here or there, ends with p7_solver_conclude. So it also returns
 * a failure that the caller had left in the context, on any rank, and the context is sound again
 * afterwards. Each call sets the context's phase and leaves it set. */
#ifndef P7_DRIVER_SOLVER_H
#define P7_DRIVER_SOLVER_H

#include "solver/backend/placement.h"
#include "solver/driver/predict.h"
#include "solver/krylov/krylov.h"
#include "solver/linalg/matrix.h"
#include "solver/poisson7.h"

/* Local. The context spans the computing ranks; elsewhere it has no back end and must not be used.
 * Rank 0 of the solver's communicator is rank 0 of the context. */
p7_context *p7_solver_context(p7_solver *solver);
const p7_placement *p7_solver_placement(const p7_solver *solver);

/* Collective over all ranks. The computing ranks run `job`, in which the solver's calls are
 * collective over them alone. The others sleep, polling `wants_stop` (which may be NULL). Returns
 * rank 0's status of the job on all ranks. */
p7_status p7_solver_run(p7_solver *solver, p7_status (*job)(p7_solver *solver, void *user),
                        bool (*wants_stop)(void *user), void *user);
/* Local, within a job, cheap: has `wants_stop` been true on a rank that sleeps beside this one? */
bool p7_solver_stop_wanted(p7_solver *solver);

/* Agrees, moves the context's failure to p7_solver_message, completes a lack of memory with what
 * would fit, frees all scratch after a failure (the other calls free only their own) and makes the
 * context usable again. */
p7_status p7_solver_conclude(p7_solver *solver);

/* Announces that the systems to come, until the next drop, are this grid's, as CSR or not; they are
 * then known to be symmetric. Refuses a size that no allowed plan can fit, allocating nothing. */
p7_status p7_solver_admit_grid(p7_solver *solver, const p7_grid *grid, p7_coefficient_model model);
/* The solver's own two vectors of this rank's rows, uninitialised, the same until the next drop.
 * Ask after set-up: they then take the room that the CSR has left, and the solver can step down to
 * a leaner plan for them. Pass them to p7_solver_solve as P7_MEMORY_DEVICE. */
p7_status p7_solver_vectors(p7_solver *solver, double **b, double **x);
/* Local, but all ranks do it. Frees the system, the preconditioner and the two vectors, and forgets
 * the outcome with its fallbacks. */
void p7_solver_drop(p7_solver *solver);

/* Local. In P7_FORM_CSR until set-up, then packed; NULL for a grid or without a system. */
const p7_matrix *p7_solver_matrix(const p7_solver *solver);
/* Local. NULL before set-up. */
p7_operator *p7_solver_operator(p7_solver *solver);
/* Local. Copies the hooks of the solves to come; NULL removes them. */
void p7_solver_set_hooks(p7_solver *solver, const p7_krylov_hooks *hooks);

/* What decides when a refreshed hierarchy is rebuilt. */
typedef struct {
  double fresh_rate; /* digits an iteration, before the first refresh; 0 if unknown */
  bool worn;         /* refreshing has cost too many iterations: the next set-up builds anew */
} p7_wear;

/* Local. A run that resumes puts the rate back after it has set the same hierarchy up again. */
p7_wear *p7_solver_wear(p7_solver *solver);

enum { P7_MAX_FALLBACKS = 32, P7_FALLBACK_SIZE = 256 };

/* The same on all computing ranks, but for `memory`. */
typedef struct {
  p7_settings settings;    /* those in effect, with the automatic choices made */
  p7_krylov_result krylov; /* of the last solve; the history stays the solver's, and may be NULL */
  p7_precision precision;  /* of the preconditioner */
  bool symmetric, singular;
  bool reused; /* the last set-up only refreshed the values of the hierarchy */
  int level_count;
  p7_level_facts levels[P7_MAX_LEVELS];
  int fallback_count;
  char fallbacks[P7_MAX_FALLBACKS][P7_FALLBACK_SIZE];
  int64_t memory[P7_MAX_LEVELS][P7_USES]; /* this rank's bytes in the last iteration */
} p7_outcome;

/* Local. */
const p7_outcome *p7_solver_outcome(const p7_solver *solver);

#endif
