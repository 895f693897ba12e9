/* What tells one problem, or one solver, from another in a checkpoint. */
#ifndef P7_APP_FINGERPRINT_H
#define P7_APP_FINGERPRINT_H

#include "app/problem.h"
#include "io/checkpoint.h"

/* The problem in words, with checksums for what comes from files. Generated values
 * differ between back ends in their last bits, so they are described, never summed. */
typedef struct {
  char text[P7_CHECKPOINT_TEXT];
} p7_fingerprint;

/* Collective. What a resumed run must share with the one that wrote the checkpoint. */
p7_fingerprint p7_fingerprint_problem(p7_problem *problem);
/* Collective. What must stay the same for a Krylov recurrence to go on: the back end, the
 * partition, and the method and preconditioner in effect. */
p7_fingerprint p7_fingerprint_solver(const p7_problem *problem);

#endif
