/* Aggregation, level by level. */
#ifndef P7_AMG_AGGREGATION_H
#define P7_AMG_AGGREGATION_H

#include "solver/amg/level.h"

/* Local. The threshold of a strong entry at that depth, and the step of its coarse correction. */
double p7_aggregation_threshold(const p7_amg_settings *amg, int depth);
double p7_aggregation_step(const p7_amg_settings *amg, int depth);

/* Collective. Makes the prolongator, and for a two-sided or boxed level the restriction too. */
void p7_aggregation_coarsen(p7_context *ctx, const p7_hierarchy *h, p7_level *level);

#endif
