/* A PETSc program that solves one model problem with several KSPs, which `-solvers a_,b_` names by
 * their prefixes. Each solve prints a line of JSON, and so does each rank that meets an error. */
#include "petsc_problems.h"

#include <petsctime.h>
#include <time.h>

enum { MOST_SOLVERS = 64, MOST_STEPS = 8, TEXT_SIZE = 4096 };

typedef struct {
  PetscInt count;
  PetscReal weakness[MOST_STEPS];
} series;

static PetscBool has(const char *prefix, const char *option) {
  PetscBool value = PETSC_FALSE;
  PetscCallAbort(PETSC_COMM_SELF, PetscOptionsGetBool(NULL, prefix, option, &value, NULL));
  return value;
}

/* Known in advance, rough and smooth at once, and the same on any number of ranks. */
static PetscErrorCode fill_wave(Vec v, double frequency) {
  PetscInt first, end;
  PetscScalar *values;
  PetscCall(VecGetOwnershipRange(v, &first, &end));
  PetscCall(VecGetArray(v, &values));
  for (PetscInt row = first; row < end; row++)
    values[row - first] = 1 + sin(frequency * (double)row * (double)(row % 101));
  return VecRestoreArray(v, &values);
}

/* |u'Mv - v'Mu| over |u| |Mv|. */
static PetscErrorCode measure_asymmetry(PC pc, Vec like, PetscReal *asymmetry) {
  Vec *v;
  PetscScalar forth, back;
  PetscReal norms[2];
  PetscCall(VecDuplicateVecs(like, 3, &v));
  PetscCall(fill_wave(v[0], 0.3));
  PetscCall(fill_wave(v[1], 1.7));
  PetscCall(PCApply(pc, v[0], v[2]));
  PetscCall(VecDot(v[1], v[2], &back));
  PetscCall(PCApply(pc, v[1], v[2]));
  PetscCall(VecDot(v[0], v[2], &forth));
  PetscCall(VecNorm(v[0], NORM_2, &norms[0]));
  PetscCall(VecNorm(v[2], NORM_2, &norms[1]));
  *asymmetry = fabs(forth - back) / (norms[0] * norms[1]);
  return VecDestroyVecs(3, &v);
}

static PetscErrorCode distance(Vec v, Vec from, PetscReal *relative) {
  PetscReal norm;
  PetscCall(VecAXPY(v, -1, from));
  PetscCall(VecNorm(v, NORM_2, relative));
  PetscCall(VecNorm(from, NORM_2, &norm));
  *relative /= norm;
  return 0;
}

static PetscErrorCode solve(KSP ksp, Mat matrix, const char *prefix) {
  Vec exact, b, x, product;
  MatNullSpace null_space;
  PC pc;
  PetscLogDouble times[3];
  PetscReal error, residual, asymmetry = 0;
  PetscInt iterations;
  KSPConvergedReason reason;
  PetscCall(MatCreateVecs(matrix, &exact, &b));
  PetscCall(MatCreateVecs(matrix, &x, &product));
  PetscCall(fill_wave(exact, 1));
  PetscCall(MatGetNullSpace(matrix, &null_space));
  if (null_space)
    PetscCall(MatNullSpaceRemove(null_space, exact));
  PetscCall(MatMult(matrix, exact, b));
  if (has(prefix, "-unit_rhs")) /* for timings; the error then means nothing */
    PetscCall(VecSet(b, 1));

  const clock_t begun = clock();
  PetscCall(PetscTime(&times[0]));
  PetscCall(KSPSetUp(ksp));
  PetscCall(PetscTime(&times[1]));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(PetscTime(&times[2]));
  const double cpu_seconds = (double)(clock() - begun) / CLOCKS_PER_SEC;

  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(MatMult(matrix, x, product));
  PetscCall(distance(product, b, &residual));
  PetscCall(distance(x, exact, &error));
  PetscCall(KSPGetPC(ksp, &pc));
  if (has(prefix, "-probe"))
    PetscCall(measure_asymmetry(pc, b, &asymmetry));
  PetscCall(PetscPrintf(PetscObjectComm((PetscObject)ksp),
                        "{\"solver\": \"%s\", \"reason\": %d, \"iterations\": %d, \"residual\": "
                        "%.2e, \"error\": %.2e, \"asymmetry\": %.2e, \"setup\": %.3f, \"solve\": "
                        "%.3f, \"cpu\": %.3f}\n",
                        prefix, (int)reason, (int)iterations, residual, error, asymmetry,
                        times[1] - times[0], times[2] - times[1], cpu_seconds));
  Vec *const all[] = {&exact, &b, &x, &product};
  for (int k = 0; k < 4; k++)
    PetscCall(VecDestroy(all[k]));
  return 0;
}

