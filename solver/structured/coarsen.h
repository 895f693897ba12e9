/* From one stage of the structured multigrid to the next. Calls are collective unless marked. */
#ifndef P7_STRUCTURED_COARSEN_H
#define P7_STRUCTURED_COARSEN_H

#include "solver/structured/stage.h"

/* Gives the finest stage the stencil's weights times the scale returned. */
double p7_grid_stage_scale_weights(p7_context *ctx, p7_precision precision, p7_grid_stage *finest,
                                   const p7_stencil *stencil);
/* What a level's weights ask for. */
typedef struct {
  int axes;        /* to halve */
  double contrast; /* 1 where all cells are coupled alike */
} p7_grid_couplings;
p7_grid_couplings p7_grid_stage_survey(p7_context *ctx, p7_precision precision,
                                       const p7_grid_stage *level);
/* Makes the stage's interpolation weights and the next stage's weights.
 */
void p7_grid_stage_coarsen(p7_context *ctx, p7_precision precision, p7_grid_stage *stage);

#endif
