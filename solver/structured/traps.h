/* Finds out whether halving serves a level. */
#ifndef P7_STRUCTURED_TRAPS_H
#define P7_STRUCTURED_TRAPS_H

#include "solver/structured/coarsen.h"

/* Collective. True if too many cells hang together more strongly than with the points that the next
 * level keeps. */
bool p7_grid_stage_has_traps(p7_context *ctx, p7_precision precision, const p7_grid_stage *level,
                             p7_grid_couplings survey);

#endif
