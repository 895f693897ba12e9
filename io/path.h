/* Paths, and what lies at them. Calls are local. */
#ifndef P7_IO_PATH_H
#define P7_IO_PATH_H

#include "solver/poisson7_extended.h"

#include <limits.h>

typedef struct {
  char text[PATH_MAX];
} p7_path;

/* Fails with P7_ERROR if the result is too long for a path. */
p7_path p7_path_format(p7_context *ctx, const char *format, ...) P7_PRINTF(2);
/* The last part of `path`, and the folder that holds it. */
const char *p7_path_name(const char *path);
p7_path p7_path_folder(const char *path);
/* Where links lead, whether or not a file is there. */
p7_path p7_path_target(const char *path);
/* The open descriptor that a path like /dev/stdout or /dev/fd/3 stands for; else -1. */
int p7_path_descriptor(const char *path);
/* True for an open descriptor, a pipe or a device. */
bool p7_path_is_stream(const char *path);
/* True for a file without write permission, even if root asks. */
bool p7_path_is_protected(const char *path);

#endif
