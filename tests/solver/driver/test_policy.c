/* The policy alone: nothing is set up or solved. */
#include "solver/driver/policy.h"
#include "tests/support/harness.h"

static const p7_traits small = {
    .symmetric = true, .one_sign = true, .rows = 1000, .nonzeros = 7000};
static const p7_traits large = {.rows = 1000000, .nonzeros = 7000000};
static const p7_setback failed = {.kind = P7_SETBACK_FAILED};
static const p7_setback no_memory = {.kind = P7_SETBACK_NO_MEMORY};

static p7_settings settings_with(const char *name, const char *value) {
  p7_settings settings = p7_settings_default();
  if (name)
    assert_int_equal(p7_settings_set(&settings, name, value), P7_OK);
  return settings;
}

static p7_remedy first_remedy(p7_settings asked, p7_traits traits, p7_setback setback) {
  return p7_policy_next(&asked, &traits, (p7_policy){0}, setback).remedy;
}

/* The preconditioners that one setback, repeated, leads through, ended by -1. */
static void assert_chain(p7_traits traits, p7_setback setback, const int *expected) {
  const p7_settings asked = p7_settings_default();
  p7_decision next = p7_policy_next(&asked, &traits, (p7_policy){0}, setback);
  for (; *expected >= 0; expected++) {
    assert_int_equal(next.remedy, P7_REMEDY_METHOD);
    assert_int_equal(p7_plan_settings(&asked, &traits, next.policy.plan, NULL).precond, *expected);
    next = p7_policy_next(&asked, &traits, next.policy, setback);
  }
  assert_int_equal(next.remedy, P7_REMEDY_NONE);
}

static void methods_follow_in_the_order_of_the_manual(void **state) {
  (void)state;
  enum { LU = P7_PRECOND_AUTO, AMG = P7_PRECOND_CLASSICAL, ILU = P7_PRECOND_PARILUT };
  assert_chain(small, failed, (int[]){LU, AMG, AMG, ILU, -1});
  assert_chain(large, failed, (int[]){AMG, AMG, ILU, -1});
  assert_chain((p7_traits){.zero_diagonal = true, .rows = 50000},
               (p7_setback){.kind = P7_SETBACK_REFUSED}, (int[]){ILU, LU, -1});
  assert_chain(large, no_memory, (int[]){P7_PRECOND_AGGREGATION, P7_PRECOND_JACOBI, -1});
  assert_chain((p7_traits){.on_grid = true}, no_memory, (int[]){-1});
  assert_chain((p7_traits){.stencil = true}, failed, (int[]){-1});
  assert_chain((p7_traits){.stencil = true, .can_assemble = true}, failed,
               (int[]){P7_PRECOND_STRUCTURED, -1});
  assert_chain(small, (p7_setback){.kind = P7_SETBACK_ROUNDING}, (int[]){-1});
}

static void what_is_named_is_never_replaced(void **state) {
  (void)state;
  static const char *const named[][2] = {{"precond", "amg"},     {"cycle", "v"},
                                         {"selector", "mis2"},   {"plain-levels", "1"},
                                         {"smoother", "jacobi"}, {"no-fallback", "true"}};
  for (int k = 0; k < P7_COUNT_OF(named); k++) {
    const p7_settings asked = settings_with(named[k][0], named[k][1]);
    assert_int_equal(first_remedy(asked, small, failed), P7_REMEDY_NONE);
    assert_int_equal(first_remedy(asked, small, no_memory), P7_REMEDY_NONE);
  }
  const p7_setback of_cg = {.kind = P7_SETBACK_FAILED, .used_cg = true};
  assert_int_equal(first_remedy(settings_with("solver", "cg"), small, of_cg), P7_REMEDY_NONE);
  assert_int_equal(first_remedy(settings_with("precond", "amg"), small, of_cg), P7_REMEDY_GMRES);
}

static void single_precision_gives_way_under_any_method(void **state) {
  (void)state;
  p7_setback setback = {.kind = P7_SETBACK_TOO_SLOW, .used_cg = true, .single_at_fault = true};
  assert_int_equal(first_remedy(settings_with("solver", "cg"), small, setback), P7_REMEDY_DOUBLE);
  assert_int_equal(first_remedy(settings_with(NULL, NULL), (p7_traits){.stencil = true}, setback),
                   P7_REMEDY_DOUBLE);
  const p7_settings strict = settings_with("no-fallback", "true");
  assert_int_equal(first_remedy(strict, small, setback), P7_REMEDY_NONE);
  setback.refreshed = true;
  assert_int_equal(first_remedy(strict, small, setback), P7_REMEDY_REBUILD);
}

static void the_fastest_of_the_slow_plans_is_resumed_at_last(void **state) {
  (void)state;
  const p7_settings asked = p7_settings_default();
  const double rates[] = {0.01, 0.03, 0.02};
  p7_policy policy = {0};
  const p7_method_row *fastest = NULL;
  for (int k = 0; k < P7_COUNT_OF(rates); k++) {
    fastest = k == 1 ? policy.plan.fallback : fastest;
    const p7_setback slow = {.kind = P7_SETBACK_TOO_SLOW, .rate = rates[k]};
    policy = p7_policy_next(&asked, &large, policy, slow).policy;
  }
  policy = p7_policy_next(&asked, &large, policy, failed).policy;
  assert_true(fastest && policy.plan.fallback == fastest);
  assert_int_equal(p7_policy_next(&asked, &large, policy, failed).remedy, P7_REMEDY_NONE);
}

static void any_series_of_setbacks_ends(void **state) {
  (void)state;
  const p7_settings asked = p7_settings_default();
  for (uint64_t seed = 0; seed < 2000; seed++) {
    p7_decision next = {.remedy = P7_REMEDY_METHOD};
    for (uint64_t step = 0; next.remedy != P7_REMEDY_NONE; step++) {
      const uint64_t bits = p7_hash(seed * 1000 + step);
      const p7_setback setback = {.kind = (p7_setback_kind)(bits % P7_SETBACK_ROUNDING),
                                  .used_cg = (bits >> 8 & 1) && !next.policy.plan.gmres,
                                  .single_at_fault = bits >> 9 & 1,
                                  .nearly_singular = bits >> 10 & 1,
                                  .rate = p7_hash_unit(bits)};
      next = p7_policy_next(&asked, seed % 2 ? &small : &large, next.policy, setback);
      assert_true(step < 3 * (uint64_t)p7_method_count);
    }
  }
}

static void every_preconditioner_has_its_row(void **state) {
  (void)state;
  p7_settings asked = p7_settings_default();
  for (asked.precond = P7_PRECOND_AMG; asked.precond <= P7_PRECOND_NONE; asked.precond++) {
    const p7_method_row *row = p7_plan_row(&asked, &small, (p7_plan){0});
    assert_true(row->role == P7_ROLE_NAMED && row->precond == asked.precond);
    assert_int_equal(p7_plan_settings(&asked, &small, (p7_plan){0}, NULL).krylov.method,
                     asked.precond == P7_PRECOND_PARILUT ? P7_METHOD_GMRES : P7_METHOD_CG);
  }
}

P7_SUITE(policy, P7_TEST(methods_follow_in_the_order_of_the_manual),
         P7_TEST(what_is_named_is_never_replaced),
         P7_TEST(single_precision_gives_way_under_any_method),
         P7_TEST(the_fastest_of_the_slow_plans_is_resumed_at_last),
         P7_TEST(any_series_of_setbacks_ends), P7_TEST(every_preconditioner_has_its_row))
