/* Placement on the machine at hand, with all ranks on one host. */
#include "solver/backend/placement.h"
#include "tests/support/harness.h"

#include <sys/sysinfo.h>

static p7_platform_settings settings_under_test(void) {
  p7_platform_settings settings = p7_settings_default().platform;
  settings.backend = p7_test_on_cuda() ? P7_BACKEND_CUDA : P7_BACKEND_CPU;
  settings.gpu_map[0] = '0';
  return settings;
}

static p7_status place(p7_placement *placement, p7_context *ctx,
                       const p7_platform_settings *settings) {
  p7_context_init(ctx, MPI_COMM_WORLD);
  return p7_placement_open(placement, ctx, settings);
}

static void one_rank_computes_for_each_device(void **state) {
  (void)state;
  const p7_platform_settings settings = settings_under_test();
  p7_placement placement;
  p7_context ctx;
  assert_int_equal(place(&placement, &ctx, &settings), P7_OK);
  const bool gpu = p7_test_on_cuda();
  assert_int_equal(placement.computing_ranks, gpu ? 1 : placement.ranks);
  assert_int_equal(placement.computes, !gpu || placement.rank == 0);
  assert_int_equal(placement.computing != MPI_COMM_NULL, placement.computes);
  assert_int_equal(ctx.device != NULL, gpu && placement.computes);
  assert_int_equal(ctx.ranks, placement.computing_ranks);
  int threads = 0;
  for (int r = 0; r < placement.ranks; r++) {
    const p7_rank_binding *binding = &placement.bindings[r];
    assert_int_equal(binding->leader, gpu ? 0 : r);
    assert_int_equal(strlen(binding->uuid), gpu ? 40 : 0);
    assert_in_range(binding->cores[0], '0', '9');
    threads += binding->threads;
  }
  assert_in_range(threads, placement.ranks, P7_MAX(placement.ranks, get_nprocs()));
  assert_non_null(P7_ZEROS(&ctx, P7_USE_SCRATCH, 1000, double));
  p7_placement_close(&placement, &ctx);
}

static void sharers_stay_within_the_device(void **state) {
  (void)state;
  p7_platform_settings settings = settings_under_test();
  settings.share_gpu = true;
  p7_placement placement;
  p7_context ctx;
  assert_int_equal(place(&placement, &ctx, &settings), P7_OK);
  assert_int_equal(ctx.ranks, placement.ranks);
  assert_true(placement.reserve_bytes > 0);
  assert_in_range(p7_all_sum(&ctx, ctx.arena.compute.cap), 1, placement.bindings[0].device_bytes);
  assert_int_equal(ctx.arena.host.cap < INT64_MAX, p7_test_on_cuda());
  p7_placement_close(&placement, &ctx);
}

static void settings_reach_the_context(void **state) {
  (void)state;
  p7_platform_settings settings = settings_under_test();
  settings.share_gpu = settings.checking = settings.profile = true;
  settings.threads = 3;
  settings.arena.value = 12345678;
  p7_placement placement;
  p7_context ctx;
  assert_int_equal(place(&placement, &ctx, &settings), P7_OK);
  assert_int_equal(ctx.arena.compute.cap, 12345678);
  assert_int_equal(ctx.threads, 3);
  assert_true(ctx.checking && ctx.timers.profile);
  p7_placement_close(&placement, &ctx);
}

P7_SUITE(placement, cmocka_unit_test(one_rank_computes_for_each_device),
         cmocka_unit_test(sharers_stay_within_the_device),
         cmocka_unit_test(settings_reach_the_context))
