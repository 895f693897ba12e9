#include "app/arguments.h"
#include "solver/base/settings.h"
#include "tests/support/harness.h"

#include <stdio.h>

static void sets_the_library_by_name(void **state) {
  (void)state;
  p7_settings *settings = p7_settings_create();
  assert_int_equal(p7_settings_set(settings, "precond", "parilut"), P7_OK);
  assert_int_equal(settings->precond, P7_PRECOND_PARILUT);
  assert_int_equal(p7_settings_set(settings, "max-iters", "2147483648"), P7_BAD_INPUT);
  assert_int_equal(settings->krylov.max_iterations, 1000);
  assert_int_equal(p7_settings_set(settings, "tol", NULL), P7_BAD_INPUT);
  assert_int_equal(p7_settings_set(settings, "smother", "dilu"), P7_BAD_INPUT);
  assert_non_null(strstr(p7_settings_message(settings), "nearest is smoother"));
  p7_settings_destroy(settings);
}

/* A word missing from a list would shift every later member of its enumeration. */
static void lists_end_with_their_enumerations(void **state) {
  (void)state;
  static const char *const last[][2] = {{"solver", "richardson"}, {"precond", "none"},
                                        {"norm", "l1-scaled"},    {"stop-rule", "combined"},
                                        {"backend", "cuda"},      {"halos", "direct"},
                                        {"spgemm", "alg3"},       {"selector", "pairwise"},
                                        {"correction", "energy"}, {"cycle", "k"},
                                        {"smoother", "dilu"}};
  p7_settings s = p7_settings_default();
  for (int k = 0; k < P7_COUNT_OF(last); k++)
    assert_int_equal(p7_settings_set(&s, last[k][0], last[k][1]), P7_OK);
  assert_true(s.krylov.method == P7_METHOD_RICHARDSON && s.precond == P7_PRECOND_NONE);
  assert_true(s.krylov.norm == P7_NORM_L1_SCALED && s.krylov.stop_rule == P7_STOP_COMBINED);
  assert_true(s.platform.backend == P7_BACKEND_CUDA && s.platform.halos == P7_HALOS_DIRECT);
  assert_true(s.spgemm == P7_SPGEMM_ALG3 && s.amg.selector == P7_SELECTOR_PAIRWISE);
  assert_true(s.amg.correction == P7_CORRECTION_ENERGY && s.amg.cycle == P7_CYCLE_K);
  assert_true(s.smoother.kind == P7_SMOOTHER_DILU);
}

static bool set(p7_options *options, const char *spelling, const char *text) {
  char message[P7_MESSAGE_SIZE];
  return p7_options_set(options, spelling, text, false, message);
}

static void reads_sizes_and_times(void **state) {
  (void)state;
  typedef struct {
    const char *text;
    double value; /* 0: refused */
  } example;
  static const example sizes[] = {{"8589934592", 0x1p33},
                                  {"512MiB", 0x1p29},
                                  {"8GB", 8e9},
                                  {"1.5 kB", 1500},
                                  {"2G", 0x1p31},
                                  {"75%", 75},
                                  {"101%", 0},
                                  {"0", 0},
                                  {"-1", 0},
                                  {"nan", 0},
                                  {"inf", 0},
                                  {"8XB", 0},
                                  {"GB", 0},
                                  {"1e30", 0}};
  static const example times[] = {
      {"90s", 90},           {"10m", 600},   {"1.5h", 5400}, {"01:02:03", 3723}, {"2:30", 150},
      {"1-00:00:01", 86401}, {"90", 0},      {"0s", 0},      {"-5s", 0},         {"1:60", 0},
      {"1::2", 0},           {"1:2:3:4", 0}, {"1:2-3:4", 0}, {"nans", 0}};
  p7_options options;
  p7_options_init(&options);
  for (int k = 0; k < P7_COUNT_OF(sizes); k++)
    assert_true((set(&options, "--arena", sizes[k].text) ? options.settings->platform.arena.value
                                                         : 0) == sizes[k].value);
  for (int k = 0; k < P7_COUNT_OF(times); k++)
    assert_true((set(&options, "--time-limit", times[k].text) ? options.time_limit : 0) ==
                times[k].value);
  p7_options_destroy(&options);
}

static void random_text(uint64_t seed, char *text, size_t size) {
  static const char *const pieces[] = {
      "1",   "7",     "30",      "0",     "0.1", "1e-3", "-",
      ",",   " ",     ":",       "s",     "%",   "GiB",  "auto",
      "yes", "1,2,3", "neumann", "jump:", "cg",  "k",    "99999999999999999999",
      "nan", "\xff"};
  *text = '\0';
  for (uint64_t k = 0; k <= p7_hash(seed) % 3; k++)
    snprintf(text + strlen(text), size - strlen(text), "%s",
             pieces[p7_hash(4 * seed + k + 1) % (uint64_t)P7_COUNT_OF(pieces)]);
}

/* Whatever is accepted is printed in a form that reads back the same; a refusal changes nothing. */
static void check_round_trips(const p7_option *option) {
  p7_options options, copy;
  p7_options_init(&options);
  p7_options_init(&copy);
  char spelling[64];
  snprintf(spelling, sizeof spelling, "--%s", option->name);
  assert_ptr_equal(p7_options_lookup(spelling), option);
  for (uint64_t seed = 0; seed < 400; seed++) {
    p7_text text, before, printed, again;
    random_text(seed, text, sizeof text);
    p7_options_get(&options, option, before);
    const bool accepted = set(&options, spelling, text);
    p7_options_get(&options, option, printed);
    if (!accepted)
      assert_string_equal(printed, before);
    assert_true(!*printed || set(&copy, spelling, printed));
    p7_options_get(&copy, option, again);
    assert_string_equal(again, printed);
  }
  p7_options_destroy(&options);
  p7_options_destroy(&copy);
}

static void every_option_reads_back(void **state) {
  (void)state;
  const int count = p7_options_count(P7_ALL_OPTIONS);
  for (int k = 0; k < count; k++)
    check_round_trips(p7_options_at(k));
  assert_true(count <= P7_MOST_OPTIONS);
}

static void goes_on_after_a_refusal(void **state) {
  (void)state;
  char refusal[P7_MESSAGE_SIZE] = "";
  char *const words[] = {"--tol",           "-1", "-p", "4", "5", "6", "--weak", "--json=a=b.json",
                         "--direct-coarse", "no"};
  p7_options options;
  p7_options_init(&options);
  p7_arguments_apply(&options, P7_COUNT_OF(words), words, false, refusal);
  assert_non_null(strstr(refusal, "--tol: expected a number from 0 up"));
  assert_true(options.grid.cells[2] == 6 && options.weak && !options.settings->amg.direct_coarse);
  assert_string_equal(options.json, "a=b.json");
  p7_options_destroy(&options);
}

P7_SUITE(option_tables, P7_TEST(sets_the_library_by_name),
         P7_TEST(lists_end_with_their_enumerations), P7_TEST(reads_sizes_and_times),
         P7_TEST(every_option_reads_back), P7_TEST(goes_on_after_a_refusal))
