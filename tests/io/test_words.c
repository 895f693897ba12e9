#include "io/words.h"
#include "tests/support/harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static p7_span span_of(const char *text) {
  return (p7_span){text, text + strlen(text)};
}

static void assert_as_strtod(const char *text) {
  const double expected = strtod(text, NULL);
  double value = NAN;
  if (!p7_span_to_real(span_of(text), &value) || value != expected ||
      signbit(value) != signbit(expected))
    fail_msg("%s gave %a, not %a", text, value, expected);
}

/* One random decimal in 2,048 lands midway between two doubles when rounded to 64 bits. */
static void reals_are_rounded_as_by_strtod(void **state) {
  (void)state;
  static const char *const cases[] = {"-0",
                                      "+.5",
                                      "5.",
                                      "1e27",
                                      "1e28",
                                      "9007199254740993",
                                      "9007199254740993.0",
                                      "18446744073709551615",
                                      "18446744073709551616",
                                      "0.000000000000000000000000000001",
                                      "4.9e-324",
                                      "1e-99999999999999999999"};
  for (int k = 0; k < P7_COUNT_OF(cases); k++)
    assert_as_strtod(cases[k]);
  for (uint64_t k = 0; k < 200000; k++) {
    const uint64_t shape = p7_hash(~k);
    char text[64];
    snprintf(text, sizeof text, "%s%d.%" PRIu64 "e%d", shape & 1 ? "-" : "", (int)(shape % 3),
             p7_hash(k) >> (shape >> 8) % 32, (int)((shape >> 16) % 70) - 20);
    assert_as_strtod(text);
  }
}

static void fortran_exponents_are_read(void **state) {
  (void)state;
  static const char *const cases[] = {"0.25-100", "-.5+101", "1.0D+03", "2.5d-120", "3.-300"};
  static const double expected[] = {0.25e-100, -.5e+101, 1e3, 2.5e-120, 3e-300};
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    double value = 0;
    assert_true(p7_span_to_real(span_of(cases[k]), &value) && value == expected[k]);
  }
}

static void broken_numbers_are_refused(void **state) {
  (void)state;
  static const char *const cases[] = {"",      "-",     ".",         "e5",     "1e",
                                      "1e+",   "+-1",   "1.2.3",     "1,5",    "1x",
                                      "1-100", "1.5-2", "1.0e5-100", "1.0-1x0"};
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    assert_false(p7_span_to_real(span_of(cases[k]), &(double){0}));
    assert_false(p7_span_to_index(span_of(cases[k]), &(int64_t){0}));
  }
  assert_false(p7_span_to_index(span_of("-1"), &(int64_t){0}));
  assert_false(p7_span_to_index(span_of("1.5"), &(int64_t){0}));
  assert_false(p7_span_to_index(span_of("18446744073709551617"), &(int64_t){0}));
}

P7_SUITE(words, P7_TEST(reals_are_rounded_as_by_strtod), P7_TEST(fortran_exponents_are_read),
         P7_TEST(broken_numbers_are_refused))
