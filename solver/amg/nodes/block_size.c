/* Recognises the block size from a sample of nodes. The pattern alone would mislead: files leave
 * out the zeros of a block, and a scalar matrix can have dense blocks, from discontinuous elements
 * or a thin grid. So the rows of a node must reach the same nodes, couple different unknowns, and
 * have the translations as null vectors, which is what coarsening by node relies on. */
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/block_size_kernels.h"
#include "solver/backend/backend.h"

/* Up to the three displacements and three rotations of a shell. */
enum { LARGEST = 6 };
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
  double count[LARGEST + 1][2] = {{0}}; /* the samples, and those that pass */
  for (int size = 2; size <= LARGEST; size++) {
    const int64_t first_node = p7_divide_up(rows.first, size);
    const int64_t nodes = (rows.first + rows.count) / size - first_node;
    if (rows.total % size || nodes < 1)
      continue;
    const int64_t samples = p7_divide_up(SAMPLES * (int64_t)rows.count, rows.total);
    P7_LAUNCH(ctx, p7_block_sample, samples, a->local, a->halo.ghost_id, rows.first, first_node,
              nodes, size, LONGEST_ROW, LEAST_MIXING, MOST_IMBALANCE, LEAST_OVERLAP);
    count[size][0] = (double)samples;
    count[size][1] = p7_sum_take(ctx);
  }
  p7_all_reduce(ctx, count, 2 * (LARGEST + 1), MPI_DOUBLE, MPI_SUM);
  for (int size = LARGEST; size > 1; size--)
    if (count[size][1] > LEAST_SHARE * count[size][0])
      return size;
  return 1;
}
