/* Aggregation around a distance-two maximal independent set. In each round an open row becomes a
 * root if its random priority is the highest within two strong entries, and drops out if a root is
 * that near. A root's neighbours join it; the other coupled rows join the aggregate J with the
 * largest sum over j in J of strong |a_ij|. Bell, Dalton and Olson, "Exposing fine-grained
 * parallelism in algebraic multigrid methods", SIAM J. Sci. Comput. 34, 2012. */
#include "solver/amg/coarsen.h"
#include "solver/amg/mis2_rounds.h"
#include "solver/backend/backend.h"

/* When one row in this many is open, those not near a root become roots: that saves the long tail
 * of rounds for a few aggregates that are smaller than they might be. */
enum { FEW_OPEN = 256 };
/* A 3-D mesh needs so many rounds to get there, so the host does not wait for a count before. */
enum { UNCOUNTED_ROUNDS = 8 };

/* Moves the steps of priority away from simple fractions, where rounding would decide. */
static const double DETUNING = 1.0307;

/* With more rows than this for each ghost, the smaller aggregates along the ranks' boundaries cost
 * little. Tuminaro and Tong, "Parallel smoothed aggregation multigrid: aggregation strategies on
 * massively parallel machines", SC 2000. */
enum { ROWS_PER_GHOST = 8 };

/* Only a tentative prolongator gains: a smoothed one reaches across in any case. */
bool p7_amg_confines(const p7_amg_settings *amg, int depth, double rows, double ghosts) {
  const bool mis2 = amg->selector == P7_SELECTOR_MIS2 || amg->selector == P7_SELECTOR_BOXES;
  return mis2 && depth < amg->plain_levels && rows > ROWS_PER_GHOST * ghosts;
}

static void find_roots(p7_context *ctx, const p7_matrix *a, p7_mis_args *args) {
  const int32_t n = a->rows.count;
  args->key = P7_SCRATCH(ctx, n + a->halo.ghosts, uint32_t);
  args->near = P7_SCRATCH(ctx, n + a->halo.ghosts, uint32_t);
  p7_launch(ctx, &p7_mis_start_kernel, n, args);
  for (int round = 0; round < UNCOUNTED_ROUNDS; round++)
    p7_mis_round(ctx, a, args);
  while (!args->last_round) {
    p7_launch(ctx, &p7_mis_count_open_kernel, n, args);
    const int64_t open = p7_all_sum(ctx, (int64_t)p7_sum_take(ctx));
    if (open == 0)
      break;
    args->last_round = open < a->rows.total / FEW_OPEN;
    p7_mis_round(ctx, a, args);
  }
  p7_free(ctx, args->near);
}

static p7_range number_roots(p7_context *ctx, const p7_matrix *a, p7_mis_args *args) {
  const int32_t n = a->rows.count;
  const int64_t groups = p7_divide_up(n, 32);
  args->before = P7_SCRATCH(ctx, groups + 1, int64_t);
  args->root_bits = P7_SCRATCH(ctx, groups, uint32_t);
  p7_launch(ctx, &p7_mis_count_kernel, groups, args);
  p7_free(ctx, args->key);
  const p7_range roots = p7_range_create(ctx, (int32_t)p7_scan(ctx, args->before, groups));
  args->first_root = roots.first;
  args->aggregate = P7_SCRATCH(ctx, n + a->halo.ghosts, int64_t);
  p7_launch(ctx, &p7_mis_number_kernel, n, args);
  return roots;
}

p7_aggregates p7_mis2_aggregate(p7_context *ctx, double threshold, double unit, bool confined,
                                const p7_matrix *a) {
  const int64_t mark = p7_scratch_mark(ctx);
  const int32_t n = a->rows.count;
  p7_mis_args args = {.m = a->local,
                      .strong = p7_pattern_create(ctx, &a->local),
                      .threshold = threshold,
                      .inverse_unit = unit > 0 ? DETUNING / unit : 0,
                      .first = a->rows.first,
                      .confined = confined};
  find_roots(ctx, a, &args);
  const p7_range roots = number_roots(ctx, a, &args);
  args.inner = P7_SCRATCH(ctx, n + a->halo.ghosts, int64_t);
  p7_mis_extend(ctx, a, &args, args.aggregate, sizeof *args.aggregate);
  p7_launch(ctx, &p7_mis_surround_kernel, n, &args);
  p7_mis_extend(ctx, a, &args, args.inner, sizeof *args.inner);
  p7_launch(ctx, &p7_mis_adopt_kernel, n, &args);
  p7_keep(ctx, args.aggregate, P7_USE_TRANSFER);
  p7_scratch_rewind(ctx, mark);
  p7_keep(ctx, args.aggregate, P7_USE_SCRATCH);
  return (p7_aggregates){args.aggregate, roots};
}
