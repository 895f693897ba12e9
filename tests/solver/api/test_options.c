/* The settings and their option table, through the public interface. */
#include "tests/support/library.h"

#include <stdio.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NOTHING ((const char *const[]){NULL})

static void assert_value(const p7_settings *settings, const char *name, const char *value,
                         p7_origin origin) {
  char text[P7_OPTION_TEXT_SIZE];
  assert_int_equal(p7_settings_get(settings, name, text), P7_OK);
  assert_string_equal(text, value);
  assert_int_equal(p7_settings_origin(settings, name), origin);
}

static void a_copy_has_the_values_and_their_origins(void **state) {
  (void)state;
  p7_settings *settings = p7_test_settings(LIST("cycle", "v", "arena", "2kB"));
  assert_int_equal(p7_settings_set(settings, "restart", "0"), P7_BAD_INPUT);
  p7_settings *copy = p7_settings_copy(settings);
  p7_settings_destroy(settings);
  assert_value(copy, "cycle", "v", P7_ORIGIN_NAMED);
  assert_value(copy, "arena", "2000", P7_ORIGIN_NAMED);
  assert_value(copy, "restart", "30", P7_ORIGIN_DEFAULT);
  char text[P7_OPTION_TEXT_SIZE] = "stale";
  assert_int_equal(p7_settings_get(copy, "cylce", text), P7_BAD_INPUT);
  assert_string_equal(text, "");
  assert_null(p7_settings_option(-1));
  p7_settings_destroy(copy);
}

static void single_vectors_raise_only_a_tolerance_that_is_not_named(void **state) {
  (void)state;
  p7_settings *settings = p7_test_settings(LIST("single-vectors", "yes"));
  assert_value(settings, "tol", "1e-06", P7_ORIGIN_DEFAULT);
  p7_settings_set(settings, "tol", "1e-8");
  assert_value(settings, "tol", "1e-08", P7_ORIGIN_NAMED);
  p7_settings_destroy(settings);
}

static const char amgx_text[] =
    "config_version=2,solver(s)=PCG,s:max_iters=7,s:monitor_residual=1,s:gmres_n_restart=5,"
    "s:preconditioner(a)=AMG,a:max_iters=1,a:presweeps=3,a:smoother(c)=CHEBYSHEV_POLY,"
    "c:chebyshev_polynomial_order=40";

static void named_options_win_over_a_config(void **state) {
  (void)state;
  p7_settings *settings = p7_test_settings(LIST("max-iters", "9"));
  p7_amgx_config config;
  assert_int_equal(p7_settings_load_amgx(settings, MPI_COMM_WORLD, NULL, amgx_text, &config),
                   P7_OK);
  assert_value(settings, "max-iters", "9", P7_ORIGIN_NAMED);
  assert_value(settings, "presweeps", "3", P7_ORIGIN_CONFIG);
  assert_value(settings, "cycle", "v", P7_ORIGIN_CONFIG);
  assert_value(settings, "restart", "30", P7_ORIGIN_DEFAULT);
  assert_string_equal(config.without_effect, "s:gmres_n_restart=5 (no solver in use reads it)\n");
  assert_non_null(strstr(config.notes, "degree 40 runs with degree 32\n"));
  assert_non_null(strstr(config.effective, "\"max_iters\": 7"));
  p7_amgx_config_destroy(&config);

  assert_int_equal(p7_settings_load_amgx(settings, MPI_COMM_WORLD, "/no/such.json", NULL, &config),
                   P7_BAD_INPUT);
  assert_non_null(strstr(p7_settings_message(settings), "/no/such.json: cannot be read"));
  assert_null(config.effective);
  assert_value(settings, "presweeps", "3", P7_ORIGIN_CONFIG);

  assert_int_equal(p7_settings_load_amgx(settings, MPI_COMM_NULL, NULL, amgx_text, NULL),
                   P7_BAD_INPUT);

  p7_settings_set(settings, "precond", "auto");
  assert_int_equal(p7_settings_load_amgx(settings, MPI_COMM_WORLD, NULL, amgx_text, NULL), P7_OK);
  assert_value(settings, "presweeps", "auto", P7_ORIGIN_DEFAULT);
  assert_value(settings, "cycle", "v", P7_ORIGIN_DEFAULT);
  p7_settings_destroy(settings);
}

