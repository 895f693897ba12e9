/* c_ij = sum over k and l of r_ik a_kl p_lj, row by row in hash tables: counted, then filled.
 * Gustavson, "Two fast algorithms for sparse matrices", ACM Trans. Math. Softw. 4, 1978; Nagasaka,
 * Nukada and Matsuoka, "High-performance and memory-saving sparse general matrix-matrix
 * multiplication for NVIDIA Pascal GPU", ICPP 2017. */
#include "solver/linalg/triple_product.h"

#include "solver/backend/pace.h"
#include "solver/backend/vendor.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/triple_product_kernels.h"

enum {
  SAMPLE_ROWS = 256,     /* size the tables; a longer row that they miss only takes another pass */
  SAMPLE_SLOTS = 1024,   /* still in fast memory */
  LEAST_SLOTS = 16,      /* eight for each thread of a GPU's smallest team */
  SLOTS_GROWTH = 4,      /* from pass to pass, so that passes are few */
  MOST_SLOW_TEAMS = 256, /* about the blocks that a large GPU runs at once */
  MOST_SLOW_BYTES = 64 << 20,
  USED_PER_SLOW_BYTE = 16
};
/* A GPU runs about so many rows at once, whatever their tables, so it needs no sample of them. */
enum { FEW_ROWS = 1024 };
/* Tables twice as large as all but one in so many rows need leave those to the next pass. */
enum { ROWS_PER_OUTLIER = 12 };
/* What the passes of one product report, in a zeroed device array. */
enum { DEFERRED, MISFIT, SAMPLE_DEFERRED, REPORTS };
enum { ENTRY_BYTES = sizeof(int32_t) + sizeof(double) };

static double terms_per_team(const p7_triple_args *args) {
  const p7_triple *t = &args->triple;
  return (t->has_left ? p7_sparse_mean_length(&t->left) : 1) * p7_sparse_mean_length(&t->middle) *
         fmax(p7_sparse_mean_length(&t->right), 1) * args->items / P7_MAX(args->teams, 1);
}

/* What can be taken without raising the peak. */
static int64_t room_below_peak(const p7_context *ctx) {
  return ctx->arena.compute.peak - ctx->arena.compute.used - ctx->arena.compute.idle;
}

/* No memory model can foresee which rows need tables in slow memory, so these add little to the
 * peak. */
static int64_t room_for_tables(const p7_context *ctx) {
  const int64_t wanted = P7_MAX(room_below_peak(ctx), ctx->arena.compute.used / USED_PER_SLOW_BYTE);
  return P7_MIN(P7_MIN(wanted, (int64_t)MOST_SLOW_BYTES), p7_arena_room(ctx));
}

/* Tables too large for fast memory are taken for as many rows at a time as there is room for. */
static void run_pass(p7_context *ctx, const p7_kernel *kernel, p7_triple_args *args) {
  args->teams = args->items;
  args->workspace = NULL;
  if (args->slots > P7_TRIPLE_FAST_SLOTS) {
    const int64_t bytes = (int64_t)args->slots * P7_TRIPLE_SLOT_BYTES;
    const int64_t affordable = room_for_tables(ctx) / bytes;
    args->teams = (int32_t)P7_MAX(P7_MIN(affordable, P7_MIN(args->items, MOST_SLOW_TEAMS)), 1);
    args->workspace = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, args->teams, (size_t)bytes);
  }
  if (ctx->device) /* whose team size, and so its rounding, depends on the number of items */
    p7_launch(ctx, kernel, args->teams, args);
  else
    p7_launch_paced(ctx, kernel, args->teams, args, &args->first_team, terms_per_team(args));
  p7_free(ctx, args->workspace);
}

typedef struct {
  bool deferred, misfit;
} pass_outcome;

/* Rows that do not fit a pass's tables go on to one with larger ones. */
static pass_outcome run_passes(p7_context *ctx, const p7_kernel *kernel, p7_triple_args args) {
  const int64_t mark = p7_scratch_mark(ctx);
  pass_outcome outcome = {false, false};
  while (args.items > 0 && p7_ok(ctx)) {
    int64_t report[MISFIT + 1];
    args.deferred = P7_SCRATCH(ctx, args.items, int32_t);
    run_pass(ctx, kernel, &args);
    p7_download(ctx, report, args.deferred_count, sizeof report);
    outcome.misfit = report[MISFIT] != 0;
    args.list = args.deferred;
    args.items = (int32_t)report[DEFERRED];
    if (args.items > 0) {
      outcome.deferred = true;
      p7_fill_bytes(ctx, args.deferred_count, 0, sizeof *args.deferred_count);
      args.slots =
          p7_local_count(ctx, SLOTS_GROWTH * (int64_t)args.slots, "slots for a row of a product");
    }
  }
  p7_scratch_rewind(ctx, mark);
  return outcome;
}

