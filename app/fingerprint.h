/* What tells one problem, or one solver, from another in a checkpoint. */
#ifndef P7_APP_FINGERPRINT_H
#define P7_APP_FINGERPRINT_H

#include "io/checkpoint.h"
#include "mesh/coefficient.h"
#include "solver/poisson7.h"

/* The problem in words, with checksums for what comes from files. Start from {0}. Generated values
 * differ between back ends in their last bits, so they are described, never summed. */
typedef struct {
  char text[P7_CHECKPOINT_TEXT];
} p7_fingerprint;

/* Local. A field's checksum is added apart, by p7_fingerprint_add_checksum. */
void p7_fingerprint_add_grid(p7_fingerprint *print, const p7_grid *grid,
                             const p7_coefficient *coefficient);
/* Local. For instance "rhs ones", or "rhs random, seed %d". */
void p7_fingerprint_add(p7_fingerprint *print, const char *format, ...) P7_PRINTF(2);
/* Local. For instance "rhs" and p7_checksum_real. */
void p7_fingerprint_add_checksum(p7_fingerprint *print, const char *name, uint64_t checksum);

/* Collective. What must stay the same for a Krylov recurrence to go on: the back end, the
 * partition, and the method and preconditioner in effect. */
p7_fingerprint p7_fingerprint_solver(p7_context *ctx, const p7_solver *solver,
                                     const p7_ordering *ordering, uint64_t modes_checksum);

#endif