/* ---- Every option acts, is refused, or is named as without effect ---- */

enum { EDGE = 10 };

typedef enum { MATRIX, STENCIL, ZERO_DIAGONAL } problem;

typedef struct {
  p7_status status;
  char facts[512];     /* all that a caller can see of the solve */
  char warnings[4096]; /* rank 0's */
} observation;

static void keep_warning(void *user, p7_log_level level, const char *line) {
  char *warnings = ((observation *)user)->warnings;
  const size_t used = strlen(warnings);
  if (level == P7_LOG_WARNING)
    snprintf(warnings + used, sizeof((observation *)0)->warnings - used, "%s\n", line);
}

static int times_named(const observation *seen, const char *name) {
  char words[128];
  snprintf(words, sizeof words, "--%s is without effect", name);
  int times = 0;
  for (const char *at = seen->warnings; (at = strstr(at, words)); at++)
    times++;
  return times;
}

static p7_status give(p7_solver *solver, problem kind, p7_test_system *system) {
  for (int32_t i = 0; kind == ZERO_DIAGONAL && i < system->rows; i++)
    system->value[system->start[i]] = 0;
  if (kind != STENCIL)
    return p7_test_system_give(solver, system);
  const p7_grid grid = {{EDGE, EDGE, EDGE}, {1, 1, 1}, {1, 1, 1}, {P7_DIRICHLET}};
  const p7_status status = p7_solver_begin_grid(solver, &grid, NULL);
  return status ? status : p7_solver_end_grid(solver, false);
}

static void solve(p7_solver *solver, problem kind, observation *seen) {
  p7_test_system system = p7_test_system_create((p7_test_recipe){EDGE, 1, 2, 0});
  seen->status = give(solver, kind, &system);
  if (!seen->status)
    seen->status = p7_solver_setup(solver);
  if (!seen->status)
    seen->status = p7_solver_solve(solver, P7_MEMORY_HOST, system.b, system.x);
  double sum = 0;
  for (int32_t i = 0; i < system.rows; i++)
    sum += system.x[i];
  const p7_krylov_result *result = &p7_solver_outcome(solver)->krylov;
  const p7_placement *placement = p7_solver_placement(solver);
  const bool capped = p7_solver_memory(solver).cap == 123456789;
  snprintf(seen->facts, sizeof seen->facts, "%d %lld %a %a %a %d %d %d %d %d %d", seen->status,
           (long long)result->iterations, result->relative_residual, result->initial_norm, sum,
           capped, placement->reserve_bytes == 123456789, placement->on_gpu,
           placement->bindings[0].threads, p7_solver_kernel_tally(solver, 0) != NULL,
           p7_solver_context(solver)->checking);
  p7_test_system_destroy(&system);
}

/* Later lists override earlier ones. */
static observation observe(problem kind, const char *const *first, const char *const *second,
                           const char *const *third) {
  observation seen = {0};
  p7_settings *settings = p7_test_settings(first);
  p7_test_settings_set(settings, second);
  p7_test_settings_set(settings, third);
  p7_solver *solver = NULL;
  seen.status = p7_solver_create(MPI_COMM_WORLD, settings, keep_warning, &seen, &solver);
  if (seen.status == P7_OK)
    solve(solver, kind, &seen);
  p7_solver_destroy(solver);
  p7_settings_destroy(settings);
  MPI_Bcast(&seen, sizeof seen, MPI_BYTE, 0, MPI_COMM_WORLD);
  return seen;
}

typedef struct {
  const char *name, *value;
  const char *with[3]; /* an option that lets this one show within a few iterations */
  bool guard;          /* it shows only where the default method needs a fallback */
  bool needs_gpus;     /* on a GPU it shows only with several of them */
} option_case;