static PetscErrorCode describe(const lattice *box, Mat matrix, PC pc, const char *prefix) {
  MatNullSpace space;
  if (has(prefix, "-null_vector")) {
    Vec constant;
    PetscCall(MatCreateVecs(matrix, &constant, NULL));
    PetscCall(VecSet(constant, 1));
    PetscCall(VecNormalize(constant, NULL));
    PetscCall(
        MatNullSpaceCreate(PetscObjectComm((PetscObject)pc), PETSC_FALSE, 1, &constant, &space));
    PetscCall(VecDestroy(&constant));
  } else if (box->unknowns == 1) {
    PetscCall(MatNullSpaceCreate(PetscObjectComm((PetscObject)pc), PETSC_TRUE, 0, NULL, &space));
  } else {
    Vec coordinates;
    PetscScalar *values;
    PetscInt rows;
    PetscCall(lattice_coordinates(box, matrix, &coordinates));
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &space));
    PetscCall(VecGetLocalSize(coordinates, &rows));
    PetscCall(VecGetArray(coordinates, &values));
    if (has(prefix, "-coordinates"))
      PetscCall(
          PCSetCoordinates(pc, 3, rows / 3 - has(prefix, "-one_point_short"),
                           has(prefix, "-null_points") && PetscGlobalRank == 0 ? NULL : values));
    PetscCall(VecRestoreArray(coordinates, &values));
    PetscCall(VecDestroy(&coordinates));
  }
  if (box->floating)
    PetscCall(MatSetNullSpace(matrix, space));
  if (has(prefix, "-near_null"))
    PetscCall(MatSetNearNullSpace(matrix, space));
  return MatNullSpaceDestroy(&space);
}

/* A matrix without entries, or one with a column too many. */
static PetscErrorCode replace_by_unfit(const char *prefix, Mat *matrix) {
  const PetscBool shell = has(prefix, "-shell");
  Mat unfit;
  if (!shell && !has(prefix, "-wide"))
    return 0;
  MPI_Comm comm = PetscObjectComm((PetscObject)*matrix);
  if (shell)
    PetscCall(MatCreateShell(comm, 2, 2, PETSC_DETERMINE, PETSC_DETERMINE, NULL, &unfit));
  else
    PetscCall(MatCreateDense(comm, 2, 3, PETSC_DETERMINE, PETSC_DETERMINE, NULL, &unfit));
  PetscCall(MatDestroy(matrix));
  *matrix = unfit;
  return 0;
}

/* What a program may do to a KSP between two solves. */
static PetscErrorCode change(lattice *box, Mat *matrix, KSP ksp, const char *prefix) {
  PC pc;
  PetscCall(KSPGetPC(ksp, &pc));
  if (has(prefix, "-grow")) {
    box->nodes[0] += 3;
    PetscCall(KSPReset(ksp));
  }
  if (has(prefix, "-turn")) /* as many rows, on another pattern */
    PetscCall(PetscSortInt(3, box->nodes));
  if (has(prefix, "-grow") || has(prefix, "-turn")) {
    PetscCall(MatDestroy(matrix));
    PetscCall(lattice_create_matrix(PetscObjectComm((PetscObject)ksp), box, matrix));
    PetscCall(KSPSetOperators(ksp, *matrix, *matrix));
  }
  if (has(prefix, "-retype"))
    PetscCall(PCSetType(pc, PCJACOBI));
  if (has(prefix, "-reoption")) {
    char name[TEXT_SIZE];
    snprintf(name, sizeof name, "-%spc_poisson7_max_levels", prefix);
    PetscCall(PetscOptionsSetValue(NULL, name, "1"));
  } else {
    PetscCall(lattice_fill(box, *matrix));
  }
  return KSPSetFromOptions(ksp);
}

