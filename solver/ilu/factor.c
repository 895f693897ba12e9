/* Incomplete LU on a given pattern S, as M = (D + L) D^-1 (D + U) with M_ij = a_ij on S:
 *
 *   f_ij = a_ij - sum over k < min(i, j) of f_ik f_kj / f_kk,   F = L + D + U.
 *
 * Meijerink and van der Vorst, Math. Comp. 31, 1977. If a pivot fails or the solves are unstable,
 * the diagonal is shifted and the work repeated: Manteuffel, "An incomplete factorization technique
 * for positive definite linear systems", Math. Comp. 34, 1980. */
#include "solver/ilu/factor.h"

#include "solver/backend/pace.h"
#include "solver/ilu/factor_kernels.h"
#include "solver/ilu/ilu.h"
#include "solver/ilu/triangular.h"

#include <float.h>
#include <inttypes.h>

/* The shifts tried in turn, and the growth of the probe that each may show. The last makes every
 * row diagonally dominant, so that only overflow can defeat it. The factors of the matrix itself
 * may lose half of the digits; shifted ones are inexact anyway, and must be well behaved. */
static const struct {
  double shift, growth;
} attempts[] = {{0, 1e8},    {1e-6, 1e3}, {1e-4, 1e3}, {1e-3, 1e3},   {1e-2, 1e3},
                {3e-2, 1e3}, {0.1, 1e3},  {0.3, 1e3},  {1.1, DBL_MAX}};

void p7_factor_sweep(p7_context *ctx, const p7_ilu_block *block, const p7_ilu_rows *from,
                     const p7_ilu_rows *to) {
  p7_factor_args args = {.block = *block, .from = *from, .to = *to};
  p7_launch_paced(ctx, &p7_factor_all_kernel, to->rows, &args, &args.first, p7_ilu_row_work(to));
}

/* Sound pivots can still give solves that grow exponentially along the rows. */
static void probe(p7_context *ctx, p7_triangular *t, const p7_factor_args *factor, double limit) {
  double *z = P7_SCRATCH(ctx, t->rows, double);
  p7_stability_args args = {.block = factor->block, .z = z, .limit = limit, .fault = factor->fault};
  args.probe = P7_SCRATCH(ctx, t->rows, double);
  p7_launch(ctx, &p7_stability_fill_kernel, t->rows, &args);
  t->base.apply(ctx, &t->base, args.probe, z, false);
  p7_launch(ctx, &p7_stability_judge_kernel, t->rows, &args);
  p7_free(ctx, args.probe);
  p7_free(ctx, z);
}

/* Returns the first faulty local row, or the number of rows. */
static int64_t attempt(p7_context *ctx, p7_triangular *t, p7_factor_args *args, int number) {
  args->shift = attempts[number].shift;
  p7_fill_bytes(ctx, args->fault, 0, sizeof *args->fault);
  p7_schedule_run_paced(ctx, &t->side[P7_LOWER].schedule, &p7_factor_staged_kernel, args,
                        &args->stage, p7_ilu_row_work(&args->to));
  if (p7_read_int64(ctx, args->fault, 0) == 0) {
    p7_triangular_load(ctx, t, &args->to, NULL);
    probe(ctx, t, args, attempts[number].growth);
  }
  return t->rows - p7_read_int64(ctx, args->fault, 0);
}

typedef struct {
  int64_t attempt, negated_row; /* so that a maximum over the ranks gives the first row */
} mending;

static mending factorise(p7_context *ctx, p7_triangular *t, p7_factor_args *args, int64_t first_row,
                         const char *name) {
  p7_triangular_order_by_level(ctx, t, &args->to);
  mending done = {0, INT64_MIN};
  for (; done.attempt < P7_COUNT_OF(attempts); done.attempt++) {
    const int64_t row = attempt(ctx, t, args, (int)done.attempt);
    if (row == t->rows)
      return done;
    if (done.attempt == 0)
      done.negated_row = -p7_row_number(ctx, first_row, row);
  }
  p7_fail(ctx, P7_BAD_INPUT,
          "%s breaks down in row %" PRId64 ", counted from 1, whatever the shift: its values leave "
          "the range of double precision; scale the matrix",
          name, -done.negated_row);
  return done;
}

p7_preconditioner *p7_factor_finish(p7_context *ctx, const p7_settings *settings,
                                    const p7_matrix *a, const p7_ilu_block *block,
                                    const p7_ilu_rows *factors, const char *name) {
  const p7_method method = settings->krylov.method;
  p7_factor_args args = {.block = *block,
                         .from = *factors,
                         .to = *factors,
                         .keep_sign = p7_method_needs_symmetry(method),
                         .fault = P7_SCRATCH(ctx, 1, int64_t)};
  p7_triangular *t = p7_triangular_create(ctx, a->rows.count, P7_DOUBLE, 1);
  const mending mine = t ? factorise(ctx, t, &args, a->rows.first, name) : (mending){0};
  int64_t worst[2] = {mine.attempt, mine.negated_row};
  p7_all_reduce(ctx, worst, 2, MPI_INT64_T, MPI_MAX);
  if (worst[0] > 0)
    p7_log(ctx, P7_LOG_WARNING,
           "%s met a zero or unusable pivot, or unstable factors, in row %" PRId64 ", counted from "
           "1: the diagonal was shifted by up to %g of each row's magnitude",
           name, -worst[1], attempts[worst[0]].shift);
  return p7_triangular_finish(ctx, t, a, name);
}

p7_preconditioner *p7_ilu0_create(p7_context *ctx, const p7_settings *settings,
                                  const p7_matrix *a) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_ilu_block block = p7_ilu_block_extract(ctx, &a->local);
  p7_ilu_rows factors = block.m;
  factors.value = P7_SCRATCH(ctx, factors.entries, double);
  p7_preconditioner *ilu = p7_factor_finish(ctx, settings, a, &block, &factors, "ILU(0)");
  p7_scratch_rewind(ctx, mark);
  return ilu;
}