static const option_case cases[] = {
    {"solver", .value = "bicgstab"},
    {"precond", .value = "none"},
    {"tol", .value = "0.99"},
    {"max-iters", .value = "1"},
    {"fixed-iterations", "yes", .with = {"tol", "0.99"}},
    {"single-vectors", .value = "yes"},
    {"all-double", .value = "yes"},
    {"norm", .value = "l1"},
    {"stop-rule", "absolute", .with = {"tol", "0.99"}},
    {"alt-tol", .value = "0.99"},
    {"alt-tol", "0.99", .with = {"stop-rule", "combined"}},
    {"restart", .value = "2"},
    {"idr-dimension", .value = "2"},
    {"precond-repeats", .value = "2"},
    {"arena", .value = "123456789"},
    {"reserve", .value = "123456789"},
    {"no-fallback", "yes", .guard = true},
    {"backend", "cuda", .needs_gpus = true},
    {"share-gpu", "yes", .needs_gpus = true},
    {"gpu-map", "0", .needs_gpus = true},
    {"halos", "direct", .needs_gpus = true},
    {"self-halos", .value = "yes"},
    {"threads", .value = "2"},
    {"vendor-spmv", "yes", .needs_gpus = true},
    {"spgemm", "alg1", .needs_gpus = true},
    {"profile", .value = "yes"},
    {"checking", "yes", .with = {"checking", "no"}},
    {"selector", .value = "hmis"},
    {"strength", .value = "0.6"},
    {"max-row-sum", .value = "0.01"},
    {"aggressive-levels", .value = "0"},
    {"interp-width", .value = "1"},
    {"pairwise-passes", .value = "1"},
    {"plain-levels", .value = "0"},
    {"overcorrection", .value = "1.2"},
    {"correction", .value = "residual"},
    {"cycle", .value = "w"},
    {"cycle-iters", .value = "1"},
    {"max-levels", .value = "2"},
    {"coarse-rows", .value = "500"},
    {"direct-coarse", .value = "no"},
    {"coarse-sweeps", .value = "5"},
    {"smoother", .value = "l1-jacobi"},
    {"presweeps", .value = "2"},
    {"postsweeps", .value = "2"},
    {"weight", .value = "0.7"},
    {"degree", .value = "3"},
    {"lambda-min", .value = "0.4"},
    {"lambda-max", .value = "2.5"},
    {"ilu-sweeps", .value = "1"},
    {"ilu-fill", .value = "1.2"},
};

/* Few iterations, on at least three levels. */
#define CONTEXT(...)                                                                               \
  { "max-iters", "3", "coarse-rows", "20", __VA_ARGS__ }

static const char *const contexts[][12] = {
    CONTEXT(NULL),
    CONTEXT("precond", "classical", "solver", "gmres", "smoother", "jacobi"),
    CONTEXT("selector", "pairwise", "smoother", "dilu"),
    CONTEXT("cycle", "k", "smoother", "chebyshev"),
    CONTEXT("correction", "energy", "direct-coarse", "no", "smoother", "gauss-seidel"),
    CONTEXT("max-levels", "1", "solver", "fgmres"),
    CONTEXT("precond", "jacobi", "solver", "idr"),
    CONTEXT("precond", "smoother"),
    CONTEXT("precond", "ilu0"),
    CONTEXT("precond", "parilut"),
    CONTEXT("precond", "none"),
    CONTEXT("precond", "structured"),
};

static bool has_case(const char *name) {
  for (int k = 0; k < P7_COUNT_OF(cases); k++)
    if (!strcmp(cases[k].name, name))
      return true;
  return false;
}

static bool has_value(const char *const *context, const char *name, const char *value) {
  for (; context[0]; context += 2)
    if (!strcmp(context[0], name) && !strcmp(context[1], value))
      return true;
  return false;
}

/* Pairs of a context and an option where the rule of `judge` is too strict. */
static bool is_exception(const char *const *context, const option_case *c) {
  const bool acts_in_part =
      has_value(context, "selector", "pairwise") && !strcmp(c->name, "strength");
  const bool too_large_to_invert =
      has_value(context, "max-levels", "1") && !strcmp(c->name, "direct-coarse");
  return acts_in_part || too_large_to_invert;
}

