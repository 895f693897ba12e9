/* Numbers the coarse points, and lists those that each point can pass on. Calls are collective. */
#ifndef P7_AMG_CLASSICAL_INTERPOLATORY_SET_H
#define P7_AMG_CLASSICAL_INTERPOLATORY_SET_H

#include "solver/amg/classical/splitting.h"

/* The arrays are in scratch. */
typedef struct {
  p7_range range;
  int32_t *column;   /* of each point, or -1; a coarse ghost g has range.count + g */
  int64_t *ghost_id; /* the global coarse index of each coarse ghost */
} p7_coarse_points;

p7_coarse_points p7_coarse_points_number(p7_context *ctx, const p7_splitting *splitting);

/* What stands in the row of a fine point. */
typedef enum {
  P7_LINKS_NONE,
  P7_LINKS_STRONG,  /* the pattern of its strong connections to coarse points */
  P7_LINKS_WEIGHTED /* |a_ij| for coarse j with a_ij a_ii < 0, negated if the connection is weak */
} p7_links;

/* A matrix from the coarse points to all points, in which a coarse point's row is a single 1. */
void p7_links_create(p7_context *ctx, const p7_splitting *splitting, const p7_coarse_points *coarse,
                     p7_links kind, p7_matrix *links);

/* Borrows the rows of `links`, and fetches those of the halo's ghosts into scratch. */
p7_interpolatory_sets p7_interpolatory_sets_gather(p7_context *ctx, const p7_matrix *links,
                                                   const p7_halo *halo);

#endif
