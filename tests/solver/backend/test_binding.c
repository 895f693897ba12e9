/* Binding and the way of the halos, on described machines. */
#include "solver/backend/binding.h"
#include "solver/backend/transport_choice.h"
#include "tests/support/harness.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_RANKS = 8, LETTERS = 4 };

typedef struct {
  char gpus[MAX_RANKS + 1]; /* the letter of each rank's GPU */
  p7_binding of[MAX_RANKS];
} outcome;

/* `lists` ends with NULL and holds for each rank the digit of its host, then a letter a GPU, which
 * is a capital if the GPU is near the rank's cores. */
static outcome bind_all(p7_context *ctx, const char *const *lists, bool share, const char *map) {
  p7_platform_settings settings = {.share_gpu = share};
  snprintf(settings.gpu_map, sizeof settings.gpu_map, "%s", map);
  p7_view views[MAX_RANKS] = {0};
  int ranks = 0;
  for (; lists[ranks]; ranks++) {
    p7_view *view = &views[ranks];
    view->host = lists[ranks][0] - '0';
    for (const char *letter = lists[ranks] + 1; *letter; letter++) {
      view->near[view->count] = isupper(*letter) ? P7_NEAR_YES : P7_NEAR_NO;
      view->gpus[view->count++].bytes[15] = (unsigned char)tolower(*letter);
    }
  }
  outcome result = {0};
  for (int r = 0; r < ranks; r++) {
    result.of[r] = p7_binding_choose(ctx, views, ranks, r, &settings);
    result.gpus[r] = lists[r][1 + result.of[r].device];
  }
  return result;
}

#define LISTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void assert_all_compute_on(p7_context *ctx, const char *const *lists, const char *gpus,
                                  bool hidden) {
  const outcome result = bind_all(ctx, lists, false, "");
  assert_string_equal(result.gpus, gpus);
  for (int r = 0; lists[r]; r++) {
    assert_int_equal(result.of[r].leader, r);
    assert_int_equal(result.of[r].hidden_peers, hidden);
  }
}

static void ranks_take_distinct_gpus(void **state) {
  assert_all_compute_on(*state, LISTS("0abcd", "0abcd", "0abcd", "0abcd"), "abcd", false);
  assert_all_compute_on(*state, LISTS("0abcd", "0abcd"), "ab", false);
  assert_all_compute_on(*state, LISTS("0c", "0a", "0d", "0b"), "cadb", true);
  assert_all_compute_on(*state, LISTS("0abcd", "0bcda", "0cdab", "0dabc"), "abcd", false);
  assert_all_compute_on(*state, LISTS("0ab", "1cd", "0ab", "1cd"), "acbd", false);
  assert_all_compute_on(*state, LISTS("0ab", "0ab", "0cd", "0cd"), "abcd", true);
  assert_all_compute_on(*state, LISTS("0ab", "0bc", "0a"), "bca", true);
}

static void ranks_take_the_gpus_near_their_cores(void **state) {
  assert_all_compute_on(*state, LISTS("0ABcd", "0abCD", "0ABcd", "0abCD"), "ACBD", false);
  assert_all_compute_on(*state, LISTS("0abcD", "0abCd", "0aBcd", "0Abcd"), "DCBA", false);
  assert_all_compute_on(*state, LISTS("0aBc", "0abC", "0Abc"), "BCA", false);
  assert_all_compute_on(*state, LISTS("0abCD", "0abCD"), "CD", false);
  assert_all_compute_on(*state, LISTS("0Ab", "0Ab"), "Ab", false);
  assert_string_equal(bind_all(*state, LISTS("0Ab", "0aB", "0Ab", "0aB"), false, "").gpus, "ABAB");
  assert_string_equal(bind_all(*state, LISTS("0aB", "0Ab"), false, "0,1").gpus, "ab");
}

static void ranks_beyond_the_gpus_follow_a_neighbour(void **state) {
  const char *const *lists = LISTS("0ab", "0ab", "0ab", "0ab", "0ab", "1c", "1c");
  const outcome alone = bind_all(*state, lists, false, "");
  const outcome shared = bind_all(*state, lists, true, "");
  const int leaders[] = {0, 0, 0, 3, 3, 5, 5};
  const int sharers[] = {3, 3, 3, 2, 2, 2, 2};
  assert_string_equal(alone.gpus, "aaabbcc");
  assert_string_equal(shared.gpus, "aaabbcc");
  for (int r = 0; lists[r]; r++) {
    assert_int_equal(alone.of[r].leader, leaders[r]);
    assert_int_equal(alone.of[r].sharers, 1);
    assert_int_equal(shared.of[r].leader, r);
    assert_int_equal(shared.of[r].sharers, sharers[r]);
  }
}

static void a_map_goes_by_local_rank(void **state) {
  const char *const *lists = LISTS("0abc", "1def", "0abc", "1def", "0abc");
  assert_string_equal(bind_all(*state, lists, false, "2,0,1,7").gpus, "cfadb");
  const outcome repeated = bind_all(*state, lists, false, "1,2");
  assert_string_equal(repeated.gpus, "becfb");
  assert_int_equal(repeated.of[4].leader, 0);
}

