/* Long work of set-up in pieces of a fraction of a second, with p7_poll between them. The host
 * waits for each piece, so that a GPU never has more than one in its queue. Calls are local.
 *
 * `work` is a rough count of the entries that one index of a launch reads. */
#ifndef P7_BACKEND_PACE_H
#define P7_BACKEND_PACE_H

#include "solver/backend/backend.h"

/* How many indices make a piece if they run at once, and if one thread takes them in turn. */
int64_t p7_pace_parallel(const p7_context *ctx, double work);
int64_t p7_pace_serial(const p7_context *ctx, double work);

/* Waits for the launches so far, and returns p7_poll. */
bool p7_pace_poll(p7_context *ctx);

/* p7_launch in pieces, for a kernel without sums that adds *first, a member of `args`, to its
 * index. */
void p7_launch_paced(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args,
                     int64_t *first, double work);

#endif