/* Enough for all rows of a sample, but for a few that are far longer than the others. */
static int32_t choose_slots(p7_context *ctx, p7_triple_args args) {
  if (args.items == 0)
    return LEAST_SLOTS;
  if (ctx->device && args.items <= FEW_ROWS)
    return P7_TRIPLE_FAST_SLOTS;
  args.deferred_count += SAMPLE_DEFERRED;
  args.stride = (args.items / SAMPLE_ROWS) | 1;
  args.items = (int32_t)p7_divide_up(args.items, args.stride);
  args.slots = SAMPLE_SLOTS;
  args.deferred = P7_SCRATCH(ctx, args.items, int32_t);
  run_pass(ctx, &p7_triple_count_kernel, &args);
  P7_LAUNCH(ctx, p7_count_misfits, args.items, args.out.start, args.stride, LEAST_SLOTS);
  double misfits[P7_MAX_SUMS];
  p7_sums_take(ctx, misfits, P7_MAX_SUMS);
  p7_free(ctx, args.deferred);
  int k = 0;
  while (k + 1 < P7_MAX_SUMS && misfits[k] > 0 &&
         (k == 0 || misfits[k - 1] * ROWS_PER_OUTLIER > args.items))
    k++;
  return LEAST_SLOTS << k;
}

/* Counting costs the CPU nearly as much as filling. The stash takes up to half of the room below
 * the peak, less the lists of deferred rows, and leaves the rest to the product. */
static p7_triple_stash open_stash(p7_context *ctx, int64_t rows, int32_t slots) {
  const int64_t spare = room_below_peak(ctx) - (rows + 1) * 3 * (int64_t)sizeof(int64_t);
  const int64_t room = P7_MIN(rows * p7_triple_capacity(slots), spare / (2 * ENTRY_BYTES));
  if (ctx->device || room <= 0 || slots > SAMPLE_SLOTS)
    return (p7_triple_stash){0};
  p7_triple_stash stash = {.room = room};
  stash.place = P7_SCRATCH(ctx, rows, int64_t);
  stash.used = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  stash.column = P7_SCRATCH(ctx, room, int32_t);
  stash.value = P7_SCRATCH(ctx, room, double);
  return stash;
}

static void close_stash(p7_context *ctx, p7_triple_stash *stash) {
  p7_free(ctx, stash->value);
  p7_free(ctx, stash->column);
  p7_free(ctx, stash->used);
  p7_free(ctx, stash->place);
  *stash = (p7_triple_stash){0};
}

static void allocate_entries(p7_context *ctx, p7_csr *out, int64_t entries) {
  out->entries = entries;
  out->column = P7_SCRATCH(ctx, entries, int32_t);
  out->value.exact = P7_SCRATCH(ctx, entries, double);
}

static void free_entries(p7_context *ctx, p7_csr *csr) {
  p7_free(ctx, csr->column);
  p7_free(ctx, csr->value.exact);
  *csr = (p7_csr){.rows = csr->rows, .start = csr->start};
}

static size_t start_bytes(const p7_csr *csr) {
  return ((size_t)csr->rows + 1) * sizeof *csr->start;
}

/* Returns false if the rows have other lengths than the shape says. */
static bool fill_shape(p7_context *ctx, p7_triple_args *args, const p7_product_shape *shape) {
  p7_copy(ctx, args->out.start, shape->start, start_bytes(&args->out));
  args->slots = shape->slots;
  allocate_entries(ctx, &args->out, shape->entries);
  if (!run_passes(ctx, &p7_triple_fill_kernel, *args).misfit)
    return true;
  free_entries(ctx, &args->out);
  return false;
}

/* A GPU counts a row in two thirds of the time that it takes to fill one. So where the room below
 * the peak holds a full table for each row, and half as much for the product, one pass does both.
 */
static bool may_draft(const p7_context *ctx, const p7_triple_args *args) {
  const int64_t row_bytes = (int64_t)p7_triple_capacity(args->slots) * ENTRY_BYTES * 3 / 2;
  return ctx->gpu_layout && args->items > 0 && args->slots <= P7_TRIPLE_FAST_SLOTS &&
         args->items * (row_bytes + 3 * (int64_t)sizeof(int64_t)) <= room_below_peak(ctx);
}

/* Each row meets the same tables as in two passes, so the bits do not depend on the room. */
static void draft_and_copy(p7_context *ctx, p7_triple_args *args) {
  const int64_t room = p7_triple_capacity(args->slots);
  p7_triple_args draft = *args, longer = *args;
  draft.drafting = true;
  longer.list = draft.deferred = P7_SCRATCH(ctx, args->items, int32_t);
  allocate_entries(ctx, &draft.out, args->items * room);
  run_pass(ctx, &p7_triple_fill_kernel, &draft);
  longer.items = (int32_t)p7_read_int64(ctx, args->deferred_count, 0);
  longer.slots *= SLOTS_GROWTH;
  if (longer.items > 0)
    p7_fill_bytes(ctx, args->deferred_count, 0, sizeof *args->deferred_count);
  run_passes(ctx, &p7_triple_count_kernel, longer);
  const int64_t entries = p7_scan(ctx, args->out.start, args->out.rows);
  const bool fits =
      entries * ENTRY_BYTES + (int64_t)start_bytes(&args->out) <= room_below_peak(ctx);
  if (!fits)
    free_entries(ctx, &draft.out);
  allocate_entries(ctx, &args->out, entries);
  if (fits)
    P7_LAUNCH(ctx, p7_draft_copy, (int64_t)args->items * P7_DRAFT_LANES, draft.out, args->out,
              room);
  free_entries(ctx, &draft.out);
  longer.out = args->out;
  run_passes(ctx, &p7_triple_fill_kernel, fits ? longer : *args);
  p7_free(ctx, draft.deferred);
}

