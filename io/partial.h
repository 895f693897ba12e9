/* A file that appears whole or not at all: it is written under another ending, then renamed. Calls
 * are local unless marked, and fail with P7_ERROR. */
#ifndef P7_IO_PARTIAL_H
#define P7_IO_PARTIAL_H

#include "solver/poisson7_extended.h"

#include <limits.h>

#define P7_PARTIAL_ENDING ".partial"

typedef struct {
  char text[PATH_MAX];
} p7_path;

/* Fails if the result is too long for a path. */
p7_path p7_path_format(p7_context *ctx, const char *format, ...) P7_PRINTF(2);

/* The name under which `path` is written. */
p7_path p7_partial_name(p7_context *ctx, const char *path);
/* Collective, and ends agreed. Checks that `path` can be made, or is a regular file that can be
 * replaced, in a folder that all ranks share. Leaves nothing behind. */
void p7_partial_probe(p7_context *ctx, const char *path);
/* Creates the partial file if need be and, where the file system can, sets disk space aside. */
void p7_partial_reserve(p7_context *ctx, const char *path, int64_t bytes);
/* Waits until what this host has written to the partial file is on the disk. */
void p7_partial_flush(p7_context *ctx, const char *path);
/* Renames the partial file to `path`; after a failure, removes it. */
void p7_partial_finish(p7_context *ctx, const char *path);

#endif
