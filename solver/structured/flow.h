/* The operator of a grid with widths, solid cells or a shift. */
#ifndef P7_STRUCTURED_FLOW_H
#define P7_STRUCTURED_FLOW_H

#include "solver/structured/stencil_type.h"

/* Collective. Takes over the shift, copies the widths, and measures the operator. */
void p7_flow_take(p7_context *ctx, p7_stencil *stencil, p7_grid_fields *fields);
/* Local. */
void p7_flow_measure_rows(p7_context *ctx, const p7_stencil *stencil, double *m);

#endif
