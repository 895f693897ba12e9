/* The selectable cuSPARSE paths. Calls are local, take their buffers from the arena and need the
 * CUDA back end. Their matrices have no holes. */
#ifndef P7_BACKEND_VENDOR_H
#define P7_BACKEND_VENDOR_H

#include "solver/backend/sparse.h"
#include "solver/base/settings.h"

P7_BEGIN_C

/* c = a * b in scratch memory, with sorted rows. a and b have exact values. */
void p7_vendor_multiply(p7_context *ctx, p7_spgemm algorithm, const p7_csr *a, const p7_csr *b,
                        int32_t b_columns, p7_csr *c);

typedef struct p7_vendor_spmv p7_vendor_spmv;

/* Borrows the columns of `a` and its values in `precision`. */
p7_vendor_spmv *p7_vendor_spmv_create(p7_context *ctx, const p7_csr *a, int32_t columns,
                                      p7_precision precision);
/* y = a * x, repeatable bit for bit. Allocates nothing. */
void p7_vendor_spmv_apply(p7_context *ctx, p7_vendor_spmv *spmv, const void *x, void *y);
void p7_vendor_spmv_destroy(p7_context *ctx, p7_vendor_spmv *spmv);

P7_END_C
#endif
