/* Host data sent between any ranks, as reading and writing files needs it. Calls are collective and
 * agree first, unless marked. Results are scratch. */
#ifndef P7_IO_MATRIX_EXCHANGE_H
#define P7_IO_MATRIX_EXCHANGE_H

#include "solver/base/comm.h"

/* A split of `total` things gives rank r those from split[r] to split[r + 1]. */
int64_t *p7_split_of_counts(p7_context *ctx, int64_t count);
/* Local. Where rank `rank` starts in the even split. */
int64_t p7_even_first(const p7_context *ctx, int64_t total, int rank);
/* Local. */
int64_t *p7_split_evenly(p7_context *ctx, int64_t total);

/* Replaces each value by its sum over the lower ranks, and gives the sum over all in `totals`. */
void p7_sums_before(p7_context *ctx, int64_t *values, int64_t *totals, int count);

/* Items of `size` bytes, a multiple of 8, go to the rank whose part of `split` holds their first
 * int64_t. They arrive in the order of the senders. Returns NULL after a failure. */
void *p7_send_to_owners(p7_context *ctx, const int64_t *split, const void *items, int64_t count,
                        size_t size, int64_t *received);

/* What a rank knows of the thing at `index` within its part. */
typedef int64_t (*p7_answer)(const void *user, int64_t index);
/* Replaces each of `ids` by its owner's answer. */
void p7_ask_owners(p7_context *ctx, const int64_t *split, int64_t *ids, int64_t count,
                   p7_answer answer, const void *user);
/* The answer for `user` that is an array of any 8-byte type: the element's bits. */
int64_t p7_answer_element(const void *user, int64_t index);

#endif
