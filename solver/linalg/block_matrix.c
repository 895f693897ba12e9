/* Between matrices of single entries and matrices of blocks. */
#include "solver/linalg/block_matrix.h"

#include "solver/backend/backend.h"
#include "solver/linalg/block_matrix_kernels.h"
#include "solver/linalg/pack_blocks.h"
#include "solver/linalg/product.h"

static p7_range whole_range(int32_t count) {
  return (p7_range){.total = count, .count = count};
}

p7_block_matrix p7_block_matrix_create(p7_context *ctx, p7_matrix *pattern, int height, int width) {
  p7_csr *csr = &pattern->local.rest;
  p7_free(ctx, csr->value.exact);
  csr->value.exact = NULL;
  const p7_block_matrix b = {
      .nodes = *pattern,
      .local = {.shape = p7_block_shape_of(csr->rows, height, width),
                .positions = csr->entries,
                .start = csr->start,
                .column = csr->column,
                .value.exact = P7_NEW(ctx, pattern->use, csr->entries * height * width, double)}};
  *pattern = (p7_matrix){0};
  return b;
}

static p7_csr pattern_of(const p7_blocks *blocks) {
  return (p7_csr){.rows = blocks->shape.rows,
                  .entries = blocks->positions,
                  .start = blocks->start,
                  .column = blocks->column};
}

void p7_block_matrix_replace(p7_context *ctx, p7_block_matrix *b, p7_blocks fewer) {
  p7_free(ctx, b->local.value.exact);
  p7_csr_free(ctx, &b->nodes.local.rest);
  b->local = fewer;
  b->nodes.local.rest = pattern_of(&fewer);
}

p7_matrix p7_block_matrix_graph(p7_context *ctx, const p7_block_matrix *b, double **value) {
  p7_matrix graph = b->nodes;
  *value = P7_SCRATCH(ctx, b->local.positions, double);
  (graph.local.form == P7_FORM_CSR ? &graph.local.rest.value : &graph.local.value)->exact = *value;
  return graph;
}

void p7_block_matrix_destroy(p7_context *ctx, p7_block_matrix *b) {
  if (!b->borrowed) {
    p7_free(ctx, b->local.value.exact);
    p7_matrix_destroy(ctx, &b->nodes);
  }
  *b = (p7_block_matrix){0};
}

static bool has_blocks(const p7_matrix *m, int height, int width) {
  return m->local.form == P7_FORM_BLOCKS && m->local.block.height == height &&
         m->local.block.width == width;
}

static p7_block_matrix borrow(const p7_matrix *m) {
  const p7_blocks local = p7_sparse_blocks(&m->local);
  p7_sparse pattern = {.rows = local.shape.rows, .columns = m->columns.count / local.shape.width};
  if (local.shape.slice_bits) {
    pattern.form = P7_FORM_SELL;
    pattern.stored = local.positions;
    pattern.slice_start = local.start;
    pattern.column = local.column;
  } else {
    pattern.rest = pattern_of(&local);
  }
  const p7_matrix nodes = {.local = pattern,
                           .rows = whole_range(pattern.rows),
                           .columns = whole_range(pattern.columns),
                           .nonzeros = local.positions,
                           .use = m->use};
  return (p7_block_matrix){nodes, local, true};
}

/* A 1 for each of the rows, in its node's column. */
static void list_nodes(p7_context *ctx, p7_range rows, int size, p7_matrix *member) {
  p7_csr csr = {.rows = rows.count, .entries = rows.count};
  csr.start = P7_SCRATCH(ctx, (int64_t)rows.count + 1, int64_t);
  csr.column = P7_SCRATCH(ctx, rows.count, int32_t);
  P7_LAUNCH(ctx, p7_nodes_of_rows, (int64_t)rows.count + 1, csr, size, (int)(rows.first % size));
  p7_matrix_assemble(ctx, member, P7_USE_TRANSFER, &csr,
                     p7_range_create(ctx, p7_count_nodes(rows, size)), NULL, 0);
}

/* m, or if it is stored in such blocks a scratch pattern with one entry for each of them. */
static p7_matrix thin_out(p7_context *ctx, const p7_matrix *m, int height, int width) {
  if (!has_blocks(m, height, width))
    return *m;
  p7_blocks_thin_args args = {m->local,
                              {.start = P7_SCRATCH(ctx, (int64_t)m->rows.count + 1, int64_t)}};
  p7_launch(ctx, &p7_blocks_thin_kernel, m->rows.count, &args);
  args.thin = p7_csr_from_counts(ctx, args.thin.start, m->rows.count, false);
  p7_launch(ctx, &p7_blocks_thin_kernel, m->rows.count, &args);
  p7_matrix thin = *m;
  thin.local = p7_sparse_from_csr(&args.thin, m->columns.count);
  return thin;
}

