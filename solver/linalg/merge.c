#include "solver/linalg/merge.h"

#include "solver/backend/backend.h"
#include "solver/linalg/merge_kernels.h"

static void merge(p7_context *ctx, const p7_halo *halo, const p7_kernel *kernel, void *array,
                  int32_t owned, size_t size) {
  void *received = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, halo->sends, size);
  if (!p7_ok(ctx))
    return;
  p7_halo_move(ctx, halo, P7_TO_OWNERS, (char *)array + size * (size_t)owned, received, size);
  p7_launch(ctx, kernel, halo->sends, &(p7_merge_args){array, received, halo->send_row});
  p7_free(ctx, received);
}

void p7_halo_merge_sums(p7_context *ctx, const p7_halo *halo, int64_t *array, int32_t owned) {
  merge(ctx, halo, &p7_merge_sums_kernel, array, owned, sizeof *array);
}

void p7_halo_merge_maxima(p7_context *ctx, const p7_halo *halo, int64_t *array, int32_t owned) {
  merge(ctx, halo, &p7_merge_maxima_kernel, array, owned, sizeof *array);
}

void p7_halo_merge_flags(p7_context *ctx, const p7_halo *halo, uint8_t *array, int32_t owned) {
  merge(ctx, halo, &p7_merge_flags_kernel, array, owned, sizeof *array);
}
