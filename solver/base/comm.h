/* Agreement and reductions. Every call is collective. */
#ifndef P7_BASE_COMM_H
#define P7_BASE_COMM_H

#include "solver/base/arena.h"
#include "solver/base/timers.h"

P7_BEGIN_C

enum {
  P7_TAG_PLAN = 701,
  P7_TAG_MOVE,
  P7_TAG_CHANNEL,
  P7_TAG_TURN,
  P7_TAG_HANDOVER,
  P7_TAG_STOP,
  P7_TAG_SUM,
  P7_TAG_SIDE /* and the five after it */
};

/* Local. MPI_STATUSES_IGNORE, behind a call: GCC takes MPICH's constant for an empty array. */
MPI_Status *p7_no_statuses(void);

/* The end of an agreement over `comm`, in which `first_failed` was the least rank that had failed,
 * or else the number of ranks. */
bool p7_conclude(p7_context *ctx, MPI_Comm comm, int first_failed, int ranks);

/* Like p7_all_reduce, these agree first, and give zeros after a failure. */
int64_t p7_all_sum(p7_context *ctx, int64_t value);
double p7_all_max(p7_context *ctx, double value);
bool p7_all_true(p7_context *ctx, bool value);

/* The solve phase's sum: one message, on which the status rides. Halo updates do not agree either,
 * so in that phase a failed rank must not return early: it keeps step until this call is false.
 * count <= P7_MAX_FUSED_SUMS. */
enum { P7_MAX_FUSED_SUMS = 256 };
bool p7_all_sum_fused(p7_context *ctx, double *values, int count);

/* Local. Adds up terms[rank][count] into its first row, in the one order of every sum over ranks.
 * With P the largest power of two up to `ranks`, rank r + P is added to rank r, and the first P
 * ranks are then added in a balanced tree, neighbours first. */
void p7_sum_in_order(double *terms, int ranks, int count);
/* Local. That P. */
int p7_sum_tree_width(int ranks);

/* Local. Between these two the context acts as the only rank, so collective calls do not
 * communicate. The other ranks learn of a failure in there at the next agreement. */
typedef struct {
  MPI_Comm comm;
  int rank, ranks;
  bool agreed;
  p7_log_function log;
} p7_membership;
p7_membership p7_alone_begin(p7_context *ctx);
void p7_alone_end(p7_context *ctx, p7_membership membership);

/* Local. MPI is running, and the communicator is not null. */
bool p7_comm_is_usable(MPI_Comm comm);

P7_END_C
#endif
