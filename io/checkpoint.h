/* One checkpoint file. docs/checkpoints.md gives the layout. Calls are collective. */
#ifndef P7_IO_CHECKPOINT_H
#define P7_IO_CHECKPOINT_H

#include "io/field.h"

enum { P7_CHECKPOINT_TEXT = 512 };

/* What a checkpoint says of its run, beside the Krylov state. */
typedef struct {
  char problem[P7_CHECKPOINT_TEXT]; /* the fingerprint: a resumed run must have the same */
  char solver[P7_CHECKPOINT_TEXT];  /* what must be the same for the recurrence to go on */
  int64_t step;                     /* counted from 0 */
  int64_t built_step;               /* of the last full set-up; later steps refreshed it */
  int64_t earlier_iterations;       /* of the steps before */
  double fresh_rate;                /* digits per iteration that the full set-up gave; 0: unknown */
  int64_t round;                    /* counted from 0 */
} p7_checkpoint_label;

/* The file appears whole or not at all. A state without a history marks the start of a step, and
 * holds at most a first guess. Adds to `written`. */
void p7_checkpoint_write(p7_context *ctx, const p7_ordering *ordering, const char *path,
                         const p7_checkpoint_label *label, const p7_krylov_state *state,
                         p7_written *written);

/* These four end agreed, and fail with P7_BAD_INPUT if the file is damaged. */

/* Returns the file's format version, and reads the label only if this release knows that one. */
int p7_checkpoint_read_label(p7_context *ctx, const char *path, p7_checkpoint_label *label);
/* Checks every dataset against its checksum. */
void p7_checkpoint_verify(p7_context *ctx, const p7_ordering *ordering, const char *path);
/* The relative residuals at which the solve began and at which it stands; both 1 at the start of a
 * step. */
typedef struct {
  double first, last;
  bool by_cg; /* the only method that saves more vectors than x */
} p7_residuals;
p7_residuals p7_checkpoint_read_residuals(p7_context *ctx, const char *path);
/* Fills the state: x alone of its vectors unless `all`. At the start of a step nothing counts as
 * restored, though x may have been. */
p7_restored p7_checkpoint_read(p7_context *ctx, const p7_ordering *ordering, const char *path,
                               bool all, p7_krylov_state *state);

#endif
