/* Gives the computing ranks of a run on GPUs their transport. */
#ifndef P7_BACKEND_CONNECT_H
#define P7_BACKEND_CONNECT_H

#include "solver/backend/transport_choice.h"

/* Collective over the computing ranks, which are ctx->comm, and ends agreed. `access` and `sharers`
 * are this rank's. Leaves the transport open in the context, and says why it was taken. */
void p7_connect(p7_context *ctx, p7_halo_choice choice, p7_gpu_access access, int sharers,
                char reason[P7_MESSAGE_SIZE]);

#endif
