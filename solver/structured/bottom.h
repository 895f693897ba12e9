#ifndef P7_STRUCTURED_BOTTOM_H
#define P7_STRUCTURED_BOTTOM_H

#include "solver/structured/stage.h"

/* Solve phase. If the stage and all below it are small, have 7 points and need no
 * exchange, runs their V-cycle from stage->f to stage->u as one kernel and returns true. */
bool p7_structured_bottom(p7_context *ctx, const p7_structured *self, const p7_grid_stage *stage);

#endif
