/* A structured set-up that runs out of memory on one rank fails on all, and frees everything. */
#include "tests/support/grid_cases.h"

static void fail_each_allocation(p7_context *ctx, p7_case p) {
  bool failed = true;
  for (int64_t nth = 1; failed; nth++) {
    const p7_grid_fields fields = p7_case_fields(ctx, &p);
    ctx->arena.refuse_at = ctx->rank == 0 ? ctx->arena.serial + nth : 0;
    p7_operator *op = p7_stencil_create(ctx, &p.grid, fields);
    p7_preconditioner *cycle = op ? p7_case_cycle(ctx, op, P7_SINGLE) : NULL;
    failed = !cycle;
    assert_int_equal(ctx->failure.status, failed ? P7_OUT_OF_MEMORY : P7_OK);
    assert_true(failed || nth > 10);
    if (cycle)
      cycle->destroy(ctx, cycle);
    p7_stencil_destroy(ctx, op);
    assert_int_equal(ctx->arena.block_count, 0);
    ctx->arena.refuse_at = 0;
    p7_recover(ctx);
  }
}

static void any_allocation_may_fail_on_one_rank(void **state) {
  p7_context *ctx = *state;
  for (int variable = 0; variable < 5; variable++) {
    const p7_case p =
        p7_case_split((p7_case){{{7, 6, 2}, {1, 1, 1}, {1, 1, 1}, {P7_PERIODIC}},
                                .variable = variable,
                                .flow = variable == 2,
                                .medium = variable < 3 ? P7_MILD : P7_BLOCKS + variable % 3},
                      ctx->ranks);
    fail_each_allocation(ctx, p);
  }
}

/* The smallest boxes whose smoother a GPU fuses. */
static void so_may_those_of_a_fused_level(void **state) {
  p7_context *ctx = *state;
  const int parts = P7_MIN(ctx->ranks, 2);
  const p7_case p = {
      .grid = {{60, 28, INT64_C(16) * parts}, {1, 1, parts}, {1, 1, 1}, {P7_DIRICHLET}}};
  ctx->gpu_layout = true;
  fail_each_allocation(ctx, p);
  fail_each_allocation(ctx, p7_case_made_of(p, P7_MILD));
}

P7_SUITE(grid_failures, P7_TEST(any_allocation_may_fail_on_one_rank),
         P7_TEST(so_may_those_of_a_fused_level))
