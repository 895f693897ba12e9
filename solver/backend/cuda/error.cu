// CUDA's errors as failures of the context.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"

bool p7_cuda_check(p7_context *ctx, int code, const char *what) {
  const auto error = static_cast<cudaError_t>(code);
  if (error == cudaSuccess)
    return true;
  cudaGetLastError(); // an error that leaves the device usable must not be reported twice
  if (error == cudaErrorMemoryAllocation)
    p7_fail(ctx, P7_OUT_OF_MEMORY,
            "out of memory on rank %d (%s) in phase %s, level %d: the driver found no room for its "
            "own needs in %s, with %s in use; free the card or raise --reserve",
            ctx->caller_rank, ctx->device_name, p7_phase_name(ctx->phase), ctx->level, what,
            p7_bytes(ctx->arena.compute.used).text);
  else if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
           error == cudaErrorUnsupportedPtxVersion)
    p7_fail(ctx, P7_ERROR,
            "this build has no code for the card of rank %d (%s): configure it again with "
            "-DCMAKE_CUDA_ARCHITECTURES=%d",
            ctx->caller_rank, ctx->device_name, ctx->device ? ctx->device->architecture : 0);
  else
    p7_fail(ctx, P7_ERROR, "CUDA failed on rank %d (%s) in %s: %s", ctx->caller_rank,
            ctx->device_name, what, cudaGetErrorString(error));
  return false;
}