static void a_bad_map_is_refused(void **state) {
  p7_context *ctx = *state;
  const char *const maps[] = {"0,2", "0,",  ",0",    "0,,1",
                              "-1",  "0;1", "0,1,x", "99999999999999999999"};
  for (int k = 0; k < P7_COUNT_OF(maps); k++) {
    bind_all(ctx, LISTS("0ab", "0ab"), false, maps[k]);
    assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
    assert_non_null(strstr(ctx->failure.message, "--gpu-map"));
    p7_recover(ctx);
  }
}

static int squared_loads(const char *gpus) {
  int sum = 0;
  for (const char *a = gpus; *a; a++)
    for (const char *b = gpus; *b; b++)
      sum += *a == *b;
  return sum;
}

static int best_by_trying_all(const char *const *lists, char *gpus, int rank) {
  if (!lists[rank])
    return squared_loads(gpus);
  int best = INT32_MAX;
  for (const char *letter = lists[rank] + 1; *letter; letter++) {
    gpus[rank] = *letter;
    const int found = best_by_trying_all(lists, gpus, rank + 1);
    best = P7_MIN(best, found);
  }
  return best;
}

static void random_views_are_balanced_as_well_as_possible(void **state) {
  for (uint64_t seed = 0; seed < 400; seed++) {
    char text[MAX_RANKS][LETTERS + 2] = {0};
    const char *lists[MAX_RANKS] = {0};
    for (uint64_t r = 0; r <= seed % 7; r++) {
      const uint64_t bits = p7_hash(8 * seed + r);
      char *end = text[r];
      *end++ = '0';
      for (uint64_t k = 0; k < LETTERS; k++)
        if (k == 0 || (bits >> (8 + 2 * k)) % 3 == 0)
          *end++ = (char)('a' + (bits + k) % LETTERS);
      lists[r] = text[r];
    }
    char gpus[MAX_RANKS + 1] = {0};
    assert_int_equal(squared_loads(bind_all(*state, lists, false, "").gpus),
                     best_by_trying_all(lists, gpus, 0));
  }
}

static void halos_go_directly_only_when_that_is_safe(void **state) {
  p7_context *ctx = *state;
  assert_true(p7_transport_choose(ctx, P7_HALOS_AUTO, P7_AWARE_YES, P7_GPUS_SHARED).direct);
  assert_false(p7_transport_choose(ctx, P7_HALOS_AUTO, P7_AWARE_YES, P7_GPUS_HIDDEN).direct);
  assert_false(p7_transport_choose(ctx, P7_HALOS_AUTO, P7_AWARE_PERHAPS, P7_GPUS_SHARED).direct);
  assert_false(p7_transport_choose(ctx, P7_HALOS_AUTO, P7_AWARE_NO, P7_GPUS_SHARED).direct);
  assert_false(p7_transport_choose(ctx, P7_HALOS_HOST, P7_AWARE_YES, P7_GPUS_SHARED).direct);
  assert_true(p7_transport_choose(ctx, P7_HALOS_DIRECT, P7_AWARE_PERHAPS, P7_GPUS_HIDDEN).direct);
  assert_ok(ctx);
  assert_false(p7_transport_choose(ctx, P7_HALOS_DIRECT, P7_AWARE_NO, P7_GPUS_SHARED).direct);
  assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
  assert_non_null(strstr(ctx->failure.message, "CUDA-aware"));
  p7_recover(ctx);
}

static void smcuda_starts_on_the_gpu_that_binding_deals(void **state) {
  p7_context *ctx = *state;
  setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "8", 1);
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", "5", 1);
  setenv("OMPI_MCA_btl", "self,smcuda", 1);
  assert_int_equal(p7_transport_early_device(8), 5);
  assert_int_equal(p7_transport_early_device(4), 2);
  assert_int_equal(p7_transport_early_device(1), 0);
  assert_int_equal(p7_transport_early_device(0), -1);
  setenv("OMPI_MCA_btl", "^smcuda", 1);
  assert_int_equal(p7_transport_early_device(8), -1);
  unsetenv("OMPI_MCA_btl");
  assert_int_equal(p7_transport_early_device(8), -1);

  assert_false(p7_transport_choose(ctx, P7_HALOS_AUTO, P7_AWARE_YES, P7_GPUS_MOVED).direct);
  assert_ok(ctx);
  assert_false(p7_transport_choose(ctx, P7_HALOS_DIRECT, P7_AWARE_YES, P7_GPUS_MOVED).direct);
  assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
  p7_recover(ctx);
}

P7_SUITE(binding, P7_TEST(ranks_take_distinct_gpus), P7_TEST(ranks_take_the_gpus_near_their_cores),
         P7_TEST(ranks_beyond_the_gpus_follow_a_neighbour), P7_TEST(a_map_goes_by_local_rank),
         P7_TEST(a_bad_map_is_refused), P7_TEST(random_views_are_balanced_as_well_as_possible),
         P7_TEST(halos_go_directly_only_when_that_is_safe),
         P7_TEST(smcuda_starts_on_the_gpu_that_binding_deals))
