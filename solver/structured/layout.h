/* A grid of the hierarchy, how it is split over the ranks, and how the next one follows from it.
 * All of this is arithmetic that every rank can do for every other. */
#ifndef P7_STRUCTURED_LAYOUT_H
#define P7_STRUCTURED_LAYOUT_H

#include "solver/structured/axis.h"
#include "solver/structured/field.h"

typedef struct {
  p7_axis axes[3];
  bool everywhere; /* every rank holds the whole grid */
} p7_layout;

/* Sets of axes are bit masks. */
enum { P7_ALL_AXES = 7 };

/* From one layout to the next: 0, 1 and 2 halve that axis. */
enum { P7_MOVE_GATHER = 3, P7_MOVE_HALVE_TOGETHER, P7_MOVE_REPLICATE, P7_MOVE_NONE };

/* No axis may have more than P7_MAX_AXIS_CELLS. */
p7_layout p7_layout_of(const p7_grid *grid, bool self_halos);
int64_t p7_layout_cells(const p7_layout *layout);
int64_t p7_layout_nonzeros(const p7_layout *layout, bool diagonals);
/* The number of ranks that hold cells. */
int p7_layout_holders(const p7_layout *layout);
/* Whether its boxes have halos. */
bool p7_layout_is_spread(const p7_layout *layout);
int64_t p7_layout_largest_box(const p7_layout *layout);

/* All zeros for a rank without cells. */
p7_brick p7_layout_brick(const p7_layout *layout, int rank);
/* The box with `depth` more layers towards other ranks, beyond which it sees walls. */
p7_brick p7_brick_overlapping(p7_brick brick, int depth);
/* The holder that lies `step` holders away, counted round the ends. */
int p7_layout_neighbour(const p7_layout *layout, int rank, const int step[3]);
/* The rank that holds the cells which `rank` held on the finest grid. */
int p7_layout_holder(const p7_layout *layout, int rank);

/* The axes worth halving: those coupled nearly as strongly as the strongest. None for one cell. */
int p7_layout_strong_axes(const p7_layout *layout, const double strength[3]);
/* The same for constant coefficients. */
int p7_layout_uniform_axes(const p7_layout *layout, const double weight[3]);
/* Makes one move towards the next level and returns it. `pending` holds the axes yet to be halved.
 * Boxes are gathered before they get too thin to halve, and when they are too small to pay. */
int p7_layout_advance(p7_layout *layout, int *pending);
/* The same for linear interpolation, which halves the axes together. A small level goes to all the
 * `ranks`, and boxes are gathered only if they are too thin for a level's overlap. */
int p7_layout_advance_together(p7_layout *layout, int *pending, int ranks, bool faces);

#endif
