// Scans and sorts on the device, by CUB.
#include "solver/backend/backend.h"
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"

#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

// A CUB call is made twice: to learn the size of its work space, and to run.
template <class Call> static void run_cub(p7_context *ctx, const char *what, Call call) {
  size_t bytes = 0;
  if (!p7_ok(ctx) || !p7_cuda_check(ctx, call(nullptr, bytes), what))
    return;
  void *space = p7_alloc_zeros(ctx, P7_USE_SCRATCH, (int64_t)bytes, 1);
  if (space)
    p7_cuda_check(ctx, call(space, bytes), what);
  p7_free(ctx, space);
}

static bool fits_cub(p7_context *ctx, int64_t n) {
  if (n > INT32_MAX)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "rank %d would scan or sort over 2^31 items: use more ranks",
            ctx->caller_rank);
  return p7_ok(ctx);
}

// One block scans this many items in less time than the host takes to queue CUB's steps.
constexpr int scan_threads = 1024, scan_items = 4;

static __global__ void __launch_bounds__(scan_threads) scan_in_one_block(int64_t *counts, int n) {
  using block_scan = cub::BlockScan<int64_t, scan_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ block_scan::TempStorage space;
  p7_await_turn();
  const int first = (int)threadIdx.x * scan_items;
  int64_t items[scan_items];
  for (int k = 0; k < scan_items; k++)
    items[k] = first + k < n ? counts[first + k] : 0;
  block_scan(space).ExclusiveSum(items, items);
  for (int k = 0; k < scan_items; k++)
    if (first + k <= n)
      counts[first + k] = items[k];
}

void p7_cuda_scan(p7_context *ctx, int64_t *counts, int64_t n) {
  if (n < scan_threads * scan_items) {
    p7_queue(ctx->device, scan_in_one_block, 1, scan_threads, counts, (int)n);
    p7_cuda_check(ctx, cudaGetLastError(), "a scan");
  } else if (fits_cub(ctx, n + 1)) {
    p7_fill_bytes(ctx, counts + n, 0, sizeof *counts);
    run_cub(ctx, "a scan", [=](void *space, size_t &bytes) {
      return cub::DeviceScan::ExclusiveSum(space, bytes, counts, counts, (int)n + 1,
                                           ctx->device->stream);
    });
  }
}

int64_t p7_cuda_sort_unique(p7_context *ctx, int64_t *keys, int64_t n) {
  if (!fits_cub(ctx, n))
    return 0;
  int64_t *sorted = P7_SCRATCH(ctx, n + 1, int64_t); // the last element gets the count
  cudaStream_t stream = ctx->device->stream;
  run_cub(ctx, "a sort", [=](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(space, bytes, keys, sorted, (int)n, 0, 64, stream);
  });
  run_cub(ctx, "a sort", [=](void *space, size_t &bytes) {
    return cub::DeviceSelect::Unique(space, bytes, sorted, keys, sorted + n, (int)n, stream);
  });
  const int64_t distinct = p7_read_int64(ctx, sorted, n);
  p7_free(ctx, sorted);
  return distinct;
}

void p7_cuda_sort_pairs(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t limit) {
  int bits = 1;
  while (((int64_t)1 << bits) < limit)
    bits++;
  int32_t *spare_keys = P7_SCRATCH(ctx, n, int32_t);
  int32_t *spare_items = P7_SCRATCH(ctx, n, int32_t);
  cub::DoubleBuffer<uint32_t> key_pair((uint32_t *)keys, (uint32_t *)spare_keys);
  cub::DoubleBuffer<int32_t> item_pair(items, spare_items);
  run_cub(ctx, "a sort", [&](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, key_pair, item_pair, n, 0, bits,
                                           ctx->device->stream);
  });
  if (key_pair.selector)
    p7_copy(ctx, keys, spare_keys, sizeof *keys * (size_t)n);
  if (item_pair.selector)
    p7_copy(ctx, items, spare_items, sizeof *items * (size_t)n);
  p7_free(ctx, spare_items);
  p7_free(ctx, spare_keys);
}
