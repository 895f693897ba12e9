/* The solver's state, and what the files of this folder share. */
#ifndef P7_API_STATE_H
#define P7_API_STATE_H

#include "solver/backend/placement.h"
#include "solver/driver/analysis.h"
#include "solver/linalg/system.h"
#include "solver/redistribution/team.h"
#include "solver/structured/structured.h"

typedef enum {
  P7_STAGE_EMPTY,
  P7_STAGE_FILLING, /* between begin and end */
  P7_STAGE_GIVEN    /* the system is complete */
} p7_stage;

/* All ranks follow the stage and the kind of system; only computing ranks use the engine. */
struct p7_solver {
  p7_context ctx;
  MPI_Comm comm; /* owned: all ranks */
  p7_placement placement;
  p7_team team;
  bool open, in_job;
  bool has_warned;    /* of the options without effect */
  p7_failure failure; /* of the last call */
  void *caller;       /* during a call: the caller's GPU, and the scratch that is not ours */
  int64_t mark;

  p7_stage stage;
  bool is_stencil;
  p7_system system;
  p7_csr csr; /* while filling */
  int64_t *ghost_id;
  int32_t ghosts;
  p7_grid grid; /* of the stencil, or as declared */
  bool has_grid;
  p7_grid_extras extras;            /* as declared */
  bool has_coefficient, has_solids; /* the caller gives k; it is 0 somewhere */
  p7_grid_fields fields;            /* until set-up */
  p7_operator *stencil;
  int64_t rows; /* of this rank, in the last system that was complete */
  double *b, *x;
  void *apply_work[2][2]; /* by precision: the input and the output of p7_solver_apply */

  p7_engine engine;
  p7_krylov_hooks hooks;
  p7_summary summary;
};

/* Every public call runs between these two. The first is false if the solver cannot be used. */
bool p7_call_begin(p7_solver *solver, p7_phase phase);
p7_status p7_call_end(p7_solver *solver);
/* A whole call, whose work is the computing ranks'. */
p7_status p7_call(p7_solver *solver, p7_phase phase, void (*work)(p7_solver *solver));

/* Local. Frees the last system. What can serve the next of the same kind is kept. */
void p7_begin_system(p7_solver *solver, bool is_stencil);
/* Local. Fails if the team has non-computing ranks, which cannot fill a GPU's memory in place. */
void p7_refuse_idle_ranks(p7_solver *solver);
/* Both agree with those ranks too, and discard the system after a failure. The second ends the
 * call. */
bool p7_start_filling(p7_solver *solver);
p7_status p7_end_system(p7_solver *solver, bool reuse);
/* Local. A stencil stays, for its next coefficient. */
void p7_discard_system(p7_solver *solver);
void p7_discard_vectors(p7_solver *solver);
/* Local. Forgets all that was kept or learnt from the systems before this one. */
void p7_start_afresh(p7_solver *solver);
/* Local. Fails, naming the caller's row, if an item of this rank's rows is not finite or, where
 * it must not be, is negative. */
void p7_check_values(p7_solver *solver, const double *values, bool no_negatives, const char *name);

/* Refuses a caller's two vectors if one is missing or they are the same. True if they cannot be
 * used where they lie. */
bool p7_must_stage(p7_solver *solver, p7_memory memory, const double *in, const double *out);

/* For computing ranks only; ends agreed. Checks the system and sets the engine up, if need be. */
void p7_make_ready(p7_solver *solver);
/* Local, after a set-up. The first time, warns of each named option that has no effect. */
void p7_warn_unused(p7_solver *solver);

#endif
