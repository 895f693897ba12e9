/* Recognises the block size from a sample of nodes. The pattern alone would mislead: files leave
 * out the zeros of a block, and a scalar matrix can have dense blocks, from discontinuous elements
 * or a thin grid. So the rows of a node must reach the same nodes, couple different unknowns, and
 * have the translations as null vectors, which is what coarsening by node relies on. */
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/block_size_kernels.h"
#include "solver/backend/backend.h"

/* Nodes on all ranks together. Quadratic hexahedra have 375 entries in a row. */
enum { SAMPLES = 128, LONGEST_ROW = 512 };
/* Of the diagonal. Unknowns that mix less are separate scalar problems, and coarsen well as such.
 */
static const double LEAST_MIXING = 0.05;
/* Of the diagonal: room for the mass term of a time step, and for values with few digits. */
static const double MOST_IMBALANCE = 0.02;
/* Neighbouring rows of a scalar grid share two thirds. */
static const double LEAST_OVERLAP = 0.8;
/* The others may lie next to a support, where translations have energy. */
static const double LEAST_SHARE = 0.3;

int p7_block_size_recognise(p7_context *ctx, const p7_matrix *a) {
  const p7_range rows = a->rows;
  const int64_t samples = p7_divide_up(SAMPLES * (int64_t)rows.count, rows.total);
  P7_LAUNCH(ctx, p7_block_sample, samples * (P7_LARGEST_RECOGNISED - 1), a->local, a->halo.ghost_id,
            rows.first, rows.total, samples, LONGEST_ROW, LEAST_MIXING, MOST_IMBALANCE,
            LEAST_OVERLAP);
  double passed[P7_LARGEST_RECOGNISED + 1]; /* by size; in the place of size 0, all samples */
  p7_sums_take(ctx, passed, P7_COUNT_OF(passed));
  passed[0] = (double)samples;
  p7_all_reduce(ctx, passed, P7_COUNT_OF(passed), MPI_DOUBLE, MPI_SUM);
  for (int size = P7_LARGEST_RECOGNISED; size > 1; size--)
    if (passed[size] > LEAST_SHARE * passed[0])
      return size;
  return 1;
}
