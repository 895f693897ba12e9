/* Which checkpoints a run may resume from. Calls are collective, and fail through the context. */
#ifndef P7_APP_RESUMPTION_H
#define P7_APP_RESUMPTION_H

#include "io/checkpoint.h"
#include "io/checkpoint_folder.h"

typedef struct {
  p7_moment moment;
  p7_residuals residuals;
} p7_rated_checkpoint;

#define P7_NO_CHECKPOINT ((p7_rated_checkpoint){P7_NO_MOMENT, {1, 1, false}})

typedef struct {
  p7_context *ctx;
  const char *folder;
  const p7_ordering *ordering;
  const char *problem; /* its fingerprint */
  int steps;
} p7_resumption;

/* The newest sound checkpoint, from `moment` back, and its label. Refuses one of another problem or
 * of a step beyond the run's, and a folder in which none is sound. */
p7_rated_checkpoint p7_resumption_newest(const p7_resumption *from, p7_moment moment,
                                         p7_checkpoint_label *label);
/* The sound checkpoint with the least residual among `newest` and those of its step before it. */
p7_rated_checkpoint p7_resumption_best(const p7_resumption *from, p7_rated_checkpoint newest);

#endif
