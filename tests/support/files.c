#include "tests/support/files.h"

#include "tests/support/harness.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

p7_path p7_test_file(p7_context *ctx, const void *bytes, size_t size, bool compress) {
  const char *folder = getenv("TMPDIR");
  p7_path path = p7_path_format(ctx, "%s/p7_testXXXXXX", folder ? folder : "/tmp");
  if (ctx->rank == 0) {
    gzFile file = gzdopen(mkstemp(path.text), compress ? "w1" : "wT");
    assert_non_null(file);
    assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
  }
  MPI_Bcast(&path, sizeof path, MPI_BYTE, 0, ctx->comm);
  return path;
}

p7_path p7_test_text_file(p7_context *ctx, const char *text) {
  return p7_test_file(ctx, text, strlen(text), false);
}

void p7_test_file_remove(p7_context *ctx, const p7_path *path) {
  MPI_Barrier(ctx->comm);
  if (ctx->rank == 0)
    unlink(path->text);
}

void p7_test_assert_no_partial(p7_context *ctx, const p7_path *path) {
  glob_t found;
  const p7_path pattern = p7_path_format(ctx, "%s*" P7_PARTIAL_ENDING, path->text);
  assert_int_equal(glob(pattern.text, 0, NULL, &found), GLOB_NOMATCH);
}

void p7_test_assert_refused(p7_context *ctx, const char *words) {
  if (!strstr(ctx->failure.message, words))
    fail_msg("expected a refusal with \"%s\", got \"%s\"", words, ctx->failure.message);
  assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
  assert_true(ctx->agreed);
  p7_recover(ctx);
}
