/* The multigrid is a chain of stages, each one move from the one before. Some stages are levels,
 * which smooth; those between them only pass vectors on. */
#ifndef P7_STRUCTURED_STAGE_H
#define P7_STRUCTURED_STAGE_H

#include "solver/structured/stencil.h"

typedef struct p7_grid_stage p7_grid_stage;
struct p7_grid_stage {
  p7_layout layout;
  p7_weights weights; /* a stage between levels drops the arrays once the next has its own */
  int level;
  int degree; /* smoothing steps each way, an even number; 0 between levels */
  p7_route halo;
  void *f, *u; /* one vector between levels; the caller's on the finest */

  int move; /* to the next stage */
  p7_grid_stage *next;
  p7_field interpolation; /* of a halving: see p7_interpolation_weight */
  p7_route gather, scatter;
};

typedef struct {
  p7_preconditioner base;
  const p7_stencil *stencil;
  p7_grid_stage *finest;
  void *spare; /* a vector for any level */
} p7_structured;

/* The first point of a stage's box that its halving keeps. */
static inline int p7_grid_stage_offset(const p7_grid_stage *stage) {
  const int d = stage->move;
  return p7_axis_kept(stage->layout.axes[d], stage->next->weights.brick.first[d]) -
         stage->weights.brick.first[d];
}

#endif
