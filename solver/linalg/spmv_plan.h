/* Applies a distributed matrix in the solve phase, its halo update overlapped with the main part.
 */
#ifndef P7_LINALG_SPMV_PLAN_H
#define P7_LINALG_SPMV_PLAN_H

#include "solver/backend/spmv.h"
#include "solver/linalg/halo.h"
#include "solver/linalg/matrix.h"

typedef struct {
  const p7_matrix *matrix; /* borrowed */
  p7_sparse view;          /* its storage, with the plan's own narrow values if it has them */
  p7_precision values;
  bool owns_values;
  p7_channel channel[2]; /* by the precision of x; a plan of single values has only that one */
  struct p7_vendor_spmv *vendor;
  void *vendor_x, *vendor_y, *vendor_starts; /* x with its ghosts, and A x */
} p7_spmv_plan;

/* Local. If single precision is asked of exact values, the plan keeps a rounded copy of
 * scale * m; else scale is unused. `vendor` asks for cuSPARSE, which serves the matrices in
 * P7_FORM_CSR that have values. Agree before the first use. */
void p7_spmv_plan_create(p7_context *ctx, p7_spmv_plan *spmv, const p7_matrix *m,
                         p7_precision values, double scale, bool vendor);
/* Local. Accepts a zeroed or half-built plan, and zeroes it. */
void p7_spmv_plan_destroy(p7_context *ctx, p7_spmv_plan *spmv);

/* All ranks together, without agreement. */
void p7_spmv_apply(p7_context *ctx, p7_spmv_plan *spmv, p7_fused_spmv fused);

/* The advance of CG for a coded DIA matrix, with the ghosts of the last p7_spmv_apply. */
void p7_spmv_cg_advance(p7_context *ctx, p7_spmv_plan *spmv, p7_fused_spmv fused, double *solution,
                        void *scaled, const p7_step_length *length);

#endif
