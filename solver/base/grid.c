/* The box of a grid that a rank holds. */
#include "solver/poisson7_extended.h"

p7_box p7_grid_box(const p7_grid *grid, int rank) {
  p7_box box = {{0, 0, 0}, {0, 0, 0}};
  if (rank >= grid->parts[0] * grid->parts[1] * grid->parts[2])
    return box;
  for (int d = 0; d < 3; d++) {
    const int64_t part = rank % grid->parts[d];
    box.first[d] = part * grid->cells[d] / grid->parts[d];
    box.size[d] = (part + 1) * grid->cells[d] / grid->parts[d] - box.first[d];
    rank /= grid->parts[d];
  }
  return box;
}
