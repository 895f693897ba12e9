// What the cuSPARSE paths share.
#ifndef P7_BACKEND_CUDA_VENDOR_CUH
#define P7_BACKEND_CUDA_VENDOR_CUH

#include "solver/backend/backend.h"
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"
#include "solver/backend/vendor.h"

#include <cusparse.h>

// Rows of a p7_csr as cuSPARSE wants them: row starts as wide as the columns, counted from 0.
struct p7_vendor_rows {
  int32_t count;
  int64_t entries;
  int32_t *start;                  // owned
  cusparseSpMatDescr_t descriptor; // NULL if there are no entries
};

// Turns a status into the context's failure. True if the context has none.
bool p7_vendor_check(p7_context *ctx, cusparseStatus_t status, const char *what);
void p7_vendor_fail_overflow(p7_context *ctx, const char *what, const char *things, int64_t count);
// NULL after a failure.
cusparseHandle_t p7_vendor_handle(p7_context *ctx);

inline cudaDataType p7_vendor_type(p7_precision precision) {
  return precision == P7_SINGLE ? CUDA_R_32F : CUDA_R_64F;
}

// Borrows the columns and values of the rows [first, end) of `a`.
p7_vendor_rows p7_vendor_rows_create(p7_context *ctx, p7_use use, const p7_csr *a, int32_t first,
                                     int32_t end, int32_t columns, p7_precision precision);
void p7_vendor_rows_destroy(p7_context *ctx, p7_vendor_rows *rows);

void p7_vendor_widen_starts(p7_context *ctx, int64_t *to, const int32_t *from, int32_t rows);

#endif
