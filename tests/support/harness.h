/* What the C tests share. Every test runs on any number of ranks, and on the back end that
 * P7_TEST_BACKEND names (cpu, the default, or cuda).
 *
 *   static void adds_up(void **state) { p7_context *ctx = *state; ... }
 *   P7_SUITE(name_of_the_file_after_test_, P7_TEST(adds_up))
 *
 * A test gets a fresh context in checking mode. It fails if it ends with a failure in the context;
 * blocks that it leaves in the arena are freed for it. */
#ifndef P7_TESTS_HARNESS_H
#define P7_TESTS_HARNESS_H

#include "solver/backend/backend.h"
#include "solver/base/comm.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

int p7_test_set_up(void **state);
int p7_test_tear_down(void **state);
void p7_test_register(const char *name, const struct CMUnitTest *tests, size_t count);
bool p7_test_on_cuda(void);

/* A context of this rank alone, on the CPU. */
p7_context *p7_test_open_alone(void);
void p7_test_close_alone(p7_context *alone);

/* Copies, in the arena's scratch. They end the test if the context has failed. */
void *p7_test_to_device(p7_context *ctx, const void *host, int64_t count, size_t size);
void *p7_test_to_host(p7_context *ctx, const void *device, int64_t count, size_t size);

#define P7_TEST(function)                                                                          \
  cmocka_unit_test_setup_teardown(function, p7_test_set_up, p7_test_tear_down)

#define P7_SUITE(name, ...)                                                                        \
  __attribute__((constructor)) static void register_##name(void) {                                 \
    static const struct CMUnitTest tests[] = {__VA_ARGS__};                                        \
    p7_test_register(#name, tests, sizeof tests / sizeof tests[0]);                                \
  }

#define assert_ok(ctx) assert_string_equal((ctx)->failure.message, "")

#define assert_close(value, expected, tolerance)                                                   \
  p7_test_assert_close(value, expected, tolerance, __FILE__, __LINE__)
void p7_test_assert_close(double value, double expected, double tolerance, const char *file,
                          int line);

#endif
