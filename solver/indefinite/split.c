#include "solver/indefinite/split.h"

#include "solver/amg/inverse.h"
#include "solver/amg/nodes.h"
#include "solver/backend/backend.h"
#include "solver/indefinite/split_kernels.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/product.h"

/* Each row of a border costs a cycle in the set-up. So many cost about as much as a solve, and are
 * worth it whatever their length; dense ones are worth it while they can be inverted. */
enum { FEW_ROWS = 24, MOST_DENSE_ROWS = P7_MAX_DIRECT_ROWS };
/* A dense row is so many times as long as the mean, or longer than any of finite elements. */
enum { DENSE_OVER_MEAN = 16, LONGEST_SPARSE_ROW = 1024 };
/* A velocity of triquadratic elements lies in 27 constraints. */
enum { MOST_CONSTRAINTS_OF_A_ROW = 96 };
/* Of the diagonal, in the sum of values with six digits. */
static const double ROUNDING = 1e-5;

/* In [A B^T; -B C] the diagonal has one sign, and C's is below this part of its rows' magnitudes.
 * Convection can weaken rows as much, but then among themselves. So the weak rows must be at least
 * the second part of all, and no more than the third part of them weak within C. */
static const double WEAK_DIAGONAL = 1.0 / 6, FEWEST_WEAK = 0.05, MOST_WEAK_WITHIN = 0.01;
/* A symmetric matrix is searched for them only if a row is so far from dominant. */
static const double SYMMETRIC_GERSHGORIN = 100;
/* Entries that hold nothing: rounding against the diagonal, or a slight part of a constraint. */
static const double CANCELLED = 1e-11, SLIGHT = 3e-3;

static bool has_one_sign(const p7_system *system) {
  return system->facts.diagonal_min > 0 || system->facts.diagonal_max < 0;
}

/* A definite matrix has weak rows too if its unknowns have unlike units, but no such entry. */
static bool has_indefinite_pair(p7_context *ctx, const p7_matrix *m) {
  double *scaling = p7_diagonal_scaling(ctx, m);
  P7_LAUNCH(ctx, p7_count_indefinite_pairs, m->rows.count, m->local, scaling, 1 + ROUNDING);
  const int64_t pairs = (int64_t)p7_sum_take(ctx);
  p7_free(ctx, scaling);
  return p7_all_sum(ctx, pairs) > 0;
}

/* Elements of high order have weak rows too, but no B whose mirror image has the other sign. */
static bool has_weak_constraints(p7_context *ctx, const p7_system *system) {
  const p7_matrix *m = &system->matrix;
  const int32_t n = m->rows.count;
  const p7_mark_constraints_args args = {m->local, copysign(1, system->facts.diagonal_max),
                                         WEAK_DIAGONAL, 0,
                                         P7_SCRATCH(ctx, (int64_t)n + m->halo.ghosts, int64_t)};
  p7_launch(ctx, &p7_mark_constraints_kernel, n, &args);
  p7_halo_extend(ctx, &m->halo, args.mark, n, sizeof *args.mark);
  p7_launch(ctx, &p7_count_weak_kernel, n, &args);
  double weak[3];
  p7_sums_take(ctx, weak, 3);
  p7_free(ctx, args.mark);
  p7_all_reduce(ctx, weak, 3, MPI_DOUBLE, MPI_SUM);
  return weak[0] > FEWEST_WEAK * (double)m->rows.total && 2 * weak[0] <= (double)m->rows.total &&
         weak[1] <= MOST_WEAK_WITHIN * weak[0] &&
         ((!system->symmetric && weak[2] >= 0) ||
          (system->facts.gershgorin > SYMMETRIC_GERSHGORIN && has_indefinite_pair(ctx, m)));
}

bool p7_has_constraints(p7_context *ctx, const p7_system *system) {
  const p7_matrix_facts *facts = &system->facts;
  if (has_one_sign(system))
    return facts->gershgorin > (system->symmetric ? SYMMETRIC_GERSHGORIN : 1 / WEAK_DIAGONAL) &&
           has_weak_constraints(ctx, system);
  const bool dominant = facts->gershgorin <= 2 + ROUNDING;
  return facts->magnitude_max > 0 &&
         (facts->zero_diagonal_row >= 0 || system->symmetric || !dominant);
}

double p7_constrained_stiffness(p7_context *ctx, const p7_matrix *m) {
  double *inverse = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, double);
  double *scaling = p7_diagonal_scaling(ctx, m);
  P7_LAUNCH(ctx, p7_constrained_survey, m->rows.count, m->local, scaling, CANCELLED, SLIGHT,
            MOST_CONSTRAINTS_OF_A_ROW, inverse);
  const double stiffness = 1 / p7_all_max(ctx, p7_read_double(ctx, inverse, 0));
  p7_free(ctx, scaling);
  p7_free(ctx, inverse);
  return stiffness;
}

