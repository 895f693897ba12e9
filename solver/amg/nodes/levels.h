/* The steps of the set-up that differ on a level with modes. Calls are collective. */
#ifndef P7_AMG_NODES_LEVELS_H
#define P7_AMG_NODES_LEVELS_H

#include "solver/amg/level.h"

/* Local. Stores a matrix in CSR as blocks of that size, where that pays and the settings allow it.
 */
void p7_nodes_pack(p7_context *ctx, const p7_settings *settings, p7_matrix *m, int height,
                   int width);

/* Makes level->fine, which the calls below need, unless the level is solved directly. */
void p7_nodes_open_level(p7_context *ctx, const p7_hierarchy *h, p7_level *level);

/* Makes the level's prolongator and restriction, and sets its step. `coarse` gets the next level's
 * nodes. */
void p7_nodes_coarsen(p7_context *ctx, const p7_settings *settings, p7_level *level,
                      p7_nodes *coarse);

/* Forms the next level's matrix. */
void p7_nodes_form_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level);

p7_smoother_settings p7_nodes_smoother(const p7_hierarchy *h, const p7_level *level);
/* Local. Makes the level's smoother if that works node by node, and says so. */
bool p7_nodes_create_smoother(p7_context *ctx, const p7_hierarchy *h, p7_level *level);

#endif
