/* The levels of a grid's hierarchy, foreseen from those of a sample. Calls are local. */
#ifndef P7_MEMORY_LEVELS_H
#define P7_MEMORY_LEVELS_H

#include "solver/memory/sample.h"

/* A level is taken to be a lattice, in which each point is coupled to a cube of points. */
typedef struct {
  double rows, side[3]; /* of the lattice */
  double width;         /* of the cube */
} p7_lattice;

typedef struct {
  int count;
  p7_lattice level[P7_MAX_LEVELS];
} p7_lattices;

/* `amg` says where coarsening stops. */
p7_lattices p7_lattices_foresee(const p7_memory_sample *sample, const p7_grid *grid,
                                const p7_amg_settings *amg);
/* The mean number of entries in a row, if the cube has that width. */
double p7_lattice_row_length(const p7_grid *grid, const p7_lattice *lattice, double width);

#endif
