/* The accumulators of the sum kernels, added over the ranks for other kernels to read. On one rank
 * and over NCCL the host does not wait for that. */
#ifndef P7_BACKEND_SHARED_SUMS_H
#define P7_BACKEND_SHARED_SUMS_H

#include "solver/backend/channel.h"

/* Local. p7_channel_destroy ends it. */
void p7_shared_sums_open(p7_context *ctx, p7_channel *channel);

/* Solve phase. Returns where the next kernel finds the P7_MAX_SUMS totals. That kernel must copy
 * them to `landing`, a part of the mailbox, and clear the accumulators. */
const double *p7_shared_sums_add(p7_context *ctx, p7_channel *channel, double *landing);

/* Solve phase, after a wait for the device. True if the landings hold their totals; else the ranks
 * have agreed on a failure. */
bool p7_shared_sums_landed(p7_context *ctx);

#endif