static void find_pattern(p7_context *ctx, const p7_matrix *m, int height, int width,
                         p7_matrix *pattern) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_matrix thin = thin_out(ctx, m, height, width);
  p7_matrix member = {0}, members = {0};
  list_nodes(ctx, m->rows, height, &member);
  p7_matrix_transpose(ctx, &member, &members);
  p7_matrix_destroy(ctx, &member);
  list_nodes(ctx, m->columns, width, &member);
  p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &members, &thin, &member, pattern, NULL);
  p7_matrix_destroy(ctx, &member);
  p7_matrix_destroy(ctx, &members);
  p7_scratch_rewind(ctx, mark);
}

/* Scratch: where m's ghost columns lie among b's. */
static int32_t *place_ghosts(p7_context *ctx, const p7_matrix *m, const p7_block_matrix *b) {
  const p7_block_shape *shape = &b->local.shape;
  const int32_t owned = m->columns.count;
  int64_t *id = P7_SCRATCH(ctx, (int64_t)owned + m->halo.ghosts, int64_t);
  P7_LAUNCH(ctx, p7_padded_ids, owned, id,
            b->nodes.columns.first * shape->width + shape->column_lead);
  p7_halo_extend(ctx, &m->halo, id, owned, sizeof *id);
  int32_t *place = P7_SCRATCH(ctx, m->halo.ghosts, int32_t);
  if (p7_ok(ctx))
    P7_LAUNCH(ctx, p7_ghost_places, m->halo.ghosts, place, id + owned, b->nodes.halo.ghost_id,
              b->nodes.columns.count, b->nodes.halo.ghosts, shape->width);
  p7_free(ctx, id);
  return place;
}

p7_block_matrix p7_block_matrix_of(p7_context *ctx, const p7_matrix *m, int height, int width) {
  if (ctx->ranks == 1 && has_blocks(m, height, width) && m->local.rest.rows == 0)
    return borrow(m);
  p7_matrix pattern = {0};
  find_pattern(ctx, m, height, width, &pattern);
  p7_block_matrix b = p7_block_matrix_create(ctx, &pattern, height, width);
  b.local.shape = p7_block_shape_over(m, height, width);
  int32_t *place = place_ghosts(ctx, m, &b);
  p7_blocks_fill(ctx, b.local, &m->local, place);
  p7_free(ctx, place);
  return b;
}

static p7_range scalar_columns(p7_context *ctx, const p7_block_matrix *b) {
  const p7_range nodes = b->nodes.columns;
  const int64_t width = b->local.shape.width;
  p7_local_count(ctx, ((int64_t)nodes.count + b->nodes.halo.ghosts) * width, "columns");
  return (p7_range){nodes.first * width, nodes.total * width, (int32_t)(nodes.count * width)};
}

static p7_sparse as_sparse(const p7_blocks *blocks, p7_range rows, p7_range columns) {
  p7_sparse m = {.form = P7_FORM_BLOCKS,
                 .rows = rows.count,
                 .columns = columns.count,
                 .value = blocks->value,
                 .stored = blocks->positions * p7_block_area(&blocks->shape),
                 .slice_start = blocks->start,
                 .column = blocks->column,
                 .block = blocks->shape};
  m.block.row_lead = (int)(rows.first % m.block.height);
  return m;
}

void p7_block_matrix_to_csr(p7_context *ctx, p7_block_matrix *b, p7_range rows, p7_use use,
                            p7_matrix *m) {
  const p7_range columns = scalar_columns(ctx, b);
  const p7_sparse all = as_sparse(&b->local, rows, columns);
  p7_csr csr = p7_sparse_to_csr(ctx, &all);
  const int64_t candidates = (int64_t)b->nodes.halo.ghosts * all.block.width;
  int64_t *id = P7_SCRATCH(ctx, candidates, int64_t);
  P7_LAUNCH(ctx, p7_unknown_ids, candidates, id, b->nodes.halo.ghost_id, all.block.width);
  p7_block_matrix_destroy(ctx, b);
  p7_matrix_assemble(ctx, m, use, &csr, columns, id, candidates);
  p7_free(ctx, id);
}

void p7_block_matrix_to_blocks(p7_context *ctx, p7_block_matrix *b, p7_range rows, p7_use use,
                               p7_matrix *m) {
  const p7_range columns = scalar_columns(ctx, b);
  *m = (p7_matrix){
      .local = as_sparse(&b->local, rows, columns), .rows = rows, .columns = columns, .use = use};
  m->nonzeros = m->local.stored;
  p7_keep(ctx, b->local.start, use);
  p7_keep(ctx, b->local.column, use);
  p7_keep(ctx, b->local.value.exact, use);
  *b = (p7_block_matrix){0};
}
