/* For constant k, a GPU smooths a large level in one pass before the coarse correction and one
 * after it: see solver/backend/sweeps.h. */
#ifndef P7_STRUCTURED_FUSED_H
#define P7_STRUCTURED_FUSED_H

#include "solver/structured/stage.h"

/* Whether a GPU fuses the finest level of this layout. It is the same on all ranks. */
bool p7_fused_suits_finest(const p7_layout *layout, p7_precision precision);

/* Local. Gives a level that can be fused its `fused_rows`. Call it for one stage after the other,
 * between p7_tensor_equip and the opening of the stage's routes. */
void p7_fused_equip(p7_context *ctx, p7_structured *self, p7_grid_stage *stage);

/* Smooths from 0 into u, and leaves the residual in the spare vector. */
void p7_fused_smooth_down(p7_context *ctx, p7_structured *self, p7_grid_stage *level, const void *f,
                          void *u);
/* Smooths from the spare vector into u, with the same f. Accumulator 0 += f . u if `dot`. */
void p7_fused_smooth_up(p7_context *ctx, p7_structured *self, p7_grid_stage *level, const void *f,
                        void *u, bool dot);

#endif
