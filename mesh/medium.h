/* What fills a grid. */
#ifndef P7_MESH_MEDIUM_H
#define P7_MESH_MEDIUM_H

/* Device arrays, each NULL on all ranks or on none. Fields hold the rank's box, x fastest. */
typedef struct {
  const double *k;     /* 0 in a solid cell; NULL for 1 */
  const double *shift; /* NULL for 0 */
  /* The widths of all N cells of an axis, and after them the positions of its N + 1 nodes, from 0
   * on. NULL for widths of 1. */
  const double *width[3];
} p7_medium;

#endif
