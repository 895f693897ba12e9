/* The calls that concern the process, and configs. */
#include "client.h"

#include <signal.h>
#include <unistd.h>

static void the_library_says_what_it_is(void **state) {
  (void)state;
  int major = 0, minor = -1;
  char *version = NULL, *date = NULL, *time = NULL, texts[AMGX_RC_INTERNAL + 1][64], cut[4];
  OK(AMGX_initialize_plugins());
  OK(AMGX_get_api_version(&major, &minor));
  OK(AMGX_get_build_info_strings(&version, &date, &time));
  assert_true(major == 1 && minor == 0 && strstr(version, "poisson7") && *date && *time);
  for (int code = 0; code <= AMGX_RC_INTERNAL; code++) {
    OK(AMGX_get_error_string(code, texts[code], sizeof texts[code]));
    for (int other = 0; other < code; other++)
      assert_string_not_equal(texts[code], texts[other]);
  }
  assert_non_null(strstr(texts[AMGX_RC_BAD_CONFIGURATION], "amgx configuration"));
  OK(AMGX_get_error_string(AMGX_RC_NO_MEMORY, cut, sizeof cut));
  assert_string_equal(cut, "Out");
  OK(AMGX_pin_memory(NULL, 0));
  OK(AMGX_unpin_memory(NULL));
  OK(AMGX_finalize_plugins());
}

static int calls;
static void count_calls(const char *text, int length) {
  (void)text, (void)length;
  calls++;
}

static void a_bad_config_makes_one_call_of_the_latest_callback(void **state) {
  (void)state;
  AMGX_config_handle config = NULL;
  client_forget();
  OK(AMGX_solver_register_print_callback(count_calls));
  const AMGX_RC code = AMGX_config_create(&config, "tolerence=1");
  OK(AMGX_register_print_callback(client_listen));
  assert_true(code == AMGX_RC_BAD_CONFIGURATION && calls == 1 && !config);
  assert_string_equal(client_printed(), "");
}

static void the_signal_handler_gives_way_to_the_earlier_one(void **state) {
  (void)state;
  struct sigaction before, during, after;
  sigaction(SIGSEGV, NULL, &before);
  OK(AMGX_install_signal_handler());
  OK(AMGX_install_signal_handler());
  sigaction(SIGSEGV, NULL, &during);
  OK(AMGX_reset_signal_handler());
  sigaction(SIGSEGV, NULL, &after);
  assert_true(during.sa_handler != before.sa_handler && after.sa_handler == before.sa_handler);
}

static int rings_of(AMGX_config_handle config) {
  int rings = 0;
  OK(AMGX_config_get_default_number_of_rings(config, &rings));
  return rings;
}

static const char *own_path(void) {
  char name[32];
  snprintf(name, sizeof name, "of-%d", (int)getpid());
  return client_path(name);
}

static void later_texts_win_and_a_refused_one_changes_nothing(void **state) {
  (void)state;
  AMGX_config_handle config = NULL;
  FILE *file = fopen(own_path(), "w");
  assert_non_null(file);
  fputs("{\"config_version\": 2,\n\"solver\": {\"solver\": \"AMG\", \"scope\": \"s\",\n"
        "\"algorithm\": \"AGGREGATION\", \"selector\": \"SIZE_2\"}}\n",
        file);
  fclose(file);
  const char *classical = "config_version=2, s:algorithm=CLASSICAL,\n s:selector=PMIS";
  OK(AMGX_config_create_from_file_and_string(&config, own_path(), classical));
  assert_int_equal(rings_of(config), 2);
  OK(AMGX_config_destroy(config));
  OK(AMGX_config_create_from_file(&config, own_path()));
  assert_int_equal(rings_of(config), 1);
  FAILS(AMGX_config_add_parameters(
            &config, "config_version=2,s:algorithm=CLASSICAL,s:selector=PMIS,s:tolerence=1"),
        AMGX_RC_BAD_CONFIGURATION, "'tolerance'");
  assert_int_equal(rings_of(config), 1);
  OK(AMGX_config_add_parameters(&config, classical));
  assert_int_equal(rings_of(config), 2);
  OK(AMGX_config_destroy(config));
  OK(AMGX_config_create(&config, ""));
  OK(AMGX_config_destroy(config));
  FAILS(AMGX_config_create_from_file(&config, client_path("absent")), AMGX_RC_IO_ERROR, "absent");
}

static void the_keys_are_described_in_a_file(void **state) {
  (void)state;
  static char text[1 << 16];
  const char *lines[] = {"\n  \"max_iters\": {\"default_value\": \"100\"}",
                         "\nmax_iters: the default is 100\n"};
  for (int plain = 0; plain < 2; plain++) {
    OK(AMGX_write_parameters_description((char *)own_path(),
                                         plain ? AMGX_GET_PARAMS_DESC_TEXT_TO_FILE
                                               : AMGX_GET_PARAMS_DESC_JSON_TO_FILE));
    FILE *file = fopen(own_path(), "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    assert_non_null(strstr(text, lines[plain]));
  }
  FAILS(AMGX_write_parameters_description(text, AMGX_GET_PARAMS_DESC_JSON_TO_STRING),
        AMGX_RC_NOT_IMPLEMENTED, "to a file only");
}

int test_process(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_library_says_what_it_is),
      cmocka_unit_test(a_bad_config_makes_one_call_of_the_latest_callback),
      cmocka_unit_test(the_signal_handler_gives_way_to_the_earlier_one),
      cmocka_unit_test(later_texts_win_and_a_refused_one_changes_nothing),
      cmocka_unit_test(the_keys_are_described_in_a_file)};
  return cmocka_run_group_tests_name("process", tests, NULL, NULL);
}
