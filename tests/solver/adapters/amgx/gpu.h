/* Memory on GPU 0 through the CUDA driver, so that the clients build without CUDA. */
#ifndef P7_TESTS_AMGX_GPU_H
#define P7_TESTS_AMGX_GPU_H

#include <stdbool.h>
#include <stddef.h>

/* Whether P7_TEST_BACKEND is cuda. If not, the first call hides all GPUs, and the calls below
 * work on host memory. */
bool gpu_is_used(void);
/* NULL if there is no room. */
void *gpu_allocate(size_t bytes);
void gpu_free(void *memory);
void gpu_copy(void *to, const void *from, size_t bytes);
/* A new array with the same bytes; NULL for NULL. */
void *gpu_copy_of(const void *host, size_t bytes);

#endif
