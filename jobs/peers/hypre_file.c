/* A system from a file, solved by the system's hypre on the CPU with BoomerAMG.
 *
 *   mpicc -O2 -I/usr/include/hypre hypre_file.c -lHYPRE -lm -o hypre_file
 *   ./hypre_file FILE cg|gmres AGGRESSIVE_LEVELS UNKNOWNS_PER_NODE ROUNDS
 *
 * FILE holds A and then b in PETSc's binary format, with 32-bit indices and double precision.
 * Rank 0 prints one JSON object with the keys of poisson7's report. As there, reading the file and
 * assembling the matrix are not timed. */
#include "hypre_driver.h"
#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { MATRIX_CLASS = 1211216, VECTOR_CLASS = 1211214, RESTART = 30 };

typedef struct {
  bool gmres;
  int aggressive_levels, functions;
} method;

/* Every rank reads the whole file, and gives hypre the rows from `first` to `last`. */
typedef struct {
  int32_t rows, *lengths, *columns;
  double *values, *b;
  HYPRE_BigInt first, last;
} system_file;

static int32_t *read_integers(FILE *file, int32_t count) {
  uint32_t *words = count > 0 ? malloc((size_t)count * sizeof *words) : NULL;
  if (!words || fread(words, sizeof *words, (size_t)count, file) != (size_t)count)
    exit(fail("the file is cut short, or does not fit in memory"));
  for (int32_t i = 0; i < count; i++)
    words[i] = be32toh(words[i]);
  return (int32_t *)words;
}

static double *read_reals(FILE *file, int32_t count) {
  double *values = count > 0 ? malloc((size_t)count * sizeof *values) : NULL;
  if (!values || fread(values, sizeof *values, (size_t)count, file) != (size_t)count)
    exit(fail("the file is cut short, or does not fit in memory"));
  for (int32_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, &values[i], sizeof bits);
    bits = be64toh(bits);
    memcpy(&values[i], &bits, sizeof bits);
  }
  return values;
}

static system_file read_system(const char *path, int functions) {
  FILE *file = fopen(path, "rb");
  if (!file)
    exit(fail("cannot open the file"));
  int32_t *header = read_integers(file, 4);
  if (header[0] != MATRIX_CLASS || header[1] != header[2] || header[1] % functions)
    exit(fail("the file does not begin with a square PETSc matrix of whole nodes"));
  system_file s = {.rows = header[1]};
  s.lengths = read_integers(file, s.rows);
  s.columns = read_integers(file, header[3]);
  s.values = read_reals(file, header[3]);
  free(header);
  header = read_integers(file, 2);
  if (header[0] != VECTOR_CLASS || header[1] != s.rows)
    exit(fail("no right-hand side follows the matrix"));
  s.b = read_reals(file, s.rows);
  free(header);
  fclose(file);
  int ranks = 0, rank = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int64_t nodes = s.rows / functions;
  s.first = (HYPRE_BigInt)(nodes * rank / ranks * functions);
  s.last = (HYPRE_BigInt)(nodes * (rank + 1) / ranks * functions - 1);
  return s;
}

static HYPRE_IJMatrix make_matrix(const system_file *s) {
  HYPRE_IJMatrix matrix = NULL;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, s->first, s->last, s->first, s->last, &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix, s->lengths + s->first);
  HYPRE_IJMatrixInitialize(matrix);
  int64_t at = 0;
  for (HYPRE_BigInt row = 0; row <= s->last; at += s->lengths[row++])
    if (row >= s->first)
      HYPRE_IJMatrixSetValues(matrix, 1, &s->lengths[row], &row, s->columns + at, s->values + at);
  HYPRE_IJMatrixAssemble(matrix);
  return matrix;
}

static outcome run_gmres(HYPRE_Solver amg, void *matrix, void *b, void *x) {
  outcome result = {0};
  HYPRE_Solver gmres = NULL;
  HYPRE_ParCSRGMRESCreate(MPI_COMM_WORLD, &gmres);
  HYPRE_ParCSRGMRESSetPrecond(gmres, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
  HYPRE_GMRESSetKDim(gmres, RESTART);
  HYPRE_GMRESSetTol(gmres, tolerance);
  HYPRE_GMRESSetMaxIter(gmres, MAX_ITERATIONS);
  const double begun = synchronised_time();
  HYPRE_GMRESSetup(gmres, matrix, b, x);
  const double ready = synchronised_time();
  HYPRE_GMRESSolve(gmres, matrix, b, x);
  result.solve_seconds = synchronised_time() - ready;
  result.setup_seconds = ready - begun;
  HYPRE_GMRESGetNumIterations(gmres, &result.iterations);
  HYPRE_GMRESGetFinalRelativeResidualNorm(gmres, &result.residual);
  HYPRE_ParCSRGMRESDestroy(gmres);
  return result;
}

/* `solution` is left holding this rank's rows of x. */
static outcome run_round(const system_file *s, const method *m, void *matrix, double *solution) {
  const HYPRE_Int rows = s->last - s->first + 1;
  HYPRE_IJVector b = NULL, x = NULL;
  void *b_object = make_ij_vector(&b, s->first, s->last, 0);
  void *x_object = make_ij_vector(&x, s->first, s->last, 0);
  HYPRE_IJVectorSetValues(b, rows, NULL, s->b + s->first);
  HYPRE_Solver amg = make_boomeramg(m->aggressive_levels);
  HYPRE_BoomerAMGSetNumFunctions(amg, m->functions);
  const outcome result = (m->gmres ? run_gmres : run_pcg)(amg, matrix, b_object, x_object);
  HYPRE_IJVectorGetValues(x, rows, NULL, solution);
  HYPRE_BoomerAMGDestroy(amg);
  HYPRE_IJVectorDestroy(x);
  HYPRE_IJVectorDestroy(b);
  return result;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (argc != 6 || (strcmp(argv[2], "cg") != 0 && strcmp(argv[2], "gmres") != 0))
    return fail("usage: hypre_file FILE cg|gmres AGGRESSIVE_LEVELS UNKNOWNS_PER_NODE ROUNDS");
  const method m = {.gmres = strcmp(argv[2], "gmres") == 0,
                    .aggressive_levels = (int)strtol(argv[3], NULL, 10),
                    .functions = (int)strtol(argv[4], NULL, 10)};
  const long rounds = strtol(argv[5], NULL, 10);
  if (m.aggressive_levels < 0 || m.functions < 1 || rounds < 1)
    return fail("UNKNOWNS_PER_NODE and ROUNDS must be positive, and AGGRESSIVE_LEVELS at least 0");
  const system_file s = read_system(argv[1], m.functions);
  double *solution = calloc((size_t)s.rows, sizeof *solution);
  if (!solution)
    exit(fail("out of memory"));
  HYPRE_Init();
  HYPRE_IJMatrix matrix = make_matrix(&s);
  void *object = NULL;
  HYPRE_IJMatrixGetObject(matrix, &object);
  outcome last = {0};
  for (long round = 0; round < rounds; round++) {
    last = run_round(&s, &m, object, solution);
    print_round(round, &last);
  }
  const bool converged = print_result(last.residual, solution, s.last - s.first + 1);
  HYPRE_IJMatrixDestroy(matrix);
  free(solution);
  free(s.lengths);
  free(s.columns);
  free(s.values);
  free(s.b);
  HYPRE_Finalize();
  MPI_Finalize();
  return converged ? 0 : 3;
}
