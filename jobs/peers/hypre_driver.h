/* What the drivers for hypre share: the tolerance, the timing and the JSON that they print. */
#ifndef P7_JOBS_PEERS_HYPRE_DRIVER_H
#define P7_JOBS_PEERS_HYPRE_DRIVER_H

#include <HYPRE.h>
#include <HYPRE_krylov.h>
#include <HYPRE_parcsr_ls.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_ITERATIONS = 1000 };
static const double tolerance = 1e-8;

typedef struct {
  double setup_seconds, solve_seconds, residual;
  HYPRE_Int iterations;
} outcome;

static inline double synchronised_time(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

static inline outcome time_pcg(HYPRE_Solver pcg, void *matrix, void *b, void *x) {
  outcome result = {0};
  HYPRE_PCGSetTol(pcg, tolerance);
  HYPRE_PCGSetMaxIter(pcg, MAX_ITERATIONS);
  HYPRE_PCGSetTwoNorm(pcg, 1);
  const double begun = synchronised_time();
  HYPRE_PCGSetup(pcg, matrix, b, x);
  const double ready = synchronised_time();
  HYPRE_PCGSolve(pcg, matrix, b, x);
  result.solve_seconds = synchronised_time() - ready;
  result.setup_seconds = ready - begun;
  HYPRE_PCGGetNumIterations(pcg, &result.iterations);
  HYPRE_PCGGetFinalRelativeResidualNorm(pcg, &result.residual);
  return result;
}

static inline outcome run_pcg(HYPRE_Solver amg, void *matrix, void *b, void *x) {
  HYPRE_Solver pcg = NULL;
  HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &pcg);
  HYPRE_ParCSRPCGSetPrecond(pcg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
  const outcome result = time_pcg(pcg, matrix, b, x);
  HYPRE_ParCSRPCGDestroy(pcg);
  return result;
}

static inline void *make_ij_vector(HYPRE_IJVector *vector, HYPRE_BigInt first, HYPRE_BigInt last,
                                   double value) {
  void *object = NULL;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, vector);
  HYPRE_IJVectorSetObjectType(*vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(*vector);
  HYPRE_IJVectorAssemble(*vector);
  HYPRE_IJVectorGetObject(*vector, &object);
  HYPRE_ParVectorSetConstantValues(object, value);
  return object;
}

static inline int fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  return MPI_Abort(MPI_COMM_WORLD, 2);
}

/* One V-cycle with hypre's defaults, but for the levels that are coarsened aggressively. */
static inline HYPRE_Solver make_boomeramg(int aggressive_levels) {
  HYPRE_Solver amg = NULL;
  HYPRE_BoomerAMGCreate(&amg);
  HYPRE_BoomerAMGSetTol(amg, 0);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetAggNumLevels(amg, aggressive_levels);
  return amg;
}

static inline bool prints(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

static inline void print_round(long round, const outcome *o) {
  if (prints())
    printf("%s\n {\"setup_seconds\": %.6g, \"solve_seconds\": %.6g, \"iterations\": %d}",
           round ? "," : "{\"version\": \"" HYPRE_RELEASE_VERSION "\", \"rounds\": [",
           o->setup_seconds, o->solve_seconds, (int)o->iterations);
}

/* Collective. True if the residual meets the tolerance. */
static inline bool print_result(double residual, const double *x, int64_t rows) {
  double sum = 0;
  for (int64_t row = 0; row < rows; row++)
    sum += x[row];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (prints())
    printf("],\n \"relative_residual\": %.6g, \"solution_sum\": %.15g}\n", residual, sum);
  return residual <= tolerance;
}

#endif
