/* poisson7's default problem, solved by the system's hypre on the CPU.
 *
 *   mpicc -O2 -I/usr/include/hypre hypre.c -lHYPRE -lm -o hypre
 *   mpirun -np 2 ./hypre boomeramg|pfmg N S ROUNDS
 *
 * The grid is N x N x N, with the coefficient of `--coeff lognormal:S`; S = 0 is the plain problem.
 * Rank 0 prints one JSON object with the keys of poisson7's report. As there, making the matrix is
 * not timed. */
#include "hypre_driver.h"
#include <HYPRE_struct_ls.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SIDES = 6, SEED = 1 };

typedef struct {
  int n, parts[3];
  HYPRE_Int low[3], high[3]; /* this rank's box, both ends included */
  int64_t rows;
  double deviation;
} problem;

static uint64_t splitmix(uint64_t x) {
  x += 0x9e3779b97f4a7c15ULL;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

static double uniform(uint64_t cell, uint64_t purpose) {
  const uint64_t bits = splitmix(splitmix(splitmix(SEED) + purpose) ^ splitmix(cell));
  return ((double)(splitmix(bits) >> 12) + 0.5) / 0x1p52;
}

/* The draws of mesh/coefficient_kernels.h, restated so that this file builds alone. A test holds
 * the two to the same solution. */
static double coefficient(const problem *p, const HYPRE_Int at[3]) {
  if (p->deviation == 0)
    return 1;
  const uint64_t cell = at[0] + (uint64_t)p->n * (at[1] + (uint64_t)p->n * at[2]);
  return exp(p->deviation * sqrt(-2 * log(uniform(cell, 1))) * cos(2 * M_PI * uniform(cell, 2)));
}

static int64_t cut(const problem *p, int axis, int64_t part) {
  return p->n * part / p->parts[axis];
}

static void split_grid(problem *p) {
  int ranks = 0, rank = 0, falling[3] = {0, 0, 0};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Dims_create(ranks, 3, falling);
  p->rows = 1;
  for (int d = 0; d < 3; d++) {
    p->parts[d] = falling[2 - d];
    p->low[d] = (HYPRE_Int)cut(p, d, rank % p->parts[d]);
    p->high[d] = (HYPRE_Int)cut(p, d, rank % p->parts[d] + 1) - 1;
    p->rows *= p->high[d] - p->low[d] + 1;
    rank /= p->parts[d];
  }
}

static void cell_of_row(const problem *p, int64_t row, HYPRE_Int at[3]) {
  for (int d = 0; d < 3; d++) {
    const int64_t size = p->high[d] - p->low[d] + 1;
    at[d] = p->low[d] + (HYPRE_Int)(row % size);
    row /= size;
  }
}

/* Rows are numbered box after box, x fastest within each. */
static HYPRE_BigInt global_row(const problem *p, const HYPRE_Int at[3]) {
  int64_t first[3], size[3];
  for (int d = 0; d < 3; d++) {
    const int64_t part = ((at[d] + 1LL) * p->parts[d] - 1) / p->n;
    first[d] = cut(p, d, part);
    size[d] = cut(p, d, part + 1) - first[d];
  }
  const int64_t before =
      (first[2] * p->n + first[1] * size[2]) * p->n + first[0] * size[1] * size[2];
  return (HYPRE_BigInt)(before + at[0] - first[0] +
                        size[0] * (at[1] - first[1] + size[1] * (at[2] - first[2])));
}

/* The diagonal, then the sides -x, -y, -z, +x, +y, +z; beyond a wall the column is -1. */
static void make_row(const problem *p, int64_t row, double *values, HYPRE_BigInt *columns) {
  HYPRE_Int at[3];
  cell_of_row(p, row, at);
  const double k = coefficient(p, at);
  values[0] = 0;
  columns[0] = global_row(p, at);
  for (int side = 0; side < SIDES; side++) {
    HYPRE_Int next[3] = {at[0], at[1], at[2]};
    next[side % 3] += side < 3 ? -1 : 1;
    const bool inside = next[side % 3] >= 0 && next[side % 3] < p->n;
    const double other = inside ? coefficient(p, next) : k;
    const double weight = 2 * k * other / (k + other);
    values[0] += weight;
    values[1 + side] = inside ? -weight : 0;
    columns[1 + side] = inside ? global_row(p, next) : -1;
  }
}

static HYPRE_IJMatrix make_ij_matrix(const problem *p, HYPRE_BigInt first, HYPRE_BigInt last) {
  HYPRE_IJMatrix matrix = NULL;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
  HYPRE_IJMatrixInitialize(matrix);
  for (int64_t row = 0; row < p->rows; row++) {
    double values[1 + SIDES];
    HYPRE_BigInt columns[1 + SIDES];
    HYPRE_Int count = 0;
    make_row(p, row, values, columns);
    for (int e = 0; e <= SIDES; e++)
      if (columns[e] >= 0) {
        values[count] = values[e];
        columns[count++] = columns[e];
      }
    HYPRE_IJMatrixSetValues(matrix, 1, &count, columns, columns, values);
  }
  HYPRE_IJMatrixAssemble(matrix);
  return matrix;
}

/* hypre's defaults with one aggressive level. `field` is left holding the solution. */
static outcome run_boomeramg(const problem *p, double *field) {
  const HYPRE_BigInt first = global_row(p, p->low), last = global_row(p, p->high);
  HYPRE_IJMatrix matrix = make_ij_matrix(p, first, last);
  HYPRE_IJVector b = NULL, x = NULL;
  HYPRE_Solver amg = make_boomeramg(1);
  void *object = NULL;
  HYPRE_IJMatrixGetObject(matrix, &object);
  const outcome result =
      run_pcg(amg, object, make_ij_vector(&b, first, last, 1), make_ij_vector(&x, first, last, 0));
  HYPRE_IJVectorGetValues(x, (HYPRE_Int)p->rows, NULL, field);
  HYPRE_BoomerAMGDestroy(amg);
  HYPRE_IJVectorDestroy(x);
  HYPRE_IJVectorDestroy(b);
  HYPRE_IJMatrixDestroy(matrix);
  return result;
}

/* Symmetric storage: the diagonal and the three lower sides. */
static HYPRE_StructMatrix make_struct_matrix(const problem *p, HYPRE_StructGrid grid) {
  HYPRE_Int offsets[4][3] = {{0, 0, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
  HYPRE_Int entries[4] = {0, 1, 2, 3};
  HYPRE_StructStencil stencil = NULL;
  HYPRE_StructMatrix matrix = NULL;
  HYPRE_StructStencilCreate(3, 4, &stencil);
  for (int e = 0; e < 4; e++)
    HYPRE_StructStencilSetElement(stencil, e, offsets[e]);
  HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &matrix);
  HYPRE_StructMatrixSetSymmetric(matrix, 1);
  HYPRE_StructMatrixInitialize(matrix);
  for (int64_t row = 0; row < p->rows; row++) {
    double values[1 + SIDES];
    HYPRE_BigInt columns[1 + SIDES];
    HYPRE_Int at[3];
    cell_of_row(p, row, at);
    make_row(p, row, values, columns);
    HYPRE_StructMatrixSetValues(matrix, at, 4, entries, values);
  }
  HYPRE_StructMatrixAssemble(matrix);
  HYPRE_StructStencilDestroy(stencil);
  return matrix;
}

static HYPRE_StructVector make_struct_vector(HYPRE_StructGrid grid, double value) {
  HYPRE_StructVector vector = NULL;
  HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &vector);
  HYPRE_StructVectorInitialize(vector);
  HYPRE_StructVectorSetConstantValues(vector, value);
  HYPRE_StructVectorAssemble(vector);
  return vector;
}

/* The `-rap 1 -skip 1` of hypre's own driver: 7-point coarse levels, some of them not smoothed. */
static outcome run_pfmg(const problem *given, double *field) {
  problem p = *given; /* hypre takes the box by pointers that are not const */
  HYPRE_StructGrid grid = NULL;
  HYPRE_StructSolver pcg = NULL, pfmg = NULL;
  HYPRE_StructGridCreate(MPI_COMM_WORLD, 3, &grid);
  HYPRE_StructGridSetExtents(grid, p.low, p.high);
  HYPRE_StructGridAssemble(grid);
  HYPRE_StructMatrix matrix = make_struct_matrix(&p, grid);
  HYPRE_StructVector b = make_struct_vector(grid, 1), x = make_struct_vector(grid, 0);
  HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &pfmg);
  HYPRE_StructPFMGSetTol(pfmg, 0);
  HYPRE_StructPFMGSetMaxIter(pfmg, 1);
  HYPRE_StructPFMGSetZeroGuess(pfmg);
  HYPRE_StructPFMGSetRAPType(pfmg, 1);
  HYPRE_StructPFMGSetSkipRelax(pfmg, 1);
  HYPRE_StructPCGCreate(MPI_COMM_WORLD, &pcg);
  HYPRE_StructPCGSetPrecond(pcg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
  const outcome result = time_pcg((HYPRE_Solver)pcg, matrix, b, x);
  HYPRE_StructVectorGetBoxValues(x, p.low, p.high, field);
  HYPRE_StructPCGDestroy(pcg);
  HYPRE_StructPFMGDestroy(pfmg);
  HYPRE_StructVectorDestroy(x);
  HYPRE_StructVectorDestroy(b);
  HYPRE_StructMatrixDestroy(matrix);
  HYPRE_StructGridDestroy(grid);
  return result;
}

/* True if the last round converged. */
static bool run_rounds(const problem *p, bool structured, long rounds, double *field) {
  outcome last = {0};
  for (long round = 0; round < rounds; round++) {
    last = structured ? run_pfmg(p, field) : run_boomeramg(p, field);
    print_round(round, &last);
  }
  return print_result(last.residual, field, p->rows);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (argc != 5 || (strcmp(argv[1], "boomeramg") != 0 && strcmp(argv[1], "pfmg") != 0))
    return fail("usage: hypre boomeramg|pfmg N S ROUNDS");
  const long n = strtol(argv[2], NULL, 10), rounds = strtol(argv[4], NULL, 10);
  problem p = {.n = (int)n, .deviation = strtod(argv[3], NULL)};
  split_grid(&p);
  if (rounds < 1 || n < p.parts[2] || n > 1290)
    return fail("ROUNDS must be positive, every rank needs a cell, and N cubed must fit 31 bits");
  double *field = calloc((size_t)p.rows, sizeof *field);
  if (!field)
    return fail("out of memory");
  HYPRE_Init();
  const bool converged = run_rounds(&p, strcmp(argv[1], "pfmg") == 0, rounds, field);
  free(field);
  HYPRE_Finalize();
  MPI_Finalize();
  return converged ? 0 : 3;
}
