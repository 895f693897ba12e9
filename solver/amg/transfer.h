/* A matrix that carries vectors from one level to another, or through the last one. Calls are
 * local. */
#ifndef P7_AMG_TRANSFER_H
#define P7_AMG_TRANSFER_H

#include "solver/linalg/spmv_plan.h"
#include "solver/linalg/wrap.h"

typedef struct {
  p7_matrix matrix;
  p7_spmv_plan spmv;
  p7_matrix wrapped; /* what the plan applies under --self-halos */
} p7_transfer;

/* Rounds the matrix to the cycle's precision, and plans its product. */
static inline void p7_transfer_prepare(p7_context *ctx, p7_transfer *transfer,
                                       p7_precision precision, bool vendor) {
  if (precision == P7_SINGLE)
    p7_matrix_narrow(ctx, &transfer->matrix, 1);
  p7_spmv_plan_create(ctx, &transfer->spmv, &transfer->matrix, precision, 1, vendor);
}

static inline void p7_transfer_destroy(p7_context *ctx, p7_transfer *transfer) {
  p7_spmv_plan_destroy(ctx, &transfer->spmv);
  p7_wrapped_destroy(ctx, &transfer->wrapped);
  p7_matrix_destroy(ctx, &transfer->matrix);
}

#endif
