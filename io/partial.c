#include "io/partial.h"

#include "solver/base/comm.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void fail_to_write(p7_context *ctx, const char *path) {
  p7_fail(ctx, P7_ERROR, "cannot write %s: %s", path, strerror(errno));
}

p7_path p7_path_format(p7_context *ctx, const char *format, ...) {
  p7_path path;
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(path.text, sizeof path.text, format, arguments);
  va_end(arguments);
  if (length >= (int)sizeof path.text) {
    p7_fail(ctx, P7_ERROR, "the path is too long: %.200s...", path.text);
    path.text[0] = '\0';
  }
  return path;
}

/* A link to a file stays, and that file is replaced. */
static p7_path target_of(p7_context *ctx, const char *path) {
  struct stat facts;
  char target[PATH_MAX];
  const bool is_link = !lstat(path, &facts) && S_ISLNK(facts.st_mode) && realpath(path, target);
  return p7_path_format(ctx, "%s", is_link ? target : path);
}

p7_path p7_partial_name(p7_context *ctx, const char *path) {
  return p7_path_format(ctx, "%s" P7_PARTIAL_ENDING, target_of(ctx, path).text);
}

void p7_partial_probe(p7_context *ctx, const char *path) {
  struct stat facts;
  const p7_path partial = p7_partial_name(ctx, path);
  if (ctx->rank == 0) {
    if (!stat(path, &facts) && !S_ISREG(facts.st_mode))
      p7_fail(ctx, P7_ERROR, "cannot write %s: it is not a regular file", path);
    p7_partial_reserve(ctx, path, 1);
  }
  if (p7_agree(ctx) && access(partial.text, W_OK))
    p7_fail(ctx, P7_ERROR,
            "rank %d cannot write %s: %s; the folder must be one that all ranks share",
            ctx->caller_rank, path, strerror(errno));
  p7_agree(ctx);
  if (ctx->rank == 0)
    unlink(partial.text);
}

void p7_partial_reserve(p7_context *ctx, const char *path, int64_t bytes) {
  if (!p7_ok(ctx))
    return;
  const int file = open(p7_partial_name(ctx, path).text, O_WRONLY | O_CREAT, 0666);
  if (file < 0)
    fail_to_write(ctx, path);
  /* Unlike posix_fallocate, this never falls back on writing every block. */
  if (p7_ok(ctx) && TEMP_FAILURE_RETRY(fallocate(file, 0, 0, bytes)) &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO))
    fail_to_write(ctx, path);
  if (file >= 0)
    close(file);
}

/* EINVAL: the file system has no such operation. */
static bool synchronize(const char *path, int flags) {
  const int file = open(path, flags);
  if (file < 0)
    return false;
  const bool done = !fsync(file) || errno == EINVAL;
  return !close(file) && done;
}

void p7_partial_flush(p7_context *ctx, const char *path) {
  if (p7_ok(ctx) && !synchronize(p7_partial_name(ctx, path).text, O_WRONLY))
    fail_to_write(ctx, path);
}

void p7_partial_finish(p7_context *ctx, const char *path) {
  p7_path partial = p7_partial_name(ctx, path);
  if (p7_ok(ctx) && rename(partial.text, target_of(ctx, path).text))
    fail_to_write(ctx, path);
  if (p7_ok(ctx)) /* so that the new name is on the disk before an older checkpoint goes */
    synchronize(dirname(partial.text), O_RDONLY);
  else
    unlink(partial.text);
}