/* Either the run is refused, or it differs, or the option is named; and never the last two. */
static bool judge(int number, const observation *plain, const option_case *c) {
  const char *const *context = contexts[number];
  if (has_value(context, c->name, c->value) || (c->guard && number > 0) ||
      (c->needs_gpus && p7_test_on_cuda()))
    return true;
  const problem kind = c->guard                                      ? ZERO_DIAGONAL
                       : has_value(context, "precond", "structured") ? STENCIL
                                                                     : MATRIX;
  const observation before =
      c->with[0] || c->guard ? observe(kind, context, c->with, NOTHING) : *plain;
  const observation after = observe(kind, context, c->with, LIST(c->name, c->value));
  const bool differs = strcmp(before.facts, after.facts) != 0;
  if (after.status == P7_BAD_INPUT || times_named(&after, c->name) == !differs ||
      is_exception(context, c))
    return true;
  print_error("context %d: --%s %s %s\n%s", number, c->name, c->value,
              differs ? "acts, but is named" : "does nothing, and is not named", after.warnings);
  return false;
}

/* The other contexts add nothing on more ranks or on a GPU, where they take long. */
static void every_option_acts_or_is_refused_or_named(void **state) {
  const p7_context *ctx = *state;
  const int count = p7_context_ranks(ctx) > 1 || p7_test_on_cuda() ? 1 : P7_COUNT_OF(contexts);
  for (int k = 0; p7_settings_option(k); k++)
    if (!has_case(p7_settings_option(k)->name))
      fail_msg("--%s has no case", p7_settings_option(k)->name);
  int faults = 0;
  for (int number = 0; number < count; number++) {
    const problem kind = has_value(contexts[number], "precond", "structured") ? STENCIL : MATRIX;
    const observation plain = observe(kind, contexts[number], NOTHING, NOTHING);
    assert_int_equal(plain.status, P7_NOT_CONVERGED);
    for (int k = 0; k < P7_COUNT_OF(cases); k++)
      faults += !judge(number, &plain, &cases[k]);
  }
  assert_int_equal(faults, 0);
}

static void a_value_beyond_a_limit_is_named(void **state) {
  (void)state;
  static const struct {
    const char *name, *beyond, *limit, *with[3];
  } limits[] = {{"degree", "100", "32", {"smoother", "chebyshev"}},
                {"interp-width", "9", "8", {NULL}},
                {"lambda-min", "0", "auto", {NULL}},
                {"coarse-sweeps", "0", "1", {"direct-coarse", "no"}},
                {"presweeps", "0", "1", {"precond", "smoother"}}};
  for (int k = 0; k < P7_COUNT_OF(limits); k++) {
    const char *name = limits[k].name;
    const observation beyond =
        observe(MATRIX, contexts[0], limits[k].with, LIST(name, limits[k].beyond));
    const observation at =
        observe(MATRIX, contexts[0], limits[k].with, LIST(name, limits[k].limit));
    assert_string_equal(beyond.facts, at.facts);
    assert_true(times_named(&beyond, name) == 1 && times_named(&at, name) == 0);
  }
}

static void a_named_method_is_never_replaced(void **state) {
  (void)state;
  static const char *const named[][3] = {
      {"cycle", "v"}, {"selector", "mis2"}, {"smoother", "l1-chebyshev"}, {"plain-levels", "1"}};
  assert_int_equal(observe(ZERO_DIAGONAL, LIST("smoother", "auto"), NOTHING, NOTHING).status,
                   P7_OK);
  for (int k = 0; k < P7_COUNT_OF(named); k++)
    assert_int_equal(observe(ZERO_DIAGONAL, named[k], NOTHING, NOTHING).status, P7_BAD_INPUT);
}

P7_SUITE(options, P7_TEST(a_copy_has_the_values_and_their_origins),
         P7_TEST(single_vectors_raise_only_a_tolerance_that_is_not_named),
         P7_TEST(named_options_win_over_a_config),
         P7_TEST(every_option_acts_or_is_refused_or_named),
         P7_TEST(a_value_beyond_a_limit_is_named), P7_TEST(a_named_method_is_never_replaced))
