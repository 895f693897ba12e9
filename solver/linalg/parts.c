/* Connected components by a concurrent union-find on each rank (Jaiganesh and Burtscher, HPDC
 * 2018). The trees that touch other ranks then form a small graph, which every rank gathers and
 * finishes on its host, so the number of messages does not depend on how the parts wind. */
#include "solver/linalg/parts.h"

#include "solver/linalg/parts_kernels.h"
#include "solver/linalg/vector.h"

#include <stdlib.h>

/* Two trees of one part, by the global rows of their roots. */
typedef struct {
  int64_t root[2];
} link;

/* Host scratch. */
typedef struct {
  int64_t count;
  int64_t *root, *part; /* ascending; the number of each one's part */
  int32_t parts;
} shared_trees;

static int compare_roots(const void *a, const void *b) {
  const int64_t one = *(const int64_t *)a, other = *(const int64_t *)b;
  return (one > other) - (one < other);
}

static int compare_links(const void *a, const void *b) {
  const int first = compare_roots(a, b);
  return first ? first : compare_roots(((const link *)a)->root + 1, ((const link *)b)->root + 1);
}

static int64_t sort_distinct(void *items, int64_t count, size_t size,
                             int (*compare)(const void *, const void *)) {
  char *bytes = items;
  qsort(items, (size_t)count, size, compare);
  size_t kept = 0;
  for (size_t k = 0; k < (size_t)count; k++)
    if (kept == 0 || compare(bytes + k * size, bytes + (kept - 1) * size))
      memmove(bytes + kept++ * size, bytes + k * size, size);
  return (int64_t)kept;
}

static int64_t flatten(p7_context *ctx, const p7_matrix *m, const p7_forest_args *forest) {
  p7_launch(ctx, &p7_forest_flatten_kernel, (int64_t)m->rows.count + m->halo.ghosts, forest);
  return (int64_t)p7_sum_take(ctx);
}

/* Leaves the root of each row and ghost in `parent`, and returns the number of the rows' trees. In
 * most orderings every row but the first has an earlier neighbour, which settles it in one pass. */
static int64_t grow_forest(p7_context *ctx, const p7_matrix *m, const p7_forest_args *forest) {
  const int32_t rows = m->rows.count;
  p7_launch(ctx, &p7_forest_plant_kernel, m->halo.ghosts, forest);
  p7_launch(ctx, &p7_forest_start_kernel, rows, forest);
  if (p7_sum_take(ctx) <= 1) {
    p7_fill_bytes(ctx, forest->parent, 0, (size_t)rows * sizeof *forest->parent);
    return flatten(ctx, m, forest);
  }
  if (m->local.form == P7_FORM_BLOCKS) { /* often only the first node's unknowns are roots */
    P7_LAUNCH(ctx, p7_forest_join, rows, forest->m, forest->threshold, forest->parent, true);
    if (flatten(ctx, m, forest) == 1)
      return 1;
  }
  p7_launch(ctx, &p7_forest_join_kernel, rows, forest);
  return flatten(ctx, m, forest);
}

/* For each ghost in one of this rank's trees, links that tree to the one that its owner has it in.
 * Returns the number of distinct links. */
static int64_t list_links(p7_context *ctx, const p7_matrix *m, const int64_t *root, link *links) {
  const p7_halo *halo = &m->halo;
  const size_t bytes = (size_t)halo->ghosts * sizeof *root;
  int64_t *sent = P7_SCRATCH(ctx, halo->sends, int64_t);
  int64_t *received = P7_SCRATCH(ctx, halo->ghosts, int64_t);
  int64_t *here = P7_SCRATCH_HOST(ctx, halo->ghosts, int64_t);
  int64_t *there = P7_SCRATCH_HOST(ctx, halo->ghosts, int64_t);
  int64_t *first_row = P7_SCRATCH_HOST(ctx, ctx->ranks, int64_t);
  p7_vector_gather(ctx, halo->sends, sizeof *root, sent, root, halo->send_row);
  p7_halo_move(ctx, halo, P7_TO_GHOSTS, sent, received, sizeof *root);
  p7_download(ctx, there, received, bytes);
  if (!p7_agree(ctx))
    return 0;
  p7_download(ctx, here, root + m->rows.count, bytes);
  MPI_Allgather(&m->rows.first, 1, MPI_INT64_T, first_row, 1, MPI_INT64_T, ctx->comm);
  int64_t count = 0;
  for (int peer = 0; peer < halo->from.count; peer++)
    for (int64_t g = halo->from.start[peer]; g < halo->from.start[peer + 1]; g++) {
      const link next = {{m->rows.first + here[g], first_row[halo->from.rank[peer]] + there[g]}};
      if (here[g] < m->rows.count && (count == 0 || compare_links(&next, &links[count - 1])))
        links[count++] = next;
    }
  return sort_distinct(links, count, sizeof *links, compare_links);
}

