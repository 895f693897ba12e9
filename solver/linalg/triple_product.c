#include "solver/linalg/triple_product.h"

#include "solver/backend/backend.h"
#include "solver/backend/vendor.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/triple_product_kernels.h"

enum { SAMPLE_ROWS = 256, SAMPLE_SLOTS = 1024, LEAST_SLOTS = 16, MOST_SLOW_TEAMS = 256 };

/* Tables too large for fast memory are taken for as many rows at a time as there is room for. */
static void run_pass(p7_context *ctx, const p7_kernel *kernel, p7_triple_args *args) {
  args->teams = args->items;
  args->workspace = NULL;
  if (args->slots > P7_TRIPLE_FAST_SLOTS) {
    const int64_t bytes = (int64_t)args->slots * P7_TRIPLE_SLOT_BYTES;
    const int64_t affordable = P7_MIN(p7_arena_room(ctx), (int64_t)64 << 20) / bytes;
    args->teams = (int32_t)P7_MAX(P7_MIN(affordable, P7_MIN(args->items, MOST_SLOW_TEAMS)), 1);
    args->workspace = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, args->teams, (size_t)bytes);
  }
  p7_fill_bytes(ctx, args->deferred_count, 0, sizeof *args->deferred_count);
  p7_launch(ctx, kernel, args->teams, args);
  p7_free(ctx, args->workspace);
}

/* Rows that do not fit a pass's tables go on to one with larger ones. */
static void run_passes(p7_context *ctx, const p7_kernel *kernel, p7_triple_args args) {
  const int64_t mark = p7_scratch_mark(ctx);
  while (args.items > 0 && p7_ok(ctx)) {
    args.deferred = P7_SCRATCH(ctx, args.items, int32_t);
    run_pass(ctx, kernel, &args);
    args.list = args.deferred;
    args.items = (int32_t)p7_read_int64(ctx, args.deferred_count, 0);
    if (args.items > 0)
      args.slots = p7_local_count(ctx, 4 * (int64_t)args.slots, "slots for a row of a product");
  }
  p7_scratch_rewind(ctx, mark);
}

/* A table for the longest of a few rows. */
static int32_t choose_slots(p7_context *ctx, p7_triple_args args) {
  args.stride = (args.items / SAMPLE_ROWS) | 1;
  args.items = (int32_t)p7_divide_up(args.items, args.stride);
  args.slots = SAMPLE_SLOTS;
  args.deferred = P7_SCRATCH(ctx, args.items, int32_t);
  run_pass(ctx, &p7_triple_count_kernel, &args);
  double *longest = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, double);
  P7_LAUNCH(ctx, p7_longest_row, args.items, .length = args.out.start, .stride = args.stride,
            .maxima = longest);
  const double length = p7_read_double(ctx, longest, 0);
  int32_t slots = LEAST_SLOTS;
  while (p7_triple_capacity(slots) < length)
    slots *= 2;
  p7_free(ctx, longest);
  p7_free(ctx, args.deferred);
  return slots;
}

static double largest_right_value(p7_context *ctx, const p7_triple *triple) {
  const p7_sparse *right = &triple->right;
  if (!p7_sparse_has_values(right))
    return 1;
  double *largest = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, double);
  P7_LAUNCH(ctx, p7_largest_value, right->stored, right->value, largest);
  P7_LAUNCH(ctx, p7_largest_value, right->rest.entries, right->rest.value, largest);
  P7_LAUNCH(ctx, p7_largest_value, triple->right_ghosts.entries, triple->right_ghosts.value,
            largest);
  const double result = p7_read_double(ctx, largest, 0);
  p7_free(ctx, largest);
  return result;
}

static p7_csr own_product(p7_context *ctx, const p7_triple *triple) {
  p7_triple_args args = {.triple = *triple, .items = triple->rows, .stride = 1};
  args.out.start = P7_SCRATCH(ctx, (int64_t)triple->rows + 1, int64_t);
  args.deferred_count = P7_SCRATCH(ctx, 1, int64_t);
  args.slots = choose_slots(ctx, args);
  run_passes(ctx, &p7_triple_count_kernel, args);
  args.out = p7_csr_from_counts(ctx, args.out.start, triple->rows, true);
  args.right_max = largest_right_value(ctx, triple);
  run_passes(ctx, &p7_triple_fill_kernel, args);
  p7_free(ctx, args.deferred_count);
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
                         int32_t columns) {
  if (spgemm == P7_SPGEMM_OWN || triple->pick || triple->rows == 0)
    return own_product(ctx, triple);
  const p7_csr right = stack(ctx, p7_sparse_to_csr(ctx, &triple->right), &triple->right_ghosts);
  const p7_csr inner = vendor_product(ctx, spgemm, &triple->middle, right, columns);
  if (!triple->has_left)
    return inner;
  return vendor_product(ctx, spgemm, &triple->left, stack(ctx, inner, &triple->product_ghosts),
                        columns);
}
