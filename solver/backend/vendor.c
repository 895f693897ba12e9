/* The cuSPARSE paths of a build without CUDA: they refuse. The others are in cuda/. */
#include "solver/backend/vendor.h"

#ifndef P7_HAVE_CUDA
static void refuse(p7_context *ctx) {
  p7_fail(ctx, P7_BAD_INPUT, "cuSPARSE needs the CUDA back end, and this build has none");
}

void p7_vendor_multiply(p7_context *ctx, p7_spgemm algorithm, const p7_csr *a, const p7_csr *b,
                        int32_t b_columns, p7_csr *c) {
  (void)algorithm, (void)a, (void)b, (void)b_columns;
  *c = (p7_csr){0};
  refuse(ctx);
}

p7_vendor_spmv *p7_vendor_spmv_create(p7_context *ctx, const p7_csr *a, int32_t columns,
                                      p7_precision precision) {
  (void)a, (void)columns, (void)precision;
  refuse(ctx);
  return NULL;
}

void p7_vendor_spmv_apply(p7_context *ctx, p7_vendor_spmv *spmv, const void *x, void *y) {
  (void)spmv, (void)x, (void)y;
  refuse(ctx);
}

void p7_vendor_spmv_destroy(p7_context *ctx, p7_vendor_spmv *spmv) {
  (void)ctx, (void)spmv;
}
#endif
