/* The solver's state, and what the files of this folder share. */
#ifndef P7_DRIVER_STATE_H
#define P7_DRIVER_STATE_H

#include "solver/driver/plan.h"
#include "solver/driver/solver.h"
#include "solver/driver/team.h"
#include "solver/linalg/system.h"

typedef enum {
  P7_STAGE_EMPTY,
  P7_STAGE_FILLING,  /* between begin and end */
  P7_STAGE_GIVEN,    /* the system is complete */
  P7_STAGE_PREPARED, /* it is an operator */
  P7_STAGE_READY     /* and has its preconditioner */
} p7_stage;

/* Stage, kind and plan are the same on all computing ranks; guests follow the first two. */
struct p7_solver {
  p7_context ctx;
  MPI_Comm comm; /* owned: all ranks */
  p7_placement placement;
  p7_team team;
  bool open, in_job;
  p7_settings asked, effective;
  p7_failure failure; /* of the last call */
  void *caller;       /* during a call: the caller's GPU, and the scratch that is not ours */
  int64_t mark;

  p7_stage stage;
  bool is_grid;
  p7_system system;
  p7_csr csr; /* while filling */
  int64_t *ghost_id;
  int32_t ghosts;
  p7_grid grid; /* of the stencil, or as admitted */
  bool admitted;
  bool has_coefficient;
  double *coefficient; /* until set-up */
  p7_operator *stencil;
  int64_t rows; /* of this rank, in the last system that was complete */
  double *b, *x;
  void *apply_work[2][2]; /* by precision: the input and the output of p7_solver_apply */

  p7_traits traits;
  p7_plan plan;
  p7_preconditioner *preconditioner; /* before P7_STAGE_READY, one that waits for a refresh */
  p7_rebuild_criterion rebuild;
  p7_krylov_hooks hooks;
  p7_outcome outcome;
  p7_summary summary;
};

/* Every public call runs between these two. The first is false if the solver cannot be used. */
bool p7_call_begin(p7_solver *solver, p7_phase phase);
p7_status p7_call_end(p7_solver *solver);
/* After an agreement, on all computing ranks: p7_recover, and no stale sums or level. */
void p7_forget_failure(p7_solver *solver);

/* Local. Frees the last system. What can serve the next of the same kind is kept. */
void p7_begin_system(p7_solver *solver, bool is_grid);
/* Local. Fails if the team has guests, who cannot fill a GPU's memory in place. */
void p7_refuse_idle_ranks(p7_solver *solver);
/* Both agree with the guests, and discard the system after a failure. The second ends the call. */
bool p7_start_filling(p7_solver *solver);
p7_status p7_end_system(p7_solver *solver, bool reuse);
/* Local. A stencil stays, for its next coefficient. */
void p7_discard_system(p7_solver *solver);
void p7_discard_preconditioner(p7_solver *solver);
void p7_discard_vectors(p7_solver *solver);
/* Local. Forgets all that was kept or learnt from the systems before this one. */
void p7_start_afresh(p7_solver *solver);
/* Local. Fails, naming the caller's row, if an item of this rank's rows is not finite or, where
 * they must be, not positive. */
void p7_check_values(p7_solver *solver, const double *values, bool positive, const char *name);

/* Refuses a caller's two vectors if one is missing or they are the same. True if they cannot be
 * used where they lie. */
bool p7_must_stage(p7_solver *solver, p7_memory memory, const double *in, const double *out);

/* These are for computing ranks only, and end agreed. */
/* Brings the solver to P7_STAGE_READY, and adds the time to setup_seconds. */
void p7_make_ready(p7_solver *solver);
/* If the agreed failure is one that another plan may avoid, forgets it, lists the fallback and
 * moves to that plan, which is yet to be made ready. */
bool p7_fall_back(p7_solver *solver);
/* Local. Would p7_fall_back have anything to offer for a stalled iteration? */
bool p7_has_sturdier_plan(const p7_solver *solver);
/* Allocates solver->b and solver->x if they are missing, stepping down if need be. */
void p7_provide_vectors(p7_solver *solver);
/* Solves through as many plans as it takes. `goal` gives the tolerance and the iterations of them
 * all; `hooks` may be NULL. The caller frees the history. */
p7_krylov_result p7_iterate(p7_solver *solver, const p7_krylov_settings *goal,
                            const p7_krylov_hooks *hooks, const double *b, double *x);
/* Goes on from a converged x until rows of very different weight are all solved, and adds the
 * iterations to outcome.krylov. */
void p7_polish(p7_solver *solver, const double *b, double *x);

/* Local. Lists a fallback, unless it is listed already, and logs it as a warning. */
void p7_solver_note_fallback(p7_solver *solver, const char *format, ...) P7_PRINTF(2);

#endif
