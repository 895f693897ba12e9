/* A square matrix as the operator of a Krylov method. */
#ifndef P7_LINALG_SYSTEM_H
#define P7_LINALG_SYSTEM_H

#include "solver/linalg/operator.h"
#include "solver/linalg/spmv_plan.h"
#include "solver/linalg/wrap.h"

/* The unknowns of a node, and the vectors that a matrix maps to nearly zero. */
typedef struct {
  int block_size; /* node n has the global rows from n * block_size on */
  int modes;
  double *mode; /* device: vector after vector; NULL: a constant for each unknown of a node */
} p7_nodes;

typedef enum {
  P7_CHARACTER_DIFFUSIVE,
  P7_CHARACTER_REGULAR,    /* diffusive, on diagonals along which boxes make good aggregates */
  P7_CHARACTER_CONTRASTED, /* diffusive, with a diagonal that spans decades */
  P7_CHARACTER_MISALIGNED, /* many entries have the diagonal's sign, as under rotated anisotropy */
  P7_CHARACTER_HIGH_ORDER, /* the same in long rows */
  P7_CHARACTER_CONVECTIVE  /* not symmetric, even without its uncoupled rows */
} p7_character;

typedef struct {
  p7_operator op;
  p7_matrix matrix; /* owned */
  p7_matrix_facts facts;
  bool symmetric;
  bool elastic; /* the entries look like those of a body, with nodes of 2 or 3 displacements */
  p7_character character;
  bool conserves;    /* row sums that are only rounding are known to stand for zeros */
  p7_nodes nodes;    /* borrowed; without modes, the matrix is coarsened row by row */
  bool modes_found;  /* for one set-up, which frees them as soon as it can */
  p7_spmv_plan spmv; /* of `matrix`, or under --self-halos of `wrapped` */
  p7_matrix wrapped;
  p7_places places;
} p7_system;

/* Collective. Packs and surveys `system->matrix`, which the caller has assembled, and fills in the
 * rest. Refuses values that are not finite. The system must not move afterwards. */
void p7_system_prepare(p7_context *ctx, p7_system *system, bool vendor_spmv);
/* Local, on a single rank. Sends a prepared system's couplings across the periodic faces of its
 * grid through the transport. */
void p7_system_wrap(p7_context *ctx, p7_system *system, const p7_grid *grid, bool vendor_spmv);

static inline bool p7_system_is_wrapped(const p7_system *system) {
  return system->wrapped.halo.ghosts > 0;
}

/* Local. Accepts a zeroed or half-built system, and zeroes it. */
void p7_system_destroy(p7_context *ctx, p7_system *system);

#endif
