/* Transposes and products of block matrices. The scalar routines make the pattern of nodes. Where
 * blocks change places, the pattern carries their global numbers as its values, and the blocks are
 * then fetched by number. */
#include "solver/backend/block_product.h"
#include "solver/backend/backend.h"
#include "solver/linalg/block_matrix.h"
#include "solver/linalg/block_product_kernels.h"
#include "solver/linalg/product.h"

/* b's pattern with the numbers as values, in scratch. */
static p7_matrix number_blocks(p7_context *ctx, const p7_block_matrix *b, p7_range *numbers) {
  *numbers = p7_range_create(ctx, p7_local_count(ctx, b->local.positions, "blocks"));
  p7_matrix numbered = b->nodes;
  numbered.local.rest.value.exact = P7_SCRATCH(ctx, numbers->count, double);
  P7_LAUNCH(ctx, p7_block_ids, numbers->count, numbered.local.rest.value.exact, numbers->first);
  return numbered;
}

/* Gives `copy` the positions of its blocks, and those that other ranks have, in scratch. */
static void fetch_foreign(p7_context *ctx, p7_range numbers, int64_t count,
                          p7_blocks_copy_args *copy) {
  const p7_block_shape *shape = &copy->from.shape;
  const int64_t area = p7_block_area(shape);
  const p7_global_rows wanted = {.entries = count, .column = P7_SCRATCH(ctx, count, int64_t)};
  P7_LAUNCH(ctx, p7_block_ids_read, count, wanted.column, copy->id);
  p7_numbering numbering = {.owned = numbers};
  copy->position = p7_numbering_adopt(ctx, &numbering, &wanted).column;
  p7_halo halo;
  p7_halo_create(ctx, &halo, numbers, numbering.id, numbering.count);
  double *sent = P7_SCRATCH(ctx, halo.sends * area, double);
  double *foreign = P7_SCRATCH(ctx, halo.ghosts * area, double);
  P7_LAUNCH(ctx, p7_blocks_copy, (int64_t)halo.sends * shape->width, .from = copy->from,
            .position = halo.send_row, .to = sent);
  p7_halo_move(ctx, &halo, P7_TO_GHOSTS, sent, foreign, (size_t)area * sizeof *sent);
  p7_halo_destroy(ctx, &halo);
  copy->foreign = foreign;
}

/* Sets the values of `to` from the blocks of `from` that have these numbers. */
static void fetch_blocks(p7_context *ctx, const p7_blocks *from, p7_range numbers, const double *id,
                         bool transposes, const p7_blocks *to) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_blocks_copy_args copy = {
      .from = *from, .id = id, .transposes = transposes, .to = to->value.exact};
  if (ctx->ranks > 1)
    fetch_foreign(ctx, numbers, to->positions, &copy);
  p7_launch(ctx, &p7_blocks_copy_kernel, to->positions * to->shape.width, &copy);
  p7_scratch_rewind(ctx, mark);
}

p7_block_matrix p7_block_matrix_transpose(p7_context *ctx, const p7_block_matrix *b) {
  p7_range numbers;
  const p7_matrix numbered = number_blocks(ctx, b, &numbers);
  p7_matrix pattern = {0};
  p7_matrix_transpose(ctx, &numbered, &pattern);
  p7_free(ctx, numbered.local.rest.value.exact);
  const double *id = pattern.local.rest.value.exact;
  pattern.local.rest.value.exact = NULL;
  const p7_block_matrix t =
      p7_block_matrix_create(ctx, &pattern, b->local.shape.width, b->local.shape.height);
  fetch_blocks(ctx, &b->local, numbers, id, true, &t.local);
  p7_free(ctx, id);
  return t;
}

/* Gives m the column numbers of `product`, in scratch. `id` has those of its foreign columns. */
static void translate(p7_context *ctx, p7_blocks *m, const int64_t *id, const p7_matrix *product) {
  int32_t *column = P7_SCRATCH(ctx, m->positions, int32_t);
  P7_LAUNCH(ctx, p7_columns_translate, m->positions, column, m->column, id, product->halo.ghost_id,
            product->columns.count, product->halo.ghosts);
  m->column = column;
}

/* Completes the right factor with the rows that `halo` names as ghosts, in scratch. */
static void fetch_ghost_rows(p7_context *ctx, const p7_block_matrix *right, const p7_halo *halo,
                             const p7_matrix *product, p7_block_product_args *args) {
  const p7_block_shape *shape = &right->local.shape;
  p7_range numbers;
  const p7_matrix numbered = number_blocks(ctx, right, &numbers);
  p7_numbering numbering = p7_numbering_create(ctx, &numbered);
  const p7_csr rows = p7_matrix_fetch_rows(ctx, &numbered, halo, &numbering);
  args->right_ghosts =
      (p7_blocks){.shape = p7_block_shape_of(rows.rows, shape->height, shape->width),
                  .positions = rows.entries,
                  .start = rows.start,
                  .column = rows.column,
                  .value.exact = P7_SCRATCH(ctx, rows.entries * p7_block_area(shape), double)};
  fetch_blocks(ctx, &right->local, numbers, rows.value.exact, false, &args->right_ghosts);
  translate(ctx, &args->right, numbering.id, product);
  translate(ctx, &args->right_ghosts, numbering.id, product);
}

p7_block_matrix p7_block_matrix_multiply(p7_context *ctx, const p7_block_matrix *left,
                                         const p7_block_matrix *right) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_matrix pattern = {0};
  p7_matrix_multiply(ctx, P7_SPGEMM_OWN, &left->nodes, &right->nodes, &pattern);
  const p7_block_matrix product =
      p7_block_matrix_create(ctx, &pattern, left->local.shape.height, right->local.shape.width);
  p7_block_product_args args = {.left = left->local, .right = right->local, .out = product.local};
  if (ctx->ranks > 1)
    fetch_ghost_rows(ctx, right, &left->nodes.halo, &product.nodes, &args);
  p7_local_count(ctx, args.right.positions + args.right_ghosts.positions, "blocks");
  p7_launch(ctx, &p7_block_product_kernel, args.out.shape.rows, &args);
  p7_scratch_rewind(ctx, mark);
  return product;
}
