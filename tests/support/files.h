/* Files for tests, in a folder that all ranks share. Calls are collective. */
#ifndef P7_TESTS_FILES_H
#define P7_TESTS_FILES_H

#include "io/partial.h"

/* A new file with these bytes of rank 0, gzipped if `compress`. */
p7_path p7_test_file(p7_context *ctx, const void *bytes, size_t size, bool compress);
p7_path p7_test_text_file(p7_context *ctx, const char *text);
void p7_test_file_remove(p7_context *ctx, const p7_path *path);
/* Local. Asserts that no write of `path` has left its partial file. */
void p7_test_assert_no_partial(p7_context *ctx, const p7_path *path);

/* Asserts an agreed P7_BAD_INPUT whose message holds `words`, and recovers. */
void p7_test_assert_refused(p7_context *ctx, const char *words);

#endif
