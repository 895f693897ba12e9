/* Applies a distributed matrix in the solve phase, its halo update overlapped with the main part.
 */
#ifndef P7_LINALG_APPLIER_H
#define P7_LINALG_APPLIER_H

#include "solver/backend/sweep.h"
#include "solver/linalg/channel.h"
#include "solver/linalg/matrix.h"

typedef struct {
  const p7_matrix *matrix; /* borrowed */
  p7_sparse view;          /* its storage, with the applier's own narrow values if it has them */
  p7_precision values;
  p7_channel channel[2]; /* by the precision of x; an applier of single values has only that one */
  int common_code;
  double common[P7_MAX_DIAGONALS];
  struct p7_vendor_spmv *vendor;
  void *vendor_x, *vendor_y;
} p7_applier;

/* Local. In single precision the applier keeps a rounded copy of scale * m and never reads m's own
 * values again; in double precision scale is 1. `vendor` asks for cuSPARSE and needs P7_FORM_CSR.
 * Agree before the first use. */
void p7_applier_create(p7_context *ctx, p7_applier *applier, const p7_matrix *m,
                       p7_precision values, double scale, bool vendor);
/* Local. Accepts a zeroed or half-built applier, and zeroes it. */
void p7_applier_destroy(p7_context *ctx, p7_applier *applier);

/* All ranks together, without agreement. */
void p7_apply(p7_context *ctx, p7_applier *applier, p7_sweep sweep);

/* The advance of CG for a coded band, with the ghosts of the last p7_apply. */
void p7_apply_advance(p7_context *ctx, p7_applier *applier, p7_sweep sweep, double *solution,
                      void *scaled, double scale);

#endif
