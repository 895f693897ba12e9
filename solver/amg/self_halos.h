/* The algebraic multigrid's side of --self-halos. */
#ifndef P7_AMG_SELF_HALOS_H
#define P7_AMG_SELF_HALOS_H

#include "solver/amg/level.h"

/* The rank counts as one of so many alike, the fewest that surround it on a periodic grid. */
enum { P7_SELF_HALO_RANKS = 8 };

/* Local. Sends the couplings across periodic faces of the levels just built through the transport.
 * A refresh has kept those of the transfers. */
void p7_hierarchy_wrap(p7_context *ctx, p7_hierarchy *h, bool fresh);

#endif
