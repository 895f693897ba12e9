/* The reverse of p7_halo_extend: what kernels wrote to ghosts is merged into their owners. */
#ifndef P7_LINALG_MERGE_H
#define P7_LINALG_MERGE_H

#include "solver/linalg/halo.h"

/* Collective. Each merges array[owned .. owned + ghosts), which it leaves as it is. */
void p7_halo_merge_sums(p7_context *ctx, const p7_halo *halo, int64_t *array, int32_t owned);
void p7_halo_merge_maxima(p7_context *ctx, const p7_halo *halo, int64_t *array, int32_t owned);
/* Flags are 0 or 1. */
void p7_halo_merge_flags(p7_context *ctx, const p7_halo *halo, uint8_t *array, int32_t owned);

#endif
