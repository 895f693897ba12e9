/* Runs the fuzz targets on their seeds, and on a few damaged copies of each. */
#include "tests/fuzz/targets/targets.h"
#include "tests/support/harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COPIES = 20 };

static void run_seed(p7_context *ctx, p7_fuzz_target *target, const char *folder,
                     const char *seed) {
  unsigned char bytes[4096];
  FILE *file = fopen(seed, "rb");
  assert_non_null(file);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  assert_true(size > 0);
  p7_fuzz_run(target, folder, bytes, size);
  for (int copy = ctx->rank; copy < COPIES && size > 0; copy += ctx->ranks) {
    const uint64_t random = p7_hash(size * COPIES + (uint64_t)copy);
    const unsigned char before = bytes[random % size];
    bytes[random % size] = (unsigned char)(random >> 32);
    p7_fuzz_run(target, folder, bytes, copy % 4 ? size : (random >> 40) % size);
    bytes[random % size] = before;
  }
}

static void run_seeds(p7_context *ctx, p7_fuzz_target *target, const char *name) {
  const p7_path pattern = p7_path_format(ctx, "%s/%s/*", P7_FUZZ_SEEDS, name);
  glob_t seeds;
  if (glob(pattern.text, 0, NULL, &seeds))
    skip(); /* a packed build has no sources */
  const char *top = getenv("TMPDIR");
  p7_path folder = p7_path_format(ctx, "%s/p7_fuzzXXXXXX", top ? top : "/tmp");
  assert_non_null(mkdtemp(folder.text));
  for (size_t k = 0; k < seeds.gl_pathc; k++)
    run_seed(ctx, target, folder.text, seeds.gl_pathv[k]);
  globfree(&seeds);
  assert_int_equal(rmdir(folder.text), 0);
}

static void configs(void **state) {
  run_seeds(*state, p7_fuzz_config, "config");
}

static void fields(void **state) {
  run_seeds(*state, p7_fuzz_field, "field");
}

static void matrices(void **state) {
  run_seeds(*state, p7_fuzz_matrix, "matrix");
}

static void options(void **state) {
  run_seeds(*state, p7_fuzz_options, "options");
}

P7_SUITE(fuzz_seeds, P7_TEST(configs), P7_TEST(fields), P7_TEST(matrices), P7_TEST(options))
