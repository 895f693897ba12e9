/* When a run saves and stops, and where it resumes. Calls are collective unless marked, and fail
 * through the context.
 *
 *   p7_checkpointing_open(&c, problem);            // always, also with no folder; before set-up
 *   ... set up c.label.built_step, if it is an earlier step, so that the next set-up refreshes ...
 *   for (step = c.label.step; step < steps; step++) {
 *     ... assemble, set up ...
 *     hooks = p7_checkpointing_hooks(&c);
 *     ... solve ...
 *     p7_checkpointing_next_step(&c, iterations);  // if another step follows
 *   }
 *   if (status == P7_STOPPED) p7_checkpointing_stopped(&c, x);
 *   p7_checkpointing_close(&c); */
#ifndef P7_APP_CHECKPOINTING_H
#define P7_APP_CHECKPOINTING_H

#include "app/problem.h"
#include "io/checkpoint.h"
#include "io/checkpoint_folder.h"

typedef struct {
  p7_moment moment;
  p7_residuals residuals;
} p7_rated_checkpoint;

typedef struct {
  p7_context *ctx;
  p7_problem *problem;
  const char *folder;        /* NULL: no checkpoints */
  p7_checkpoint_label label; /* its round, step and earlier_iterations say where the run stands */
  p7_written written;        /* for the report */

  int lock;                   /* of the folder */
  bool ready;                 /* the folder may be written */
  p7_rated_checkpoint newest; /* the checkpoint last written or chosen */
  p7_rated_checkpoint best;   /* of its step: pruning spares it */
  bool best_is_own;           /* the solver now at work wrote it */
  p7_moment start;            /* where this round began */
  bool progressed;            /* a checkpoint beyond the start has been written */
  bool resuming;              /* `newest` is where this step's solve begins */
  double saved_at;            /* times are MPI_Wtime's */
  double polled_at;
  double save_seconds; /* of the last save; before any, a guess */
} p7_checkpointing;

/* Makes the folder and checks that it can be written. With `resume`, finds the newest sound
 * checkpoint; without, refuses a folder that holds any. */
void p7_checkpointing_open(p7_checkpointing *self, p7_problem *problem);
/* Local. Lets other runs have the folder. Accepts a zeroed or failed checkpointing. */
void p7_checkpointing_close(p7_checkpointing *self);
/* Local. The hooks for one solve, after its set-up. Their user is `self`. */
p7_krylov_hooks p7_checkpointing_hooks(p7_checkpointing *self);
/* Local. A step has converged in `iterations`. */
void p7_checkpointing_next_step(p7_checkpointing *self, int64_t iterations);
/* Local. Another round begins at step 0, from scratch. */
void p7_checkpointing_next_round(p7_checkpointing *self);
/* After P7_STOPPED, with the context sound again. If the stop came between two steps, saves the
 * step with its first guess x (device; NULL if there is none yet). */
void p7_checkpointing_stopped(p7_checkpointing *self, const double *x);

/* Saves the x that the latest solve left, unless its last iteration has a checkpoint. */
void p7_checkpointing_keep_result(p7_checkpointing *self, const double *x);

#endif
