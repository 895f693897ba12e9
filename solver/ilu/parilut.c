/* ParILUT. A sweep adds the positions at which A - L U is large,
 * updates all rows at once, drops the smallest entries down to the fill limit, and updates again.
 * An update reads only the factors before it, so the result repeats. Each row's candidates have a
 * fixed room, so the memory is a fixed multiple of the fill limit.
 *
 * An update is the formula of factor.c with the other rows taken from the last factors. Anzt, Chow
 * and Dongarra, "ParILUT - a new parallel threshold ILU factorization", SIAM J. Sci. Comput. 40,
 * 2018. */
#include "solver/backend/pace.h"
#include "solver/ilu/factor.h"
#include "solver/ilu/ilu.h"
#include "solver/ilu/parilut_kernels.h"

/* A row has room for twice as many candidates as the mean row may keep entries, so that pruning has
 * a choice; but for no more than one thread can insert into cheaply. */
enum { CANDIDATES_PER_ENTRY = 2, LEAST_CANDIDATES = 8, MOST_CANDIDATES = 128 };
/* A quarter of the pairs of a row's entries make a candidate, which takes two binary searches. */
enum { SEARCH_STEPS = 4 };

typedef struct {
  p7_ilu_block block;
  double *weight;
  double limit; /* on the factors' entries */
} parilut;

/* The pattern of the factors and their candidates. */
static p7_ilu_rows widen(p7_context *ctx, const parilut *p, const p7_ilu_rows *factors) {
  const int32_t rows = factors->rows;
  const double room = fmin(
      fmax(CANDIDATES_PER_ENTRY * p->limit / P7_MAX(rows, 1), LEAST_CANDIDATES), MOST_CANDIDATES);
  p7_parilut_widen_args args = {
      .a = p->block.m, .factors = *factors, .weight = p->weight, .room = (int32_t)room};
  args.candidate = P7_SCRATCH(ctx, (int64_t)rows * args.room, int32_t);
  args.residual = P7_SCRATCH(ctx, (int64_t)rows * args.room, float);
  args.wider.start = P7_SCRATCH(ctx, (int64_t)rows + 1, int64_t);
  p7_launch_paced(ctx, &p7_parilut_propose_kernel, rows, &args, &args.first,
                  SEARCH_STEPS * p7_ilu_row_work(factors));
  p7_free(ctx, args.residual);
  args.wider = p7_ilu_rows_from_counts(ctx, args.wider.start, rows);
  p7_launch(ctx, &p7_parilut_merge_kernel, rows, &args);
  p7_free(ctx, args.candidate);
  return args.wider;
}

/* The least key that keeps within the limit, by bisection. Zeros always go; the diagonal stays. */
static int32_t threshold(p7_context *ctx, const parilut *p, p7_parilut_prune_args args) {
  int32_t low = 1;
  int32_t high = P7_PARILUT_KEYS - 1;
  while (low < high) {
    args.least = (low + high) / 2;
    p7_launch(ctx, &p7_parilut_tally_kernel, args.wider.entries, &args);
    if (p7_sum_take(ctx) <= p->limit)
      high = args.least;
    else
      low = args.least + 1;
  }
  return low;
}

/* The pattern of the largest entries. */
static p7_ilu_rows prune(p7_context *ctx, const parilut *p, const p7_ilu_rows *wider) {
  p7_parilut_prune_args args = {.wider = *wider, .weight = p->weight};
  args.key = P7_SCRATCH(ctx, wider->entries, uint16_t);
  p7_launch(ctx, &p7_parilut_rank_kernel, wider->rows, &args);
  args.least = threshold(ctx, p, args);
  args.kept.start = P7_SCRATCH(ctx, (int64_t)wider->rows + 1, int64_t);
  p7_launch(ctx, &p7_parilut_keep_kernel, wider->rows, &args);
  args.kept = p7_ilu_rows_from_counts(ctx, args.kept.start, wider->rows);
  p7_launch(ctx, &p7_parilut_keep_kernel, wider->rows, &args);
  p7_free(ctx, args.key);
  return args.kept;
}

/* Computes the values of `pattern` from the factors, and makes it the factors. */
static void update(p7_context *ctx, const parilut *p, p7_ilu_rows *factors, p7_ilu_rows pattern) {
  p7_factor_sweep(ctx, &p->block, factors, &pattern);
  p7_ilu_rows_free(ctx, factors);
  *factors = pattern;
}

p7_preconditioner *p7_parilut_create(p7_context *ctx, const p7_settings *settings,
                                     const p7_matrix *a) {
  const int64_t mark = p7_scratch_mark(ctx);
  parilut p = {.block = p7_ilu_block_extract(ctx, &a->local)};
  p.limit = settings->ilu.fill * (double)p.block.m.entries;
  p.weight = P7_SCRATCH(ctx, a->rows.count, double);
  P7_LAUNCH(ctx, p7_parilut_weigh, a->rows.count, .block = p.block, .weight = p.weight);
  p7_ilu_rows factors = p7_ilu_rows_like(ctx, &p.block.m);
  p7_factor_sweep(ctx, &p.block, &p.block.m, &factors);
  for (int sweep = 0; sweep < settings->ilu.sweeps && p7_pace_poll(ctx); sweep++) {
    update(ctx, &p, &factors, widen(ctx, &p, &factors));
    update(ctx, &p, &factors, prune(ctx, &p, &factors));
  }
  p7_preconditioner *ilu = p7_factor_finish(ctx, settings, a, &p.block, &factors, "ParILUT");
  p7_scratch_rewind(ctx, mark);
  if (ilu)
    ilu->varies = true; /* the pattern of a symmetric matrix's factors need not be symmetric */
  return ilu;
}
