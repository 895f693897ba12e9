#include "solver/amgx/keys.h"
#include "solver/base/settings.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define V2 "config_version=2,"

typedef struct {
  p7_settings settings;
  p7_amgx_prints prints;
  char notes[4096], unused[4096];
} outcome;

static p7_amgx_config read_config(p7_context *ctx, const char *text, const char *overrides,
                                  p7_settings *settings) {
  const p7_path path = p7_test_text_file(ctx, text ? text : "");
  p7_amgx_config config;
  *settings = p7_settings_default();
  const p7_status status =
      p7_settings_load_amgx(settings, ctx->comm, text ? path.text : NULL, overrides, &config);
  p7_test_file_remove(ctx, &path);
  if (status)
    p7_fail(ctx, status, "%s", p7_settings_message(settings));
  p7_agree(ctx);
  return config;
}

/* Every config that is accepted must also come back the same from its saved form. */
static outcome translate(p7_context *ctx, const char *text, const char *overrides) {
  outcome result = {0};
  p7_amgx_config config = read_config(ctx, text, overrides, &result.settings);
  assert_ok(ctx);
  result.prints = config.prints;
  snprintf(result.notes, sizeof result.notes, "%s", config.notes);
  snprintf(result.unused, sizeof result.unused, "%s", config.without_effect);

  p7_settings settings;
  p7_amgx_config again = read_config(ctx, config.effective, NULL, &settings);
  assert_ok(ctx);
  assert_true(settings.krylov.tolerance == result.settings.krylov.tolerance);
  assert_true(settings.smoother.weight == result.settings.smoother.weight);
  assert_int_equal(settings.krylov.max_iterations, result.settings.krylov.max_iterations);
  assert_int_equal(settings.precond, result.settings.precond);
  assert_int_equal(settings.amg.cycle, result.settings.amg.cycle);
  assert_string_equal(again.without_effect, "");
  p7_amgx_config_destroy(&config);
  p7_amgx_config_destroy(&again);
  return result;
}

static const char nested[] =
    "{\"config_version\": 2, \"determinism_flag\": 1,\n"
    " \"solver\": {\"solver\": \"FGMRES\", \"scope\": \"main\", \"gmres_n_restart\": 12.0,\n"
    "  \"tolerance\": 1e-5, \"convergence\": \"RELATIVE_INI\", \"monitor_residual\": 1,\n"
    "  \"obtain_timings\": 1, \"print_solve_stats\": true,\n"
    "  \"preconditioner\": {\"solver\": \"AMG\", \"algorithm\": \"AGGREGATION\", \"max_iters\": "
    "1,\n"
    "   \"selector\": \"SIZE_4\", \"cycle\": \"CGF\", \"presweeps\": 0, \"error_scaling\": 3,\n"
    "   \"smoother\": \"MULTICOLOR_GS\", \"relaxation_factor\": 0.75, \"print_grid_stats\": 1}}}";

static void nested_solvers_inherit_nothing(void **state) {
  const outcome o = translate(*state, nested, NULL);
  assert_int_equal(o.settings.krylov.method, P7_METHOD_FGMRES);
  assert_int_equal(o.settings.krylov.restart, 12);
  assert_int_equal(o.settings.krylov.stop_rule, P7_STOP_INITIAL);
  assert_int_equal(o.settings.krylov.max_iterations, 100);
  assert_false(o.settings.krylov.fixed_iterations);
  assert_int_equal(o.settings.precond, P7_PRECOND_AGGREGATION);
  assert_int_equal(o.settings.amg.pairwise_passes, 2);
  assert_int_equal(o.settings.amg.cycle, P7_CYCLE_K);
  assert_int_equal(o.settings.amg.correction, P7_CORRECTION_ENERGY);
  assert_int_equal(o.settings.smoother.kind, P7_SMOOTHER_GAUSS_SEIDEL);
  assert_int_equal(o.settings.smoother.presweeps, 0);
  assert_true(o.settings.smoother.weight == 0.9);
  assert_true(o.prints.timings && o.prints.grid_stats && !o.prints.solve_stats);
  assert_non_null(strstr(
      o.unused,
      "main_sub_preconditioner:relaxation_factor=0.75 (it is read from the scope 'default'"));
  assert_non_null(strstr(o.unused, "main:print_solve_stats=true"));
  assert_non_null(strstr(o.unused, "default:determinism_flag=1"));
  assert_non_null(strstr(o.notes, "SIZE_4"));
}

