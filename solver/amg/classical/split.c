/* PMIS: in each round the open points that outrank all open neighbours become coarse, and those
 * that depend on them fine.
 *
 * HMIS starts with a pass of Ruge and Stueben, which grows the coarse set from one point by always
 * taking the point with the most fine dependants. Here that front grows from many seeds at once:
 * for some rounds only seeds and points with a fine dependant may win. PMIS finishes the rest.
 *
 * A point's priority is the number of its dependants plus a random fraction. De Sterck, Yang and
 * Heys, "Reducing complexity in parallel algebraic multigrid preconditioners", SIAM J. Matrix Anal.
 * Appl. 27, 2006. */
#include "solver/amg/classical/split.h"

#include "solver/amg/classical/interpolatory_set.h"
#include "solver/amg/classical/split_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/merge.h"

/* About what the fronts of neighbouring seeds need to meet, on a 3-D grid. */
enum { FRONT_ROUNDS = 24 };

/* A hub's row is longer than both of these: long in itself, and among its matrix's rows. */
enum { HUB_LENGTH = 128, HUB_TIMES_MEAN = 16 };

/* Launches a kernel that raises priorities, and gives all ranks the totals. */
static void raise_priorities(p7_context *ctx, const p7_matrix *m, const p7_kernel *kernel,
                             const p7_split_args *search) {
  if (!p7_ok(ctx))
    return;
  const int32_t n = m->rows.count;
  p7_fill_bytes(ctx, search->priority + n, 0, sizeof *search->priority * (size_t)m->halo.ghosts);
  p7_launch(ctx, kernel, n, search);
  p7_halo_merge_sums(ctx, &m->halo, search->priority, n);
}

/* Returns whether any point, on any rank, stays open. */
static bool follow_coarse_points(p7_context *ctx, const p7_matrix *m, const p7_split_args *search) {
  const int32_t n = m->rows.count;
  p7_halo_extend(ctx, &m->halo, search->state, n, sizeof *search->state);
  if (search->fronts) {
    raise_priorities(ctx, m, &p7_split_follow_kernel, search);
    p7_halo_extend(ctx, &m->halo, search->priority, n, sizeof *search->priority);
  } else {
    p7_launch(ctx, &p7_split_follow_kernel, n, search);
  }
  const bool open = p7_all_max(ctx, p7_sum_take(ctx)) > 0;
  p7_halo_extend(ctx, &m->halo, search->state, n, sizeof *search->state);
  return open;
}

static void decide_open_points(p7_context *ctx, p7_selector selector, const p7_splitting *splitting,
                               bool spare_unneeded) {
  const p7_matrix *m = splitting->matrix;
  const int32_t n = m->rows.count;
  const int64_t points = (int64_t)n + m->halo.ghosts;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_split_args search = {.strong = splitting->strong,
                          .state = splitting->state,
                          .first = m->rows.first,
                          .fronts = selector == P7_SELECTOR_HMIS,
                          .spare_unneeded = spare_unneeded};
  search.beaten = P7_SCRATCH(ctx, points, uint8_t);
  search.priority = P7_ZEROS(ctx, P7_USE_SCRATCH, points, int64_t);
  raise_priorities(ctx, m, &p7_split_count_kernel, &search);
  p7_launch(ctx, &p7_split_rank_kernel, n, &search);
  p7_halo_extend(ctx, &m->halo, search.priority, n, sizeof *search.priority);
  for (int round = 0; follow_coarse_points(ctx, m, &search); round++) {
    search.fronts = search.fronts && round < FRONT_ROUNDS;
    p7_fill_bytes(ctx, search.beaten, 0, (size_t)points);
    p7_launch(ctx, &p7_split_contest_kernel, n, &search);
    p7_halo_merge_flags(ctx, &m->halo, search.beaten, n);
    p7_launch(ctx, &p7_split_crown_kernel, n, &search);
  }
  p7_scratch_rewind(ctx, mark);
}

p7_splitting p7_splitting_create(p7_context *ctx, p7_selector selector, const p7_matrix *a,
                                 const p7_sparse *strong) {
  const p7_splitting splitting = {
      a, *strong, P7_SCRATCH(ctx, (int64_t)a->rows.count + a->halo.ghosts, uint8_t)};
  const double mean_length = (double)a->nonzeros / (double)P7_MAX(a->rows.total, 1);
  P7_LAUNCH(ctx, p7_split_begin, a->rows.count, .strong = *strong, .state = splitting.state,
            .hub_length = fmax(HUB_LENGTH, HUB_TIMES_MEAN * mean_length));
  decide_open_points(ctx, selector, &splitting, true);
  return splitting;
}

/* Parallel paths stay separate edges: that spares a search for repeats, and each counts towards
 * the priority. */
static void connect_coarse_points(p7_context *ctx, const p7_splitting *splitting,
                                  const p7_coarse_points *coarse, p7_matrix *graph) {
  const p7_matrix *a = splitting->matrix;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_matrix links = {0};
  p7_links_create(ctx, splitting, coarse, P7_LINKS_STRONG, &links);
  p7_split_paths_args paths = {.strong = splitting->strong,
                               .sets = p7_interpolatory_sets_gather(ctx, &links, &a->halo),
                               .state = splitting->state,
                               .coarse_column = coarse->column};
  paths.start = P7_SCRATCH(ctx, (int64_t)coarse->range.count + 1, int64_t);
  p7_launch(ctx, &p7_split_paths_kernel, a->rows.count, &paths);
  p7_csr csr = p7_csr_from_counts(ctx, paths.start, coarse->range.count, false);
  paths.column = csr.column;
  p7_launch(ctx, &p7_split_paths_kernel, a->rows.count, &paths);
  p7_matrix_assemble(ctx, graph, P7_USE_TRANSFER, &csr, coarse->range, paths.sets.foreign_id,
                     paths.sets.foreign);
  p7_matrix_destroy(ctx, &links);
  p7_scratch_rewind(ctx, mark);
}

bool p7_splitting_thin(p7_context *ctx, p7_selector selector, const p7_splitting *splitting,
                       int64_t least) {
  const p7_matrix *a = splitting->matrix;
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_coarse_points coarse = p7_coarse_points_number(ctx, splitting);
  p7_matrix graph = {0};
  connect_coarse_points(ctx, splitting, &coarse, &graph);
  const int64_t points = (int64_t)graph.rows.count + graph.halo.ghosts;
  const p7_splitting second = {&graph, graph.local, P7_ZEROS(ctx, P7_USE_SCRATCH, points, uint8_t)};
  decide_open_points(ctx, selector, &second, false);
  P7_LAUNCH(ctx, p7_split_census, graph.rows.count, .state = second.state);
  const bool enough = p7_all_sum(ctx, (int64_t)p7_sum_take(ctx)) >= least;
  if (enough)
    P7_LAUNCH(ctx, p7_split_demote, a->rows.count, .state = splitting->state,
              .coarse_state = second.state, .coarse_column = coarse.column);
  p7_halo_extend(ctx, &a->halo, splitting->state, a->rows.count, sizeof *splitting->state);
  p7_matrix_destroy(ctx, &graph);
  p7_scratch_rewind(ctx, mark);
  return enough;
}
