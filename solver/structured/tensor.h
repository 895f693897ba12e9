/* The stages of constant coefficients, whose operators and transfers are tables along the axes.
 * Calls are local unless marked. */
#ifndef P7_STRUCTURED_TENSOR_H
#define P7_STRUCTURED_TENSOR_H

#include "solver/structured/stage.h"

/* Local. Sets the kind and the axis weights of the next stage. */
void p7_tensor_follow(p7_weights *coarse, const p7_weights *fine);

/* Makes the tables and buffers of a stage whose boxes, and those of the next stages, are final. */
void p7_tensor_equip(p7_context *ctx, p7_precision precision, p7_grid_stage *stage);

/* Solve phase, collective: a move P7_MOVE_HALVE_TOGETHER or P7_MOVE_REPLICATE, and the way back,
 * which stores u plus the correction in `to`. That may be u. */
void p7_tensor_descend(p7_context *ctx, p7_grid_stage *stage, const void *residual);
void p7_tensor_ascend(p7_context *ctx, const p7_grid_stage *stage, void *u, void *to);

#endif
