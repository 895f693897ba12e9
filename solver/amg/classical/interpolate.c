/* Classical interpolation; interpolate_kernels.h has each formula beside its kernel. Extended+i is
 * from De Sterck, Falgout, Nolting and Yang, "Distance-two interpolation for parallel algebraic
 * multigrid", Numer. Linear Algebra Appl. 15, 2008; multipass from Stueben, "An introduction to
 * algebraic multigrid", in Trottenberg, Oosterlee and Schueller, "Multigrid", 2001. */
#include "solver/amg/classical/interpolate.h"

#include "solver/amg/classical/interpolate_kernels.h"
#include "solver/amg/classical/interpolatory_set.h"
#include "solver/backend/pace.h"
#include "solver/linalg/product.h"
#include "solver/linalg/symmetry.h"

enum {
  SLOT_BYTES = sizeof(int32_t) + sizeof(double),
  MEMORY_PER_WORK_SPACE = 8, /* so that the tables add little to the peak */
  FEW_SLOTS = 1 << 12,       /* smaller chunks would be all launches */
  MANY_SLOTS = 1 << 26       /* these fill any GPU */
};
/* Far above rounding, and far below what would change a weight noticeably. */
static const double SYMMETRY_TOLERANCE = 1e-9;

/* Consecutive rows whose tables share the work space. edge[count] is the end. */
typedef struct {
  int64_t count;
  p7_chunk *edge; /* host scratch */
} chunks;

static int64_t slots_in_a_chunk(const p7_context *ctx) {
  const int64_t bytes = P7_MIN(ctx->arena.compute.used, p7_arena_room(ctx)) / MEMORY_PER_WORK_SPACE;
  return P7_MIN(P7_MAX(bytes / SLOT_BYTES, FEW_SLOTS), MANY_SLOTS);
}

/* Cuts the rows into chunks, and gives `pass` the work space for the largest. */
static chunks plan_chunks(p7_context *ctx, p7_interpolate_args *pass, int64_t all_slots) {
  const int64_t slots = slots_in_a_chunk(ctx);
  chunks plan = {.count = all_slots / slots + 1};
  plan.edge = P7_SCRATCH_HOST(ctx, plan.count + 1, p7_chunk);
  p7_chunk *edge = P7_SCRATCH(ctx, plan.count + 1, p7_chunk);
  P7_LAUNCH(ctx, p7_interpolate_chunks, plan.count + 1, .slot_start = pass->slot_start,
            .rows = pass->matrix.rows, .slots = slots, .chunk = edge);
  p7_download(ctx, plan.edge, edge, sizeof *edge * (size_t)(plan.count + 1));
  int64_t largest = 0;
  for (int64_t c = 0; c < plan.count && p7_ok(ctx); c++)
    largest = P7_MAX(largest, plan.edge[c + 1].slot - plan.edge[c].slot);
  pass->slot_column = P7_SCRATCH(ctx, largest, int32_t);
  pass->slot_weight = P7_SCRATCH(ctx, largest, double);
  return plan;
}

static void launch_in_chunks(p7_context *ctx, const p7_kernel *kernel, const chunks *plan,
                             p7_interpolate_args *pass) {
  for (int64_t c = 0; c < plan->count && p7_pace_poll(ctx); c++) {
    const p7_chunk *edge = &plan->edge[c];
    pass->chunk_row = edge[0].row;
    pass->chunk_slot = edge[0].slot;
    p7_fill_bytes(ctx, pass->slot_column, 0xff,
                  sizeof *pass->slot_column * (size_t)(edge[1].slot - edge[0].slot));
    p7_launch(ctx, kernel, edge[1].row - edge[0].row, pass);
  }
}

/* Replaces the rows of `p` by those that one pass makes from them. Returns whether another
 * pass could reach more points. */
static bool run_pass(p7_context *ctx, const p7_matrix *a, p7_interpolate_args pass, p7_matrix *p) {
  const int32_t n = a->rows.count;
  const p7_range columns = p->columns;
  const int64_t mark = p7_scratch_mark(ctx);
  pass.sets = p7_interpolatory_sets_gather(ctx, p, &a->halo);
  pass.slot_start = P7_SCRATCH(ctx, (int64_t)n + 1, int64_t);
  p7_launch(ctx, &p7_interpolate_size_kernel, n, &pass);
  const bool waiting = p7_all_max(ctx, p7_sum_take(ctx)) > 0;
  const int64_t slots = p7_scan(ctx, pass.slot_start, n);
  const bool growing = p7_all_sum(ctx, slots) > 0;
  if (growing) {
    pass.out.start = P7_SCRATCH(ctx, (int64_t)n + 1, int64_t);
    const chunks plan = plan_chunks(ctx, &pass, slots);
    launch_in_chunks(ctx, &p7_interpolate_count_kernel, &plan, &pass);
    pass.out = p7_csr_from_counts(ctx, pass.out.start, n, true);
    launch_in_chunks(
        ctx, pass.extended ? &p7_interpolate_extended_kernel : &p7_interpolate_multipass_kernel,
        &plan, &pass);
    p7_matrix_destroy(ctx, p);
    p7_matrix_assemble(ctx, p, P7_USE_TRANSFER, &pass.out, columns, pass.sets.foreign_id,
                       pass.sets.foreign);
  }
  p7_scratch_rewind(ctx, mark);
  return growing && waiting;
}

/* Makes `p` the first interpolatory sets, and returns what all passes share. */
static p7_interpolate_args begin(p7_context *ctx, const p7_splitting *splitting, p7_links links,
                                 int width, p7_matrix *p) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_coarse_points coarse = p7_coarse_points_number(ctx, splitting);
  p7_links_create(ctx, splitting, &coarse, links, p);
  p7_scratch_rewind(ctx, mark);
  return (p7_interpolate_args){.matrix = splitting->matrix->local,
                               .strong = splitting->strong,
                               .state = splitting->state,
                               .width = width > 0 ? width : INT32_MAX,
                               .first = splitting->matrix->rows.first};
}

void p7_interpolate_extended(p7_context *ctx, const p7_splitting *splitting, int width,
                             p7_matrix *p) {
  const p7_matrix *a = splitting->matrix;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_interpolate_args pass = begin(ctx, splitting, P7_LINKS_WEIGHTED, width, p);
  /* Reading a_ik for a_ki spares a search through row k. */
  const p7_symmetry_verdict symmetry = p7_symmetry_probe(ctx, a, SYMMETRY_TOLERANCE);
  pass.symmetric = symmetry.symmetric;
  pass.sign = symmetry.scale;
  if (!pass.symmetric) {
    p7_numbering numbering = p7_numbering_create(ctx, a);
    const p7_csr ghost_rows = p7_matrix_fetch_rows(ctx, a, &a->halo, &numbering);
    pass.ghost_matrix = p7_sparse_from_csr(&ghost_rows, a->columns.count);
  }
  pass.extended = true;
  run_pass(ctx, a, pass, p);
  p7_scratch_rewind(ctx, mark);
}

void p7_interpolate_multipass(p7_context *ctx, const p7_splitting *splitting, int width,
                              p7_matrix *p) {
  const p7_interpolate_args pass = begin(ctx, splitting, P7_LINKS_NONE, width, p);
  for (bool more = true; more;)
    more = run_pass(ctx, splitting->matrix, pass, p);
}
