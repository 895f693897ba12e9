/* What the fuzz targets share. */
#ifndef P7_TESTS_FUZZ_TARGET_H
#define P7_TESTS_FUZZ_TARGET_H

#include "solver/base/context.h"

#undef NDEBUG /* the targets judge by assert */
#include <assert.h>

/* Each target defines this. It aborts if a reader breaks its promises for the file. */
void p7_fuzz_file(p7_context *ctx, const char *path);

#endif