static PetscErrorCode read_problem(const char *prefix, lattice *box, series *steps) {
  PetscInt three = 3;
  *box = (lattice){.nodes = {12, 11, 10},
                   .unknowns = has(prefix, "-truss") ? 3 : 1,
                   .floating = has(prefix, "-floating"),
                   .scale = 1,
                   .last_rank_empty = has(prefix, "-last_rank_empty")};
  *steps = (series){MOST_STEPS, {1}};
  PetscCall(PetscOptionsGetIntArray(NULL, prefix, "-nodes", box->nodes, &three, NULL));
  PetscCall(PetscOptionsGetReal(NULL, prefix, "-scale", &box->scale, NULL));
  PetscCall(PetscOptionsGetReal(NULL, prefix, "-drift", &box->drift, NULL));
  PetscCall(
      PetscOptionsGetRealArray(NULL, prefix, "-weakness", steps->weakness, &steps->count, NULL));
  steps->count = PetscMax(steps->count, 1);
  box->weakness = steps->weakness[0];
  return 0;
}

static PetscErrorCode run(MPI_Comm comm, const char *prefix, Mat *matrix, KSP *ksp) {
  lattice box;
  series steps;
  char type[TEXT_SIZE] = "";
  PC pc;
  PetscCall(read_problem(prefix, &box, &steps));
  PetscCall(lattice_create_matrix(comm, &box, matrix));
  if (has(prefix, "-poison"))
    PetscCall(MatScale(*matrix, NAN));
  PetscCall(PetscOptionsGetString(NULL, prefix, "-convert", type, sizeof type, NULL));
  PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, box.drift == 0 ? PETSC_TRUE : PETSC_FALSE));
  if (type[0])
    PetscCall(MatConvert(*matrix, type, MAT_INPLACE_MATRIX, matrix));
  PetscCall(replace_by_unfit(prefix, matrix));
  PetscCall(KSPCreate(comm, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetOperators(*ksp, *matrix, *matrix));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(describe(&box, *matrix, pc, prefix));
  if (has(prefix, "-shell") || has(prefix, "-wide"))
    return PCSetUp(pc);
  for (PetscInt step = 0; step < steps.count; step++) {
    box.weakness = steps.weakness[step];
    if (step > 0)
      PetscCall(change(&box, matrix, *ksp, prefix));
    PetscCall(solve(*ksp, *matrix, prefix));
  }
  return 0;
}

static PetscErrorCode print_error(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line,
                                  PETSC_UNUSED const char *function, PETSC_UNUSED const char *file,
                                  PetscErrorCode code, PetscErrorType type, const char *message,
                                  void *prefix) {
  if (type == PETSC_ERROR_INITIAL)
    printf("{\"solver\": \"%s\", \"code\": %d, \"message\": \"%s\"}\n", (char *)prefix, (int)code,
           message);
  fflush(stdout);
  return code;
}

int main(int argc, char **argv) {
  char *prefixes[MOST_SOLVERS];
  PetscInt count = MOST_SOLVERS;
  PetscMPIInt rank;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-solvers", prefixes, &count, NULL));
  for (PetscInt k = 0; k < count; k++) {
    MPI_Comm comm;
    Mat matrix = NULL;
    KSP ksp = NULL;
    PetscCallMPI(
        MPI_Comm_split(PETSC_COMM_WORLD, has(prefixes[k], "-split") && rank == 1, 0, &comm));
    PetscCall(PetscPushErrorHandler(print_error, prefixes[k]));
    (void)run(comm, prefixes[k], &matrix, &ksp);
    PetscCall(PetscPopErrorHandler());
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&matrix));
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    PetscCallMPI(MPI_Comm_free(&comm));
    PetscCall(PetscFree(prefixes[k]));
  }
  return PetscFinalize();
}