/* Fills before[0 .. rows] with the constraints that precede each of the rank's rows. */
static p7_range find_constraints(p7_context *ctx, const p7_system *system, double sign,
                                 int64_t longer_than, int64_t *before) {
  const p7_matrix *m = &system->matrix;
  P7_LAUNCH(ctx, p7_mark_constraints, m->rows.count, m->local, sign,
            has_one_sign(system) ? WEAK_DIAGONAL : 0, (int32_t)P7_MIN(longer_than, INT32_MAX),
            before);
  return p7_range_create(ctx, p7_scan(ctx, before, m->rows.count));
}

p7_split p7_split_rows(p7_context *ctx, const p7_system *system) {
  const p7_matrix *m = &system->matrix;
  const int32_t n = m->rows.count;
  P7_LAUNCH(ctx, p7_count_signs, n, m->local);
  p7_split split = {.sign = p7_all_sum(ctx, (int64_t)p7_sum_take(ctx)) < 0 ? -1 : 1};
  int64_t *before = P7_SCRATCH(ctx, (int64_t)n + 1, int64_t);
  const int64_t dense = P7_MIN(DENSE_OVER_MEAN * m->nonzeros / m->rows.total, LONGEST_SPARSE_ROW);
  const int64_t dense_rows = find_constraints(ctx, system, split.sign, dense, before).total;
  p7_range constraints = find_constraints(ctx, system, split.sign, 0, before);
  split.is_border = constraints.total <= FEW_ROWS;
  if (!split.is_border && dense_rows > 0 && dense_rows <= MOST_DENSE_ROWS) {
    constraints = find_constraints(ctx, system, split.sign, dense, before);
    split.is_border = true;
  }
  split.range[P7_CONSTRAINT] = constraints;
  split.range[P7_PRIMAL] = p7_range_create(ctx, n - constraints.count);
  for (int kind = P7_PRIMAL; kind <= P7_CONSTRAINT; kind++)
    split.row[kind] = P7_NEW(ctx, P7_USE_SMOOTHER, split.range[kind].count, int32_t);
  split.id = P7_SCRATCH(ctx, (int64_t)n + m->halo.ghosts, int64_t);
  P7_LAUNCH(ctx, p7_number_kinds, n, before, split.range[P7_PRIMAL].first, constraints.first,
            split.row[P7_PRIMAL], split.row[P7_CONSTRAINT], split.id);
  p7_free(ctx, before);
  p7_halo_extend(ctx, &m->halo, split.id, n, sizeof *split.id);
  return split;
}

static void cut(p7_context *ctx, const p7_kernel *kernel, int32_t rows, p7_cut_args args,
                p7_range columns, p7_matrix *block) {
  args.start = P7_SCRATCH(ctx, (int64_t)rows + 1, int64_t);
  p7_launch(ctx, kernel, rows, &args);
  p7_global_rows global_rows = p7_global_rows_from_counts(ctx, args.start, rows, true);
  args.column = global_rows.column;
  args.value = global_rows.value;
  p7_launch(ctx, kernel, global_rows.entries > 0 ? rows : 0, &args);
  p7_matrix_from_global_rows(ctx, block, P7_USE_MATRIX, &global_rows, columns);
}

static void lift_diagonal(p7_context *ctx, p7_matrix *m, double lift) {
  if (lift > 0)
    P7_LAUNCH(ctx, p7_lift_diagonal, m->rows.count, m->local.rest, lift, ROUNDING);
}

void p7_split_primal(p7_context *ctx, const p7_split *split, const p7_matrix *m, double lift,
                     p7_matrix *a) {
  const p7_range primal = split->range[P7_PRIMAL];
  cut(ctx, &p7_cut_primal_kernel, primal.count,
      (p7_cut_args){
          .m = m->local, .row = split->row[P7_PRIMAL], .id = split->id, .factor = split->sign},
      primal, a);
  lift_diagonal(ctx, a, lift);
}

/* [B2 C] times [diag(weight) B1; -sign I] */
void p7_split_complement(p7_context *ctx, const p7_split *split, const p7_matrix *m,
                         const double *weight, double lift, p7_matrix *s) {
  const p7_range constraints = split->range[P7_CONSTRAINT];
  p7_matrix rows = {0}, extension = {0};
  p7_global_rows exported = p7_matrix_export(ctx, m, split->row[P7_CONSTRAINT], constraints.count);
  p7_matrix_from_global_rows(ctx, &rows, P7_USE_MATRIX, &exported, m->columns);
  cut(ctx, &p7_cut_extension_kernel, m->rows.count,
      (p7_cut_args){.m = m->local,
                    .id = split->id,
                    .first = split->range[P7_PRIMAL].first,
                    .factor = -split->sign,
                    .weight = weight,
                    .longest = MOST_CONSTRAINTS_OF_A_ROW},
      constraints, &extension);
  if (p7_agree(ctx))
    p7_matrix_multiply(ctx, P7_SPGEMM_OWN, &rows, &extension, s);
  p7_matrix_destroy(ctx, &extension);
  p7_matrix_destroy(ctx, &rows);
  lift_diagonal(ctx, s, lift);
}
