/* What the fullest rank holds of a hierarchy, counted in bytes. Calls are local. */
#ifndef P7_MEMORY_SHARE_H
#define P7_MEMORY_SHARE_H

#include "solver/memory/levels.h"

typedef struct {
  int level_count;
  double matrix[P7_MAX_LEVELS];   /* its rows as CSR: a measure to scale the sample's bytes by */
  double gathered[P7_MAX_LEVELS]; /* the same for what it holds beyond an even share */
  double halos[P7_MAX_LEVELS];    /* plans, message buffers and the entries in ghost columns */
  double fetched[P7_MAX_LEVELS];  /* other ranks' rows, while the next level is formed */
  double inverse, inverting;      /* the dense coarsest solve, and its scratch on the host */
  double ghosts;                  /* on level 0, a count */
} p7_hierarchy_share;

p7_hierarchy_share p7_hierarchy_share_count(const p7_memory_sample *sample, const p7_grid *grid,
                                            const p7_amg_settings *amg);
/* What --self-halos adds to the hierarchy of one rank. */
double p7_self_halo_bytes(const p7_memory_sample *sample, const p7_grid *grid,
                          const p7_amg_settings *amg);

#endif