/* The two roots of every rank's links, or NULL after a failure. */
static int64_t *gather_links(p7_context *ctx, const p7_matrix *m, const int64_t *root,
                             int64_t *ends) {
  link *links = P7_SCRATCH_HOST(ctx, m->halo.ghosts, link);
  const int64_t own = 2 * list_links(ctx, m, root, links);
  *ends = p7_local_count(ctx, p7_all_sum(ctx, own), "links between the parts of the matrix");
  int *count = P7_SCRATCH_HOST(ctx, ctx->ranks, int);
  int *first = P7_SCRATCH_HOST(ctx, ctx->ranks, int);
  int64_t *all = P7_SCRATCH_HOST(ctx, *ends, int64_t);
  if (!p7_agree(ctx))
    return NULL;
  MPI_Allgather(&(int){(int)own}, 1, MPI_INT, count, 1, MPI_INT, ctx->comm);
  for (int rank = 0; rank < ctx->ranks; rank++)
    first[rank] = rank ? first[rank - 1] + count[rank - 1] : 0;
  MPI_Allgatherv(links, (int)own, MPI_INT64_T, all, count, first, MPI_INT64_T, ctx->comm);
  return all;
}

static shared_trees join_ranks(p7_context *ctx, const p7_matrix *m, const int64_t *root) {
  int64_t ends = 0;
  const int64_t *end = gather_links(ctx, m, root, &ends);
  shared_trees trees = {.root = P7_SCRATCH_HOST(ctx, ends, int64_t),
                        .part = P7_SCRATCH_HOST(ctx, ends, int64_t)};
  if (!end || !trees.root || !trees.part)
    return trees;
  memcpy(trees.root, end, (size_t)ends * sizeof *end);
  trees.count = sort_distinct(trees.root, ends, sizeof *end, compare_roots);
  int64_t *parent = trees.part;
  for (int64_t k = 0; k < trees.count; k++)
    parent[k] = k;
  for (int64_t k = 0; k < ends; k += 2)
    p7_forest_unite(parent, p7_lower_bound(trees.root, trees.count, end[k]),
                    p7_lower_bound(trees.root, trees.count, end[k + 1]));
  for (int64_t k = 0; k < trees.count; k++) /* a parent comes first, and has its number by now */
    trees.part[k] = parent[k] == k ? trees.parts++ : trees.part[parent[k]];
  return trees;
}

static int64_t *upload_list(p7_context *ctx, const int64_t *list, int64_t count) {
  int64_t *copy = P7_SCRATCH(ctx, count, int64_t);
  p7_upload(ctx, copy, list, (size_t)count * sizeof *list);
  return copy;
}

static void sort_rows(p7_context *ctx, p7_parts *parts, const p7_matrix *m, const int64_t *root,
                      const shared_trees *trees) {
  const int32_t rows = m->rows.count;
  parts->row = P7_NEW(ctx, P7_USE_MATRIX, rows, int32_t);
  parts->part = P7_NEW(ctx, P7_USE_MATRIX, rows, int32_t);
  parts->partial = P7_NEW(ctx, P7_USE_MATRIX, rows / (P7_PARTS_CHUNK - 1) + P7_PARTS_CHUNK, double);
  parts->shared_sums = P7_NEW_HOST(ctx, P7_USE_HALO, parts->shared, double);
  const p7_parts_number_args args = {.root = root,
                                     .shared_root = upload_list(ctx, trees->root, trees->count),
                                     .shared_part = upload_list(ctx, trees->part, trees->count),
                                     .shared_roots = trees->count,
                                     .first_row = m->rows.first,
                                     .shared = parts->shared,
                                     .own_before = P7_SCRATCH(ctx, rows + INT64_C(1), int64_t),
                                     .row = parts->row,
                                     .part = parts->part};
  p7_launch(ctx, &p7_parts_mark_kernel, rows, &args);
  parts->count = p7_local_count(ctx, parts->shared + p7_scan(ctx, args.own_before, rows), "parts");
  p7_launch(ctx, &p7_parts_number_kernel, rows, &args);
  p7_free(ctx, args.own_before);
  p7_sort_pairs(ctx, parts->part, parts->row, rows, P7_MAX(parts->count, 1));
}