static void count_and_fill(p7_context *ctx, p7_triple_args *args) {
  args->slots = choose_slots(ctx, *args);
  if (may_draft(ctx, args)) {
    draft_and_copy(ctx, args);
    return;
  }
  args->stash = open_stash(ctx, args->out.rows, args->slots);
  const bool deferred = run_passes(ctx, &p7_triple_count_kernel, *args).deferred;
  const int64_t entries = p7_scan(ctx, args->out.start, args->out.rows);
  if (entries * ENTRY_BYTES + (int64_t)start_bytes(&args->out) > room_below_peak(ctx))
    close_stash(ctx, &args->stash);
  allocate_entries(ctx, &args->out, entries);
  if (deferred)
    run_passes(ctx, &p7_triple_fill_kernel, *args);
  else /* the same tables hold the same rows again, so the host need not wait to hear of it */
    run_pass(ctx, &p7_triple_fill_kernel, args);
  close_stash(ctx, &args->stash);
}

static void record_shape(p7_context *ctx, const p7_triple_args *args, p7_product_shape *shape) {
  if (!shape->start)
    shape->start = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_TRANSFER, 1, start_bytes(&args->out));
  p7_copy(ctx, shape->start, args->out.start, start_bytes(&args->out));
  shape->entries = args->out.entries;
  shape->slots = args->slots;
}

static p7_csr own_product(p7_context *ctx, const p7_triple *triple, p7_product_shape *shape) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_triple_args args = {
      .triple = *triple, .out = {.rows = triple->rows}, .items = triple->rows, .stride = 1};
  args.out.start = P7_SCRATCH(ctx, (int64_t)triple->rows + 1, int64_t);
  int64_t *reports = P7_ZEROS(ctx, P7_USE_SCRATCH, REPORTS, int64_t);
  if (!reports)
    return (p7_csr){0};
  args.deferred_count = reports + DEFERRED;
  args.misfit = reports + MISFIT;
  if (!shape || !shape->start || !fill_shape(ctx, &args, shape)) {
    count_and_fill(ctx, &args);
    if (shape)
      record_shape(ctx, &args, shape);
  }
  p7_csr_keep(ctx, &args.out, P7_USE_MATRIX);
  p7_scratch_rewind(ctx, mark);
  p7_csr_keep(ctx, &args.out, P7_USE_SCRATCH);
  return args.out;
}

/* Frees `top`. */
static p7_csr stack(p7_context *ctx, p7_csr top, const p7_csr *bottom) {
  if (bottom->rows == 0)
    return top;
  p7_csr both = {.rows = top.rows + bottom->rows, .entries = top.entries + bottom->entries};
  both.start = P7_SCRATCH(ctx, (int64_t)both.rows + 1, int64_t);
  both.column = P7_SCRATCH(ctx, both.entries, int32_t);
  both.value.exact = P7_SCRATCH(ctx, both.entries, double);
  P7_LAUNCH(ctx, p7_csr_place, (int64_t)top.rows + 1, top, both, 0, 0);
  P7_LAUNCH(ctx, p7_csr_place, (int64_t)bottom->rows + 1, *bottom, both, top.rows, top.entries);
  p7_csr_free(ctx, &top);
  return both;
}

/* a * b by cuSPARSE. Frees b. */
static p7_csr vendor_product(p7_context *ctx, p7_spgemm spgemm, const p7_sparse *a, p7_csr b,
                             int32_t columns) {
  p7_csr left = p7_sparse_to_csr(ctx, a);
  p7_csr product = {0};
  if (p7_ok(ctx))
    p7_vendor_multiply(ctx, spgemm, &left, &b, columns, &product);
  p7_csr_free(ctx, &left);
  p7_csr_free(ctx, &b);
  return product;
}

p7_csr p7_triple_product(p7_context *ctx, p7_spgemm spgemm, const p7_triple *triple,
                         int32_t columns, p7_product_shape *shape) {
  if (spgemm == P7_SPGEMM_OWN || triple->pick || triple->rows == 0)
    return own_product(ctx, triple, shape);
  const p7_csr right = stack(ctx, p7_sparse_to_csr(ctx, &triple->right), &triple->right_ghosts);
  const p7_csr inner = vendor_product(ctx, spgemm, &triple->middle, right, columns);
  if (!triple->has_left)
    return inner;
  return vendor_product(ctx, spgemm, &triple->left, stack(ctx, inner, &triple->product_ghosts),
                        columns);
}