static void overrides_need_the_scope(void **state) {
  outcome o = translate(*state, nested, "tolerance=1e-8;relaxation_factor=0.5");
  assert_true(o.settings.krylov.tolerance == 1e-5);
  assert_true(o.settings.smoother.weight == 0.5);
  assert_non_null(strstr(o.unused, "default:tolerance=1e-8 (it is read from the scope 'main'"));
  o = translate(*state, nested, V2 "main:tolerance=1, main : tolerance = 1e-8,solver(main)=PCGF,");
  assert_true(o.settings.krylov.tolerance == 1e-8);
  assert_int_equal(o.settings.krylov.method, P7_METHOD_FCG);
  assert_non_null(strstr(o.unused, "main:gmres_n_restart=12"));
}

static void defaults_are_those_of_amgx(void **state) {
  const p7_settings s = translate(*state, "{}", NULL).settings;
  assert_int_equal(s.krylov.method, P7_METHOD_RICHARDSON);
  assert_int_equal(s.krylov.stop_rule, P7_STOP_ABSOLUTE);
  assert_true(s.krylov.tolerance == 1e-12 && s.krylov.fixed_iterations);
  assert_int_equal(s.precond, P7_PRECOND_CLASSICAL);
  assert_int_equal(s.amg.selector, P7_SELECTOR_PMIS);
  assert_int_equal(s.amg.aggressive_levels, 0);
  assert_int_equal(s.amg.interpolation_width, 0);
  assert_true(s.amg.strength_threshold == 0.25 && s.amg.max_row_sum == 1.1 && s.amg.direct_coarse);
  assert_int_equal(s.smoother.kind, P7_SMOOTHER_JACOBI);
}

static void legacy_files_are_read_in_both_versions(void **state) {
  outcome o =
      translate(*state,
                "\xEF\xBB\xBF# first\r\n\r\nconfig_version=2\r\nsolver(s)=PCG;s:max_iters=1e3\r\n"
                "  # s:norm=L2\r\ns:norm=LMAX\r\ns:preconditioner(p)=MULTICOLOR_DILU\r\n",
                NULL);
  assert_int_equal(o.settings.krylov.max_iterations, 1000);
  assert_int_equal(o.settings.krylov.norm, P7_NORM_MAX);
  assert_int_equal(o.settings.precond, P7_PRECOND_SMOOTHER);
  assert_int_equal(o.settings.smoother.presweeps, 100);
  o = translate(*state,
                "# a lone CR ends a line "
                "too\rsolver=JACOBI\nsmoother_weight=0\nconvergence=RELATIVE_MAX\ntolerance=0",
                NULL);
  assert_int_equal(o.settings.smoother.kind, P7_SMOOTHER_JACOBI);
  assert_true(o.settings.smoother.weight == 1 && o.settings.krylov.tolerance == 1e-12);
  o = translate(*state, NULL, V2 "solver=CG,preconditioner(p)=AMG");
  assert_int_equal(o.settings.precond, P7_PRECOND_NONE);
  assert_non_null(strstr(o.unused, "default:preconditioner=AMG"));
}

static void chebyshev_bounds_allow_for_the_weight(void **state) {
  const p7_smoother_settings s =
      translate(*state, NULL,
                V2 "smoother(c)=CHEBYSHEV,c:preconditioner(j)=JACOBI_L1,j:relaxation_factor=0.5,"
                   "c:chebyshev_lambda_estimate_mode=3,c:cheby_max_lambda=0.5")
          .settings.smoother;
  assert_int_equal(s.kind, P7_SMOOTHER_L1_CHEBYSHEV);
  assert_true(s.degree == 5 && s.lambda_max == 1 && s.lambda_min == 0.25);
}

static void every_key_is_used_or_listed(void **state) {
  for (int k = 0; k < p7_amgx_key_count; k++) {
    const p7_amgx_key *key = &p7_amgx_keys[k];
    const char *value = key->words ? key->words[0] : "1";
    char text[128];
    snprintf(text, sizeof text, "%s=%s", key->name, key->fallback ? key->fallback : value);
    p7_settings settings;
    p7_amgx_config config = read_config(*state, NULL, text, &settings);
    json_t *effective = json_loads(config.effective, 0, NULL);
    assert_non_null(effective);
    const json_t *outer = json_object_get(effective, "solver");
    const bool used = json_object_get(effective, key->name) || json_object_get(outer, key->name) ||
                      json_object_get(json_object_get(outer, "smoother"), key->name);
    const char *end = strchr(config.without_effect, '\n');
    assert_true(used ? !*config.without_effect : end && !end[1]);
    json_decref(effective);
    p7_amgx_config_destroy(&config);
  }
}

