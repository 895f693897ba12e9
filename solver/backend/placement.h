/* Where each rank computes: back end, GPU, cores, way of the halos and memory budgets. */
#ifndef P7_BACKEND_PLACEMENT_H
#define P7_BACKEND_PLACEMENT_H

#include "solver/backend/budget.h"

P7_BEGIN_C

/* Collective over ctx->comm. `ctx` comes from p7_context_init; its callbacks are kept.
 *
 * Success: a computing rank's context is open on its back end over placement->computing, with its
 * threads, switches and budgets set. A non-computing rank's is open on the CPU over MPI_COMM_SELF
 * with its share of the host's memory, and has made no CUDA context. Failure: the same on all
 * ranks, in ctx->failure; ctx->comm is unchanged and `bindings` may be NULL.
 */
p7_status p7_placement_open(p7_placement *placement, p7_context *ctx,
                            const p7_platform_settings *settings);
/* Collective. Closes the back end and frees the communicator, also after a failed opening. */
void p7_placement_close(p7_placement *placement, p7_context *ctx);

P7_END_C
#endif
