/* p7_tests [SUITE...] runs the named suites, or all. */
#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_SUITES = 128 };

static struct {
  const char *name;
  const struct CMUnitTest *tests;
  size_t count;
} suites[MAX_SUITES];
static int suite_count;

void p7_test_register(const char *name, const struct CMUnitTest *tests, size_t count) {
  if (suite_count == MAX_SUITES)
    abort();
  suites[suite_count].name = name;
  suites[suite_count].tests = tests;
  suites[suite_count++].count = count;
}

bool p7_test_on_cuda(void) {
  const char *backend = getenv("P7_TEST_BACKEND");
  return backend && !strcmp(backend, "cuda");
}

int p7_test_set_up(void **state) {
  p7_context *ctx = malloc(sizeof *ctx);
  *state = ctx;
  if (!ctx)
    return -1;
  p7_context_init(ctx, MPI_COMM_WORLD);
  /* initcheck must see memory that nothing has filled. */
  ctx->checking = !getenv("P7_TEST_UNFILLED");
  if (p7_test_on_cuda())
    p7_backend_open_cuda(ctx, 0);
  else
    p7_backend_open_cpu(ctx, 1);
  assert_ok(ctx);
  return 0;
}

int p7_test_tear_down(void **state) {
  p7_context *ctx = *state;
  p7_synchronize(ctx);
  const bool ok = p7_ok(ctx);
  if (!ok)
    print_error("the test ended in a failure: %s\n", ctx->failure.message);
  p7_backend_close(ctx);
  free(ctx);
  return ok ? 0 : -1;
}

p7_context *p7_test_open_alone(void) {
  p7_context *alone = malloc(sizeof *alone);
  if (!alone)
    abort();
  p7_context_init(alone, MPI_COMM_SELF);
  p7_backend_open_cpu(alone, 1);
  return alone;
}

void p7_test_close_alone(p7_context *alone) {
  p7_backend_close(alone);
  free(alone);
}

void *p7_test_to_device(p7_context *ctx, const void *host, int64_t count, size_t size) {
  void *device = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, count, size);
  p7_upload(ctx, device, host, (size_t)count * size);
  assert_ok(ctx);
  return device;
}

void *p7_test_to_host(p7_context *ctx, const void *device, int64_t count, size_t size) {
  void *host = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_SCRATCH, count, size);
  p7_download(ctx, host, device, (size_t)count * size);
  assert_ok(ctx);
  return host;
}

void p7_test_assert_close(double value, double expected, double tolerance, const char *file,
                          int line) {
  if (fabs(value - expected) <= tolerance)
    return;
  print_error("%s:%d: %.17g is not within %g of %.17g\n", file, line, value, tolerance, expected);
  _fail(file, line);
}

static int run_suite(const char *name) {
  for (int s = 0; s < suite_count; s++)
    if (!strcmp(suites[s].name, name))
      return _cmocka_run_group_tests(name, suites[s].tests, suites[s].count, NULL, NULL);
  print_error("there is no suite %s\n", name);
  return 1;
}

int main(int argc, char **argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > 1) /* a rank that left a test alone would hang the others */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
  if (rank > 0 && !freopen("/dev/null", "w", stdout))
    return 1;
  int failures = 0;
  for (int k = 1; k < argc; k++)
    failures += run_suite(argv[k]);
  for (int s = 0; argc == 1 && s < suite_count; s++)
    failures += run_suite(suites[s].name);
  MPI_Finalize();
  return failures != 0;
}
