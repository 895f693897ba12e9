/* The multigrid is a chain of stages, each one move from the one before. Some stages are levels,
 * which smooth; those between them only pass vectors on. */
#ifndef P7_STRUCTURED_STAGE_H
#define P7_STRUCTURED_STAGE_H

#include "solver/structured/islands.h"
#include "solver/structured/stencil.h"
#include "solver/structured/tensor_tables.h"

typedef struct p7_grid_stage p7_grid_stage;
struct p7_grid_stage {
  p7_layout layout;
  p7_brick own;
  /* If this is not 0, the vectors hold so many layers of the neighbours' cells as well, and `halo`
   * updates those. Several passes then follow one exchange. */
  int overlap;
  /* Its brick is the box of the vectors. A stage between levels drops the arrays once the next has
   * its own. */
  p7_weights weights;
  int level;
  int degree;  /* smoothing steps each way, an even number; 0 between levels */
  void *fused; /* NULL, or the operator as p7_sweeps_kernel takes it: see fused.h */
  p7_route halo;
  p7_islands *islands; /* NULL, or those of the finest level */
  void *f, *u;         /* one vector between levels; the caller's on the finest */

  int move; /* to the next stage */
  p7_grid_stage *next;
  p7_field interpolation;  /* of one axis's halving: see p7_interpolation_weight */
  p7_tensor_tables tables; /* of a halving of several axes, */
  p7_route border;         /* and its halo if there is no overlap */
  /* A GPU's, if every rank holds the next level. The overlap of u is then updated while the levels
   * below run, and corrected from that level by these tables. */
  p7_tensor_tables overlap_tables;
  p7_route gather, scatter;
  p7_channel replicas;     /* of a replication, */
  int32_t *replica_source; /* and where each cell arrives in it */
};

typedef struct {
  p7_preconditioner base;
  const p7_stencil *stencil;
  p7_grid_stage *finest;
  bool linear;                  /* interpolation, and 7 points on all levels */
  bool rough;                   /* for that, so the finest level smooths more */
  bool fuses;                   /* the smoothers of the levels that allow it */
  p7_preconditioner *algebraic; /* NULL, or what solves on the last stage */
  void *spare;                  /* a vector for any level */
  p7_route rhs_halo;            /* of a fused finest level */
} p7_structured;

/* A level's name for its weights in the report. */
static inline const char *p7_weights_storage(p7_weights_kind kind) {
  static const char *const names[] = {"uniform", "cells",   "cells",  "tensor",
                                      "faces",   "stencil", "stencil"};
  return names[kind];
}

/* The single cell of a singular problem has nothing to solve. */
static inline bool p7_grid_stage_is_null(const p7_structured *self, const p7_grid_stage *stage) {
  return self->stencil->op.singular && p7_layout_cells(&stage->layout) == 1;
}

/* The first point of a stage's box that its halving keeps. */
static inline int p7_grid_stage_offset(const p7_grid_stage *stage) {
  const int d = stage->move;
  return p7_axis_kept(stage->layout.axes[d], stage->next->weights.brick.first[d]) -
         stage->weights.brick.first[d];
}

#endif
