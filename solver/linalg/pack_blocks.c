/* Stores a matrix in dense blocks, with one column index for each. Choi, Singh and Vuduc,
 * "Model-driven autotuning of sparse matrix-vector multiply on GPUs", PPoPP 2010. */
#include "solver/linalg/pack_blocks.h"

#include "solver/backend/backend.h"
#include "solver/linalg/pack_blocks_kernels.h"

/* Against entries with an index each, in single precision. Blocks read x less often, and a set-up
 * by node needs no copy of them. */
static const double MOST_BYTES = 1.3;
/* Slices give each node one thread. They need enough nodes to fill a GPU, and few holes. */
static const double FEWEST_SLICED_NODES = 3e4, MOST_PADDING = 1.25;
enum { SLICE_BITS = 5 };
_Static_assert(1 << SLICE_BITS == P7_SLICE, "a slice of blocks has as many rows as one of SELL");

/* Eight threads read a whole memory sector of column indices. */
enum { FILL_LANE_BITS = 3 };

enum { BLOCKS, REST_ROWS, POSITIONS, COUNTS };

static int64_t count_slices(const p7_block_shape *shape) {
  return p7_divide_up(shape->rows, 1 << shape->slice_bits);
}

static void measure(p7_context *ctx, const p7_pack_blocks_args *args, double count[COUNTS]) {
  p7_launch(ctx, &p7_blocks_measure_kernel, count_slices(&args->m.block), args);
  p7_sums_take(ctx, count, COUNTS);
}

/* Makes the starts and the column indices, unless the blocks would be mostly empty. */
static bool find_blocks(p7_context *ctx, const p7_csr *csr, p7_sparse *packed) {
  p7_pack_blocks_args args = {*csr, *packed, P7_SCRATCH(ctx, csr->entries, int32_t),
                              P7_SCRATCH(ctx, packed->block.rows, int32_t)};
  p7_block_shape *shape = &args.m.block;
  args.m.rest_bits = p7_alloc_zeros(ctx, P7_USE_SCRATCH, 1, p7_rest_bits_size(packed));
  args.m.slice_start = P7_SCRATCH(ctx, (int64_t)shape->rows + 1, int64_t);
  p7_launch(ctx, &p7_blocks_list_kernel, shape->rows, &args);
  double count[COUNTS];
  measure(ctx, &args, count);
  const double blocks = count[BLOCKS];
  if (blocks == 0 || blocks * (p7_block_area(shape) + 1) > MOST_BYTES * 2 * (double)csr->entries)
    return false;
  if (count[REST_ROWS] == 0)
    args.m.rest_bits = NULL;
  if (count[POSITIONS] > MOST_PADDING * blocks) {
    shape->slice_bits = 0;
    measure(ctx, &args, count);
  }
  p7_prefix_sums(ctx, args.m.slice_start, count_slices(shape));
  args.m.stored = (int64_t)count[POSITIONS] * p7_block_area(shape);
  args.m.column = P7_SCRATCH(ctx, (int64_t)count[POSITIONS], int32_t);
  p7_launch(ctx, &p7_blocks_index_kernel, count_slices(shape) << shape->slice_bits, &args);
  p7_free(ctx, args.length);
  p7_free(ctx, args.list);
  *packed = args.m;
  return true;
}

void p7_blocks_fill(p7_context *ctx, p7_blocks to, const p7_sparse *from,
                    const int32_t *ghost_place) {
  const int lane_bits = ctx->gpu_layout && from->form == P7_FORM_CSR ? FILL_LANE_BITS : 0;
  p7_fill_bytes(ctx, to.value.exact, 0,
                (size_t)(to.positions * p7_block_area(&to.shape)) * sizeof(double));
  P7_LAUNCH(ctx, p7_blocks_fill, (int64_t)from->rows << lane_bits, *from, to, ghost_place,
            lane_bits);
}

void p7_matrix_pack_blocks(p7_context *ctx, p7_matrix *m, int height, int width) {
  const p7_csr *csr = &m->local.rest;
  if (!p7_ok(ctx) || m->local.form != P7_FORM_CSR || csr->entries == 0 || !csr->value.exact ||
      height * width == 1)
    return;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_sparse packed = {.form = P7_FORM_BLOCKS,
                      .rows = csr->rows,
                      .columns = m->columns.count,
                      .block = p7_block_shape_over(m, height, width)};
  if (ctx->gpu_layout && height == width &&
      ctx->rows_scale * packed.block.rows >= FEWEST_SLICED_NODES)
    packed.block.slice_bits = SLICE_BITS;
  if (find_blocks(ctx, csr, &packed)) {
    packed.value.exact = P7_SCRATCH(ctx, packed.stored, double);
    p7_blocks_fill(ctx, p7_sparse_blocks(&packed), &m->local, NULL);
    p7_matrix_take_packed(ctx, m, &packed);
  }
  p7_scratch_rewind(ctx, mark);
}
