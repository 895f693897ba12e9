#include "io/matrix/triplets.h"

#include "io/matrix/exchange.h"

#include <stdlib.h>
#include <string.h>

/* Longer rows are sorted by qsort. */
enum { LONGEST_INSERTION = 64 };

void p7_pile_push(p7_context *ctx, p7_pile *pile, p7_triplet *item, int64_t count) {
  p7_batch *batch = count > 0 ? P7_SCRATCH_HOST(ctx, 1, p7_batch) : NULL;
  if (!batch) {
    p7_free(ctx, item);
    return;
  }
  *batch = (p7_batch){pile->top, item, count};
  pile->top = batch;
  pile->count += count;
}

p7_batch p7_pile_pop(p7_context *ctx, p7_pile *pile) {
  if (!pile->top)
    return (p7_batch){0};
  const p7_batch batch = *pile->top;
  p7_free(ctx, pile->top);
  pile->top = batch.next;
  pile->count -= batch.count;
  return batch;
}

void p7_pile_pour(p7_pile *to, p7_pile *from) {
  while (from->top) {
    p7_batch *batch = from->top;
    from->top = batch->next;
    batch->next = to->top;
    to->top = batch;
  }
  to->count += from->count;
  from->count = 0;
}

static bool stays(const p7_context *ctx, const p7_batch *batch, const int64_t *split) {
  if (!p7_ok(ctx) || !batch->item)
    return false;
  for (int64_t k = 0; ctx->ranks > 1 && k < batch->count; k++)
    if (batch->item[k].row < split[ctx->rank] || batch->item[k].row >= split[ctx->rank + 1])
      return false;
  return true;
}

void p7_pile_send(p7_context *ctx, p7_pile *pile, const int64_t *split, p7_triplet *item,
                  int64_t count) {
  if (p7_all_true(ctx, stays(ctx, &(p7_batch){NULL, item, count}, split))) {
    p7_pile_push(ctx, pile, item, count);
    return;
  }
  int64_t received = 0;
  p7_triplet *mine = p7_send_to_owners(ctx, split, item, count, sizeof *item, &received);
  p7_free(ctx, item);
  p7_pile_push(ctx, pile, mine, received);
}

void p7_pile_move(p7_context *ctx, p7_pile *pile, const int64_t *split) {
  p7_pile moved = {0};
  for (;;) {
    p7_batch batch = p7_pile_pop(ctx, pile);
    for (; stays(ctx, &batch, split); batch = p7_pile_pop(ctx, pile))
      p7_pile_push(ctx, &moved, batch.item, batch.count);
    if (p7_all_sum(ctx, batch.count) == 0)
      break;
    p7_pile_send(ctx, &moved, split, batch.item, batch.count);
  }
  *pile = moved;
}

static int compare_cells(const void *left, const void *right) {
  const p7_keyed *a = left;
  const p7_keyed *b = right;
  if (a->key != b->key)
    return a->key < b->key ? -1 : 1;
  int64_t a_bits = p7_answer_element(&a->value, 0); /* a total order, NaN included */
  int64_t b_bits = p7_answer_element(&b->value, 0);
  return (a_bits > b_bits) - (a_bits < b_bits);
}

static void sort_row(p7_keyed *cell, int64_t count) {
  for (int64_t k = 1; k < count; k++) {
    if (cell[k - 1].key < cell[k].key)
      continue;
    if (count > LONGEST_INSERTION) {
      qsort(cell, (size_t)count, sizeof *cell, compare_cells);
      return;
    }
    const p7_keyed moved = cell[k];
    int64_t at = k;
    for (; at > 0 && compare_cells(&cell[at - 1], &moved) > 0; at--)
      cell[at] = cell[at - 1];
    cell[at] = moved;
  }
}

p7_rows p7_pile_sort(p7_context *ctx, p7_pile *pile, const int64_t *split) {
  if (!p7_ok(ctx))
    return (p7_rows){0};
  p7_rows rows = {.first = split[ctx->rank], .count = split[ctx->rank + 1] - split[ctx->rank]};
  rows.start = P7_SCRATCH_HOST(ctx, rows.count + 1, int64_t);
  rows.cell = P7_SCRATCH_HOST(ctx, pile->count, p7_keyed);
  if (!p7_ok(ctx))
    return (p7_rows){0};
  memset(rows.start, 0, (size_t)(rows.count + 1) * sizeof *rows.start);
  for (const p7_batch *batch = pile->top; batch; batch = batch->next)
    for (int64_t k = 0; k < batch->count; k++)
      rows.start[batch->item[k].row - rows.first]++;
  for (int64_t i = 0; i < rows.count; i++)
    rows.start[i + 1] += rows.start[i];
  /* Filling from the back keeps the order of arrival, which often is sorted already. */
  while (p7_poll(ctx) && pile->top) {
    const p7_batch batch = p7_pile_pop(ctx, pile);
    for (int64_t k = batch.count - 1; k >= 0; k--) {
      const p7_triplet *t = &batch.item[k];
      rows.cell[--rows.start[t->row - rows.first]] = (p7_keyed){t->key, t->value};
    }
    p7_free(ctx, batch.item);
  }
  for (int64_t first = 0; p7_poll(ctx) && first < rows.count; first += P7_BATCH_SIZE) {
#pragma omp parallel for num_threads(ctx->threads) if (rows.count > P7_BATCH_SIZE)
    for (int64_t i = first; i < P7_MIN(first + P7_BATCH_SIZE, rows.count); i++)
      sort_row(rows.cell + rows.start[i], rows.start[i + 1] - rows.start[i]);
  }
  return rows;
}
