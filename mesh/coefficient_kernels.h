#include "mesh/cells.h"
#include "mesh/drift.h"
#include "solver/backend/kernel.h"

typedef struct {
  p7_cells cells;
  double parameter;
  uint64_t seed;
  double *k;
} p7_draw_jump_args, p7_draw_lognormal_args;

/* Of the checkerboard: a prime, so that its faces do not follow those of coarse cells. */
enum { P7_JUMP_BLOCK_EDGE = 13 };

P7_KERNEL(p7_draw_jump) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  int64_t blocks = 0;
  for (int d = 0; d < 3; d++)
    blocks += (a->cells.box.first[d] + cell.at[d]) / P7_JUMP_BLOCK_EDGE;
  a->k[i] = blocks % 2 ? a->parameter : 1;
}

/* Box and Muller's transform. */
P7_KERNEL(p7_draw_lognormal) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  const int64_t number = p7_cell_number(&a->cells, &cell);
  const double radius = sqrt(-2 * log(p7_hash_unit(p7_cell_random(a->seed, number, 1))));
  const double angle = 2 * M_PI * p7_hash_unit(p7_cell_random(a->seed, number, 2));
  a->k[i] = exp(a->parameter * radius * cos(angle));
}

typedef struct {
  p7_cells cells;
  int step;
  double *k;
} p7_drift_args;

P7_KERNEL(p7_drift) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  double position = 0;
  for (int d = 0; d < 3; d++)
    position +=
        ((double)(a->cells.box.first[d] + cell.at[d]) + 0.5) / (double)a->cells.grid.cells[d];
  a->k[i] *= p7_drift_factor(position, a->step);
}

typedef struct {
  const double *values;
  const double *k; /* if set, the values in its solid cells do not count */
  bool zero_is_sound;
  int64_t rows;
  int64_t *from_end; /* the most rows from an unsound one to the end; 0 if there is none */
} p7_find_unsound_args;

P7_KERNEL(p7_find_unsound) {
  const double value = a->k && a->k[i] == 0 ? 0 : a->values[i];
  if (!((value > 0 || (value == 0 && a->zero_is_sound)) && value < INFINITY))
    p7_atomic_max(a->from_end, a->rows - i);
}

typedef struct {
  p7_medium medium;
} p7_medium_count_args;

/* Counts the solid cells, and the others that have a shift. */
P7_SUM_KERNEL(p7_medium_count, 2) {
  const bool solid = a->medium.k && a->medium.k[i] == 0;
  sum[0] += solid;
  sum[1] += !solid && a->medium.shift && a->medium.shift[i] > 0;
}
