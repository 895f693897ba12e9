/* Finds the islands of the finest level. Calls are collective. */
#ifndef P7_STRUCTURED_ISLAND_SEARCH_H
#define P7_STRUCTURED_ISLAND_SEARCH_H

#include "solver/structured/island_sums.h"
#include "solver/structured/island_tiers.h"
#include "solver/structured/layout.h"
#include "solver/structured/weights.h"

/* The lowest tier's threshold, or 0 if no weights stand out from the rest. */
double p7_islands_threshold(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                            const p7_weights *weights);
/* Fills in the nodes and opens the sums. Returns each island's tier, in scratch. */
const uint8_t *p7_islands_search(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                                 const p7_weights *weights, double threshold,
                                 p7_island_nodes *nodes, p7_island_sums *sums);

#endif
