/* Aggregates of two by two by two rows, for a matrix on five or seven diagonals. Calls are
 * collective. */
#ifndef P7_AMG_BOXES_H
#define P7_AMG_BOXES_H

#include "solver/amg/raster.h"
#include "solver/linalg/matrix.h"

/* Do the rows of every rank form a raster? Then it sets this rank's. */
bool p7_raster_find(p7_context *ctx, const p7_matrix *a, p7_raster *raster);
/* Are the rows of each box coupled closely enough? `diagonal` is about as large as a's. */
bool p7_boxes_hold_together(p7_context *ctx, const p7_matrix *a, p7_raster raster, double diagonal);
/* The tentative prolongator of the boxes and its transpose, in P7_FORM_CSR. They have no ghosts. */
void p7_boxes_coarsen(p7_context *ctx, const p7_matrix *a, p7_raster raster, p7_matrix *p,
                      p7_matrix *r);

#endif
