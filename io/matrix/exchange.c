#include "io/matrix/exchange.h"

#include <limits.h>
#include <string.h>

int64_t *p7_split_of_counts(p7_context *ctx, int64_t count) {
  int64_t *split = P7_SCRATCH_HOST(ctx, ctx->ranks + 1, int64_t);
  if (!p7_agree(ctx))
    return NULL;
  split[0] = 0;
  MPI_Allgather(&count, 1, MPI_INT64_T, split + 1, 1, MPI_INT64_T, ctx->comm);
  for (int rank = 0; rank < ctx->ranks; rank++)
    split[rank + 1] += split[rank];
  return split;
}

int64_t p7_even_first(const p7_context *ctx, int64_t total, int rank) {
  return total / ctx->ranks * rank + total % ctx->ranks * rank / ctx->ranks;
}

int64_t *p7_split_evenly(p7_context *ctx, int64_t total) {
  int64_t *split = P7_SCRATCH_HOST(ctx, ctx->ranks + 1, int64_t);
  for (int rank = 0; split && rank <= ctx->ranks; rank++)
    split[rank] = p7_even_first(ctx, total, rank);
  return split;
}

void p7_sums_before(p7_context *ctx, int64_t *values, int64_t *totals, int count) {
  memcpy(totals, values, (size_t)count * sizeof *values);
  p7_all_reduce(ctx, totals, count, MPI_INT64_T, MPI_SUM);
  if (p7_ok(ctx))
    MPI_Exscan(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_SUM, ctx->comm);
  if (ctx->rank == 0)
    memset(values, 0, (size_t)count * sizeof *values);
}

/* One side of an all-to-all, in items. */
typedef struct {
  int *count, *start;
  int64_t total;
} side;

typedef struct {
  side out, in;
  int *slot; /* where each item lies once they are grouped by owner */
} route;

static void set_starts(p7_context *ctx, side *s) {
  for (int rank = 0; rank < ctx->ranks; rank++) {
    s->start[rank] = (int)s->total;
    s->total += s->count[rank];
  }
  if (s->total > INT_MAX)
    p7_fail(ctx, P7_ERROR, "rank %d would receive over 2^31 items at once", ctx->caller_rank);
}

static void group_by_owner(p7_context *ctx, route *r, const int64_t *split, const char *items,
                           int64_t count, size_t size) {
  memset(r->out.count, 0, (size_t)ctx->ranks * sizeof(int));
  int owner = 0;
  for (int64_t k = 0; k < count; k++) {
    int64_t id = 0;
    memcpy(&id, items + (size_t)k * size, sizeof id);
    if (id < split[owner] || id >= split[owner + 1])
      owner = (int)p7_lower_bound(split, ctx->ranks, id + 1) - 1;
    r->slot[k] = owner;
    r->out.count[owner]++;
  }
  set_starts(ctx, &r->out);
  int *next = r->in.start;
  memcpy(next, r->out.start, (size_t)ctx->ranks * sizeof(int));
  for (int64_t k = 0; k < count; k++)
    r->slot[k] = next[r->slot[k]]++;
}

static void all_to_all(p7_context *ctx, const side *from, const void *source, const side *to,
                       void *target, size_t size) {
  MPI_Datatype item;
  MPI_Type_contiguous((int)(size / sizeof(int64_t)), MPI_INT64_T, &item);
  MPI_Type_commit(&item);
  MPI_Alltoallv(source, from->count, from->start, item, target, to->count, to->start, item,
                ctx->comm);
  MPI_Type_free(&item);
}

static void *send_along(p7_context *ctx, route *r, const int64_t *split, const char *items,
                        int64_t count, size_t size) {
  const int64_t ranks = ctx->ranks;
  if (count > INT_MAX)
    p7_fail(ctx, P7_ERROR, "rank %d would send over 2^31 items at once", ctx->caller_rank);
  int *table = P7_SCRATCH_HOST(ctx, 4 * ranks + count, int);
  char *grouped = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_SCRATCH, count, size);
  if (!p7_agree(ctx))
    return NULL;
  *r = (route){
      {table, table + ranks, 0}, {table + 2 * ranks, table + 3 * ranks, 0}, table + 4 * ranks};
  group_by_owner(ctx, r, split, items, count, size);
  for (int64_t k = 0; k < count; k++)
    memcpy(grouped + (size_t)r->slot[k] * size, items + (size_t)k * size, size);
  MPI_Alltoall(r->out.count, 1, MPI_INT, r->in.count, 1, MPI_INT, ctx->comm);
  set_starts(ctx, &r->in);
  void *received = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_SCRATCH, r->in.total, size);
  if (!p7_agree(ctx))
    return NULL;
  all_to_all(ctx, &r->out, grouped, &r->in, received, size);
  p7_free(ctx, grouped);
  return received;
}

void *p7_send_to_owners(p7_context *ctx, const int64_t *split, const void *items, int64_t count,
                        size_t size, int64_t *received) {
  route r = {0};
  void *result = send_along(ctx, &r, split, items, count, size);
  *received = result ? r.in.total : 0;
  p7_free(ctx, r.out.count);
  return result;
}

void p7_ask_owners(p7_context *ctx, const int64_t *split, int64_t *ids, int64_t count,
                   p7_answer answer, const void *user) {
  const int64_t mark = p7_scratch_mark(ctx);
  route r = {0};
  int64_t *asked = send_along(ctx, &r, split, (const char *)ids, count, sizeof *ids);
  int64_t *replies = P7_SCRATCH_HOST(ctx, count, int64_t);
  if (p7_agree(ctx) && asked) {
    for (int64_t k = 0; k < r.in.total; k++)
      asked[k] = answer(user, asked[k] - split[ctx->rank]);
    all_to_all(ctx, &r.in, asked, &r.out, replies, sizeof *ids);
    for (int64_t k = 0; k < count; k++)
      memcpy(&ids[k], &replies[r.slot[k]], sizeof *ids);
  }
  p7_scratch_rewind(ctx, mark);
}

int64_t p7_answer_element(const void *user, int64_t index) {
  int64_t bits = 0;
  memcpy(&bits, (const char *)user + (size_t)index * sizeof bits, sizeof bits);
  return bits;
}
