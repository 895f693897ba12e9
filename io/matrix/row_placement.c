#include "io/matrix/row_placement.h"

#include "io/matrix/exchange.h"
#include "io/partition/owners.h"

#include <inttypes.h>

/* A row goes to the rank in whose share of the entries its middle lies. */
static void owners_by_entries(p7_context *ctx, const p7_pile *pile, int64_t first, int64_t rows,
                              int64_t *owner) {
  int64_t *length = owner;
  memset(length, 0, (size_t)rows * sizeof *length);
  if (ctx->ranks == 1)
    return;
  int64_t before = 0;
  for (const p7_batch *batch = pile->top; batch; batch = batch->next)
    for (const p7_triplet *t = batch->item; t < batch->item + batch->count; t++) {
      length[t->row - first] += t->key >= 0;
      before += t->key >= 0;
    }
  int64_t total = 0;
  p7_sums_before(ctx, &before, &total, 1);
  const double share = (double)P7_MAX(total, 1) / ctx->ranks;
  for (int64_t i = 0; i < rows; i++) {
    const double middle = (double)before + (double)length[i] / 2;
    before += length[i];
    owner[i] = P7_MIN((int64_t)(middle / share), ctx->ranks - 1);
  }
}

static int64_t fold(p7_context *ctx, const p7_matrix_source *source, const char *name, int64_t row,
                    int32_t rank) {
  if (rank < 0 || rank >= source->launched_ranks)
    p7_refuse_at(ctx, name, 0, "gives row %" PRId64 " to rank %d, but the ranks are 0 to %d",
                 row + 1, rank, source->launched_ranks - 1);
  return (int64_t)rank * ctx->ranks / source->launched_ranks;
}

/* The file has a rank for each row, or as in AMGX for each row of blocks. */
static void owners_from_file(p7_context *ctx, const p7_matrix_source *source,
                             const p7_matrix_contents *contents, int64_t rows, int64_t *owner) {
  const char *path = source->partition_path;
  const int64_t first = contents->split[ctx->rank];
  const int64_t bytes = sizeof(int32_t);
  p7_reader input;
  p7_reader_open(ctx, &input, path);
  const int64_t size = p7_reader_size(ctx, &input);
  const int64_t block = size == contents->rows * bytes ? 1 : P7_MAX(contents->block, 1);
  if (size != contents->rows / block * bytes)
    p7_refuse_at(ctx, path, 0,
                 "has %" PRId64 " bytes, but a partition vector is one 4-byte integer for each of "
                 "the %" PRId64 " rows%s",
                 size, contents->rows / block, block > 1 ? " of blocks" : "");
  p7_span text = p7_reader_view(ctx, &input, 0, 0);
  for (int64_t i = 0; p7_ok(ctx) && i < rows; i++) {
    const int64_t row = first + i;
    if (p7_span_empty(text))
      text = p7_reader_view(ctx, &input, row / block * bytes, P7_READER_CHUNK);
    int32_t rank = -1;
    memcpy(&rank, text.begin, (size_t)P7_MIN(text.end - text.begin, bytes));
    owner[i] = fold(ctx, source, path, row, rank);
    text.begin += (row + 1) % block == 0 ? bytes : 0;
  }
  p7_reader_close(ctx, &input);
}

static void owners_of_blocks(p7_context *ctx, const p7_matrix_source *source,
                             const p7_matrix_contents *contents, int64_t rows, int64_t *owner) {
  const int64_t block = P7_MAX(contents->block, 1);
  const int64_t nodes = contents->rows / block;
  if (source->partition && source->partition_size != nodes)
    p7_refuse_at(ctx, source->path, 0,
                 "has %" PRId64 " rows of blocks, but the partition vector has %" PRId64, nodes,
                 source->partition_size);
  for (int64_t i = 0; p7_ok(ctx) && i < rows; i++) {
    const int64_t node = (contents->split[ctx->rank] + i) / block;
    owner[i] = source->partition
                   ? fold(ctx, source, "the partition vector", node, source->partition[node])
                   : ((node + 1) * ctx->ranks - 1) / nodes;
  }
}

/* Replaces each row's owner by its number in the solver: a rank's rows keep the file's order. */
static int64_t *number_rows(p7_context *ctx, int64_t *owner, int64_t rows) {
  int64_t *next = P7_SCRATCH_HOST(ctx, ctx->ranks, int64_t);
  int64_t *split = P7_SCRATCH_HOST(ctx, ctx->ranks + 1, int64_t);
  if (!p7_agree(ctx))
    return NULL;
  memset(next, 0, (size_t)ctx->ranks * sizeof *next);
  for (int64_t i = 0; i < rows; i++)
    next[owner[i]]++;
  split[0] = 0;
  p7_sums_before(ctx, next, split + 1, ctx->ranks);
  for (int rank = 0; rank < ctx->ranks; rank++) {
    next[rank] += split[rank];
    split[rank + 1] += split[rank];
  }
  for (int64_t i = 0; i < rows; i++)
    owner[i] = next[owner[i]]++;
  return split;
}

static void renumber(p7_context *ctx, p7_pile *pile, int64_t first, int64_t rows,
                     const int64_t *solver_row) {
  for (const p7_batch *batch = pile->top; p7_ok(ctx) && batch; batch = batch->next)
    for (p7_triplet *t = batch->item; t < batch->item + batch->count; t++)
      t->row = solver_row[t->row - first];
  p7_triplet *item = P7_SCRATCH_HOST(ctx, rows, p7_triplet);
  for (int64_t i = 0; item && i < rows; i++)
    item[i] = (p7_triplet){solver_row[i], p7_key(P7_COLUMN_FILE_ROW, false), (double)(first + i)};
  p7_pile_push(ctx, pile, item, rows);
}

p7_row_placement p7_rows_place(p7_context *ctx, p7_matrix_contents *contents,
                               const p7_matrix_source *source) {
  p7_row_placement placement = {0};
  if (!p7_ok(ctx))
    return placement;
  const int64_t first = contents->split[ctx->rank];
  const int64_t rows = contents->split[ctx->rank + 1] - first;
  int64_t *owner = P7_SCRATCH_HOST(ctx, rows, int64_t);
  if (!owner)
    return placement;
  if (!source->partition_path && !source->whole_blocks)
    placement.partition = p7_owners_by_graph(ctx, contents, &source->graph, owner);
  if (source->partition_path)
    owners_from_file(ctx, source, contents, rows, owner);
  else if (source->whole_blocks)
    owners_of_blocks(ctx, source, contents, rows, owner);
  else if (!placement.partition.by_graph)
    owners_by_entries(ctx, &contents->pile, first, rows, owner);
  placement.split = number_rows(ctx, owner, rows);
  if (source->partition_path || source->partition || placement.partition.by_graph) {
    placement.solver_row = owner;
    renumber(ctx, &contents->pile, first, rows, owner);
  } else {
    p7_free(ctx, owner);
    const int64_t granule = source->granule ? source->granule : P7_MAX(contents->block, 1);
    for (int rank = 1; placement.split && rank < ctx->ranks; rank++)
      placement.split[rank] -= placement.split[rank] % granule;
  }
  p7_pile_move(ctx, &contents->pile, placement.split);
  return placement;
}