static void faults_are_refused_with_their_place(void **state) {
  static const char *const cases[][2] = {
      {"{\"solver\": {\"solver\": \"PCG\",\n\"norm\": \"L1\",\n\"max_iter\": 5}}",
       ":3: unknown key 'max_iter'; the nearest valid name is 'max_iters'"},
      {"{\"max_iters\": 5,\n}", ":2: not valid JSON at column 1"},
      {"{\"max_iters\": 5, }", "trailing comma"},
      {"{\"solver\": {\"scope\": \"main\"}}", "needs a string as its member \"solver\""},
      {"{\"cycle\": {\"solver\": \"V\"}}", "cycle cannot open a scope"},
      {"{\"max_iterz\": null}", "unknown key"},
      {V2 "solver(main)=AMG\nmian:cycle=W",
       ":2: undefined scope 'mian'; the nearest valid name is 'main'"},
      {V2 "solver(a)=PCG\na:preconditioner(a)=AMG", ":2: the scope 'a' is already"},
      {V2 "solver(default)=PCG", "cannot be called 'default'"},
      {V2 "solver(a=PCG", "expected key(new_scope)=value"},
      {V2 "solver(a)=AMG,a:determinism_flag=1", "only in the scope 'default'"},
      {"solver(a)=AMG", "must begin with config_version=2"},
      {"cycle=V\nconfig_version=2", ":2: config_version must be the first"},
      {"solver=FGMRS", "the nearest valid name is 'FGMRES'"},
      {"cycle=spiral", "the valid names are V, W, F, CG, CGF"},
      {"cycle", ":1: expected [scope:]key"},
      {"tolerance=small", "tolerance needs a number"},
      {"max_iters=-1", "max_iters=-1 is outside"},
      {"solver=PCG", "needs a scope of its own"},
      {"\nsolver=KACZMARZ", ":2: default:solver=KACZMARZ is not supported"},
      {"algorithm=AGGREGATION", "selector=PMIS (the default) is not supported here"},
      {"smoother=NOSOLVER", "not supported as a smoother"},
      {" \n# cycle=W\n", "is empty"},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    p7_settings settings;
    assert_null(read_config(*state, cases[k][0], NULL, &settings).effective);
    p7_test_assert_refused(*state, cases[k][1]);
  }
}

static void assert_repetition_refused(p7_context *ctx, const char *head, const char *open,
                                      const char *close, int times, const char *words) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  fputs(head, out);
  for (int k = 0; k < times; k++)
    fprintf(out, open, k);
  for (int k = 0; k <= times; k++)
    fputs(close, out);
  fclose(out);
  read_config(ctx, text, NULL, &(p7_settings){0});
  free(text);
  p7_test_assert_refused(ctx, words);
}

static void limits_are_kept(void **state) {
  const char *level = ",\"smoother\":{\"scope\":\"s%d\",\"solver\":\"AMG\"";
  assert_repetition_refused(*state, "{\"cycle\":\"V\"", level, "}", 17, "nested more than 16");
  assert_repetition_refused(*state, "{\"cycle\":\"V\"", level, "}", 9999, "maximum parsing depth");
  assert_repetition_refused(*state, V2, "solver(s%d)=AMG,", "", 65, "more than 64 scopes");
  assert_repetition_refused(*state, V2, "s%d:cycle=V,", "", 1025, "more than 1024 keys");
  assert_repetition_refused(*state, V2, "max_iters=%d,", "", 99999, "limited to 1 MiB");
}

P7_SUITE(amgx_config, P7_TEST(nested_solvers_inherit_nothing), P7_TEST(overrides_need_the_scope),
         P7_TEST(defaults_are_those_of_amgx), P7_TEST(legacy_files_are_read_in_both_versions),
         P7_TEST(chebyshev_bounds_allow_for_the_weight), P7_TEST(every_key_is_used_or_listed),
         P7_TEST(faults_are_refused_with_their_place), P7_TEST(limits_are_kept))
