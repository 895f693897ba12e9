/* The operator that CG sees, against a loop over the whole grid on the host. */
#include "tests/support/grid_cases.h"

#include "solver/linalg/vector.h"

static void check_advance(p7_context *ctx, const p7_case *p, p7_operator *op, p7_advance step,
                          const double *direction, const double *product) {
  double *x = p7_case_noise(p, 2), *r = p7_case_noise(p, 3);
  const p7_step_length length = {.alpha = 0.3, .scale = 4};
  p7_step_length *on_device = P7_SCRATCH(ctx, 1, p7_step_length);
  p7_upload(ctx, on_device, &length, sizeof length);
  step.length = on_device;
  step.x = p7_case_distribute(ctx, p, x, P7_DOUBLE);
  step.r = p7_case_distribute(ctx, p, r, P7_DOUBLE);
  step.scaled = p7_vector_new(ctx, P7_USE_SCRATCH, step.precision, op->rows);
  op->advance(ctx, op, &step);
  for (int64_t i = 0; i < p7_case_cells(p); i++) {
    x[i] += length.alpha * direction[i];
    r[i] -= length.alpha * product[i];
  }
  assert_close(p7_test_total_sum(ctx), p7_case_dot(p, r, r), 1e-11 * p7_case_dot(p, r, r));
  p7_case_assert_same(p, p7_case_collect(ctx, p, step.x, P7_DOUBLE), x, 1e-13);
  p7_case_assert_same(p, p7_case_collect(ctx, p, step.r, P7_DOUBLE), r, 1e-12);
  for (int64_t i = 0; i < p7_case_cells(p); i++)
    r[i] *= length.scale;
  p7_case_assert_same(p, p7_case_collect(ctx, p, step.scaled, step.precision), r, 1e-6);
  free(x);
  free(r);
}

static void check_stencil(p7_context *ctx, p7_case p, p7_precision precision) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_operator *op = p7_case_stencil(ctx, &p);
  double *x = p7_case_noise(&p, 1), *expected = p7_case_multiply(&p, x);
  const double energy = p7_case_dot(&p, x, expected);
  const void *part = p7_case_distribute(ctx, &p, x, precision);
  double *y = P7_SCRATCH(ctx, op->rows, double);
  op->multiply(ctx, op, precision, part, y, false);
  p7_case_assert_same(&p, p7_case_collect(ctx, &p, y, P7_DOUBLE), expected, 1e-12);
  op->multiply(ctx, op, precision, part, NULL, true);
  assert_close(p7_test_total_sum(ctx), energy, (precision == P7_SINGLE ? 1e-6 : 1e-11) * energy);
  check_advance(ctx, &p, op, (p7_advance){.precision = precision, .p = part}, x, expected);
  p7_stencil_destroy(ctx, op);
  p7_scratch_rewind(ctx, mark);
  free(x);
  free(expected);
}

static void stencil_is_the_defined_operator(void **state) {
  p7_context *ctx = *state;
  for (int number = 0; number < 60; number++)
    check_stencil(ctx, p7_case_random(number, 9, ctx->ranks), number % 4 / 2);
  for (int number = 0; number < 20; number++)
    check_stencil(ctx, p7_case_with_flow(p7_case_random(number, 9, ctx->ranks)), number % 2);
  for (int number = 0; number < 2; number++)
    check_stencil(ctx, p7_case_large(number, ctx->ranks), P7_SINGLE);
}

static void halos_to_oneself_change_nothing(void **state) {
  p7_context *ctx = *state;
  ctx->self_halos = ctx->ranks == 1;
  for (int number = 48; number < 96 && ctx->self_halos; number++) {
    ctx->gpu_layout = ctx->device || number % 4 < 2;
    check_stencil(ctx, p7_case_random(number, 14, 1), P7_DOUBLE);
  }
  assert_true(!ctx->self_halos || p7_timers_counts(ctx).exchanges > 0);
}

static void grids_beyond_the_indices_are_refused(void **state) {
  p7_context *ctx = *state;
  const int64_t cells[2][3] = {{1, 1, 1LL << 32}, {50000, 50000, 1}};
  for (int k = 0; k < 2; k++) {
    const p7_grid grid = {{cells[k][0], cells[k][1], cells[k][2]}, {1, 1, 1}, {1, 1, 1}, {0}};
    assert_null(p7_stencil_create(ctx, &grid, (p7_grid_fields){0}));
    assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
    assert_int_equal(ctx->arena.block_count, 0);
    p7_recover(ctx);
  }
}

P7_SUITE(stencil, P7_TEST(stencil_is_the_defined_operator),
         P7_TEST(halos_to_oneself_change_nothing), P7_TEST(grids_beyond_the_indices_are_refused))
