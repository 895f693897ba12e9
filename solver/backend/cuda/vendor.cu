// The cuSPARSE handle, its errors and its view of our matrices.
#include "solver/backend/cuda/vendor.cuh"

#include <cinttypes>

bool p7_vendor_check(p7_context *ctx, cusparseStatus_t status, const char *what) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) {
    p7_cuda_check(ctx, cudaErrorMemoryAllocation, what);
  } else if (status != CUSPARSE_STATUS_SUCCESS && p7_cuda_check(ctx, cudaGetLastError(), what)) {
    p7_fail(ctx, P7_ERROR, "%s failed on rank %d (%s): %s", what, ctx->caller_rank,
            ctx->device_name, cusparseGetErrorString(status));
  }
  return p7_ok(ctx);
}

void p7_vendor_fail_overflow(p7_context *ctx, const char *what, const char *things, int64_t count) {
  p7_fail(ctx, P7_ERROR,
          "index overflow in %s on rank %d, level %d: %" PRId64 " %s pass its 32-bit limits. More "
          "memory would not help; use more ranks, another algorithm or --spgemm own",
          what, ctx->caller_rank, ctx->level, count, things);
}

cusparseHandle_t p7_vendor_handle(p7_context *ctx) {
  p7_device *device = ctx->device;
  if (!device)
    p7_fail(ctx, P7_BAD_INPUT, "cuSPARSE needs the CUDA back end, and this run is on the CPU");
  if (!device || !p7_ok(ctx))
    return nullptr;
  if (!device->vendor) {
    cusparseHandle_t handle = nullptr;
    if (!p7_vendor_check(ctx, cusparseCreate(&handle), "the start of cuSPARSE"))
      return nullptr;
    device->vendor = handle;
  }
  const auto handle = static_cast<cusparseHandle_t>(device->vendor);
  cusparseSetStream(handle, device->stream); // which is another while work is recorded
  return handle;
}

void p7_vendor_close(p7_context *ctx) {
  if (ctx->device->vendor)
    cusparseDestroy(static_cast<cusparseHandle_t>(ctx->device->vendor));
  ctx->device->vendor = nullptr;
}

template <class To, class From>
static __global__ void count_from_first(To *to, const From *from, int64_t n) {
  const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    to[i] = (To)(from[i] - from[0]);
}

template <class To, class From>
static void convert_starts(p7_context *ctx, To *to, const From *from, int64_t n) {
  if (!p7_ok(ctx))
    return;
  const auto blocks = (unsigned)p7_divide_up(n, p7_block_threads);
  count_from_first<<<blocks, p7_block_threads, 0, ctx->device->stream>>>(to, from, n);
  p7_cuda_check(ctx, cudaGetLastError(), "converting row starts");
}

void p7_vendor_widen_starts(p7_context *ctx, int64_t *to, const int32_t *from, int32_t rows) {
  convert_starts(ctx, to, from, (int64_t)rows + 1);
}

p7_vendor_rows p7_vendor_rows_create(p7_context *ctx, p7_use use, const p7_csr *a, int32_t first,
                                     int32_t end, int32_t columns, p7_precision precision) {
  p7_vendor_rows rows = {end - first, 0, nullptr, nullptr};
  if (rows.count == 0)
    return rows;
  const int64_t base = p7_read_int64(ctx, a->start, first);
  rows.entries = p7_read_int64(ctx, a->start, end) - base;
  if (rows.entries > INT32_MAX)
    p7_vendor_fail_overflow(ctx, "cuSPARSE", "entries of one matrix", rows.entries);
  if (!p7_ok(ctx) || rows.entries == 0)
    return rows;
  rows.start = P7_NEW(ctx, use, (int64_t)rows.count + 1, int32_t);
  convert_starts(ctx, rows.start, a->start + first, (int64_t)rows.count + 1);
  void *values = precision == P7_SINGLE ? static_cast<void *>(a->value.narrow + base)
                                        : static_cast<void *>(a->value.exact + base);
  if (p7_ok(ctx))
    p7_vendor_check(ctx,
                    cusparseCreateCsr(&rows.descriptor, rows.count, columns, rows.entries,
                                      rows.start, a->column + base, values, CUSPARSE_INDEX_32I,
                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                      p7_vendor_type(precision)),
                    "cusparseCreateCsr");
  return rows;
}

void p7_vendor_rows_destroy(p7_context *ctx, p7_vendor_rows *rows) {
  if (rows->descriptor)
    cusparseDestroySpMat(rows->descriptor);
  p7_free(ctx, rows->start);
  *rows = {};
}
