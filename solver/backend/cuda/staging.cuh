// Large copies between a GPU and host memory that is not pinned.
#ifndef P7_BACKEND_CUDA_STAGING_CUH
#define P7_BACKEND_CUDA_STAGING_CUH

#include "solver/base/context.h"

// Copies in the order of the stream, and waits for the end. False, with nothing done, for any other
// kind of copy and wherever the driver's own is as fast.
bool p7_staging_copy(p7_context *ctx, void *to, const void *from, size_t bytes);

#endif