p7_parts p7_parts_whole(int64_t rows) {
  return (p7_parts){.total = 1, .shared = 1, .count = 1, .rows = rows};
}

p7_parts p7_parts_find(p7_context *ctx, const p7_matrix *m, double threshold) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_forest_args forest = {m->local, threshold,
                                 P7_SCRATCH(ctx, (int64_t)m->rows.count + m->halo.ghosts, int64_t),
                                 false};
  const int64_t all_trees = p7_all_sum(ctx, grow_forest(ctx, m, &forest));
  const shared_trees trees = join_ranks(ctx, m, forest.parent);
  p7_parts parts = p7_parts_whole(m->rows.count);
  if (all_trees - trees.count + trees.parts > 1) {
    parts.total = all_trees - trees.count + trees.parts;
    parts.shared = trees.parts;
    sort_rows(ctx, &parts, m, forest.parent, &trees);
  }
  p7_scratch_rewind(ctx, mark);
  p7_agree(ctx);
  return parts;
}

void p7_parts_destroy(p7_context *ctx, p7_parts *parts) {
  p7_free(ctx, parts->row);
  p7_free(ctx, parts->part);
  p7_free(ctx, parts->partial);
  p7_free(ctx, parts->shared_sums);
  *parts = (p7_parts){0};
}

void p7_parts_sum(p7_context *ctx, const p7_parts *parts, const double *u, const double *v,
                  double *sums) {
  if (ctx->agreed)
    return;
  if (parts->total == 1) {
    P7_LAUNCH(ctx, p7_parts_add_all, parts->rows, .u = u, .v = v);
    if (ctx->ranks == 1 && p7_ok(ctx)) { /* spares the host two waits */
      P7_LAUNCH(ctx, p7_parts_take, 1, sums, p7_sums(ctx));
      return;
    }
    double sum = p7_sum_take(ctx);
    p7_all_sum_fused(ctx, &sum, 1);
    p7_upload(ctx, sums, &sum, sizeof sum);
    return;
  }
  p7_fill_bytes(ctx, sums, 0, (size_t)parts->count * sizeof *sums);
  p7_parts_add_args level = {parts->row, parts->part, parts->rows, 1, u, v, parts->partial, sums};
  while (level.items > 0) {
    const int64_t chunks = p7_divide_up(level.items, P7_PARTS_CHUNK);
    p7_launch(ctx, &p7_parts_add_kernel, chunks, &level);
    level = (p7_parts_add_args){.part = parts->part,
                                .items = level.items > 1 ? chunks : 0,
                                .stride = level.stride * P7_PARTS_CHUNK,
                                .v = level.partial,
                                .partial = level.partial + chunks,
                                .sums = sums};
  }
  if (parts->shared == 0)
    return;
  const size_t bytes = (size_t)parts->shared * sizeof *sums;
  p7_download(ctx, parts->shared_sums, sums, bytes);
  p7_all_reduce(ctx, parts->shared_sums, parts->shared, MPI_DOUBLE, MPI_SUM);
  p7_upload(ctx, sums, parts->shared_sums, bytes);
}

void p7_parts_spread(p7_context *ctx, const p7_parts *parts, double *v, double keep, double factor,
                     const double *u, const double *above, const double *below) {
  P7_LAUNCH(ctx, p7_parts_update, parts->rows, parts->row, parts->part, v, keep, factor, u, above,
            below);
}

int64_t p7_parts_count(p7_context *ctx, const p7_parts *parts, const double *by_part) {
  const int32_t first = ctx->rank == 0 ? 0 : parts->shared;
  P7_LAUNCH(ctx, p7_parts_nonzero, parts->count - first, .by_part = by_part, .first = first);
  return p7_all_sum(ctx, (int64_t)p7_sum_take(ctx));
}
