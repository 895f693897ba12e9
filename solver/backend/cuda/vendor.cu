// The cuSPARSE handle.
#include "solver/backend/cuda/vendor.cuh"

void p7_vendor_close(p7_context *ctx) {
  if (ctx->device->vendor)
    cusparseDestroy(static_cast<cusparseHandle_t>(ctx->device->vendor));
  ctx->device->vendor = nullptr;
}
