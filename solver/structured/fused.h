/* Under linear interpolation, a GPU smooths a large level in one pass before the coarse correction
 * and one after it: see solver/backend/sweeps.h. Coarse levels do so only for constant k. */
#ifndef P7_STRUCTURED_FUSED_H
#define P7_STRUCTURED_FUSED_H

#include "solver/structured/stage.h"

/* Collective. Whether all ranks can fuse. */
bool p7_fused_agree(p7_context *ctx, p7_precision precision);
/* Whether they then fuse the finest level of this layout. It is the same on all ranks. */
bool p7_fused_suits_finest(const p7_layout *layout);
/* The bytes that this adds on a rank. */
double p7_fused_finest_bytes(const p7_layout *layout, int rank, bool variable);

/* Local. Makes `fused` for a level that allows it. Call it for one stage after the other, between
 * p7_tensor_equip and the opening of the stage's routes. */
void p7_fused_equip(p7_context *ctx, p7_structured *self, p7_grid_stage *stage);
/* Collective, after an agreement. Fills that in for a variable k, and frees the level's weights. */
void p7_fused_pack_finest(p7_context *ctx, p7_grid_stage *finest);

/* Smooths from 0 into u, and leaves the residual in the spare vector. */
void p7_fused_smooth_down(p7_context *ctx, p7_structured *self, p7_grid_stage *level, const void *f,
                          void *u);
/* Smooths from the spare vector into u, with the same f. Accumulator 0 += f . u if `dot`. */
void p7_fused_smooth_up(p7_context *ctx, p7_structured *self, p7_grid_stage *level, const void *f,
                        void *u, bool dot);

#endif
