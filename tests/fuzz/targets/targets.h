/* The fuzz targets. Each hands any bytes to a reader, and aborts if that breaks a promise. */
#ifndef P7_TESTS_FUZZ_TARGETS_H
#define P7_TESTS_FUZZ_TARGETS_H

#include "io/path.h"
#include "solver/base/context.h"

#undef NDEBUG /* the targets judge by assert */
#include <assert.h>

typedef struct {
  p7_context *ctx;  /* of one rank, on the CPU */
  const char *path; /* a file that holds the bytes; the target may overwrite it */
  const char *data; /* followed by a zero byte */
  size_t size;
} p7_fuzz_input;

typedef void p7_fuzz_target(const p7_fuzz_input *input);
p7_fuzz_target p7_fuzz_config, p7_fuzz_field, p7_fuzz_matrix, p7_fuzz_options;

/* Writes the bytes to a file in `folder`, which must be empty, runs the target and cleans up. */
void p7_fuzz_run(p7_fuzz_target *target, const char *folder, const void *data, size_t size);
void p7_fuzz_write(const char *path, const void *data, size_t size);
/* Small input is accepted or refused, and never makes the arena run out. Recovers. */
void p7_fuzz_check_outcome(p7_context *ctx);

#endif
