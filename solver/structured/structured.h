/* The 7-point operator of a grid and its multigrid, in stencil storage. Calls are collective unless
 * marked. Vectors hold the rank's box, x fastest. */
#ifndef P7_STRUCTURED_STRUCTURED_H
#define P7_STRUCTURED_STRUCTURED_H

#include "solver/base/settings.h"
#include "solver/linalg/null_space.h"
#include "solver/linalg/operator.h"

/* Checked arena blocks, each NULL on all ranks or on none. Without k, the others are NULL too. */
typedef struct {
  double *k, *shift; /* of the box; the shift is 0 where k is */
  double *width[3];  /* host: of all the cells along an axis */
  bool has_solids;   /* on any rank */
} p7_grid_fields;

/* Local. Frees the blocks and forgets them. */
void p7_grid_fields_destroy(p7_context *ctx, p7_grid_fields *fields);

/* Takes over the fields, even on failure. Returns NULL on failure. */
p7_operator *p7_stencil_create(p7_context *ctx, const p7_grid *grid, p7_grid_fields fields);
/* Takes over new fields for the same grid. */
void p7_stencil_update(p7_context *ctx, p7_operator *op, p7_grid_fields fields);
/* Local. Whether it has widths, solid cells or a shift. */
bool p7_stencil_is_flow(const p7_operator *op);
/* For such a stencil, fills in the null space, and whether the operator is singular or definite. */
void p7_stencil_find_null_space(p7_context *ctx, p7_operator *op, p7_null_space *null_space);
/* Local. Sets v to 0 in the solid cells. */
void p7_stencil_clear_solids(p7_context *ctx, const p7_operator *op, double *v);
/* Local. About the smallest diagonal entry. */
double p7_stencil_least_diagonal(const p7_operator *op);
/* Local. Accepts NULL. */
void p7_stencil_destroy(p7_context *ctx, p7_operator *op);

/* Borrows the stencil. Levels that halving would not serve are left to algebraic multigrid. */
p7_preconditioner *p7_structured_create(p7_context *ctx, const p7_settings *settings,
                                        p7_operator *op);

/* Local, and the same on all ranks. Whether k varies and each box is small enough to assemble. */
bool p7_stencil_has_matrix(const p7_operator *op);
/* For such a stencil: algebraic multigrid on all levels. */
p7_preconditioner *p7_structured_create_algebraic(p7_context *ctx, const p7_settings *settings,
                                                  p7_operator *op);

/* The most that the operator and the multigrid hold on the fullest rank: while they are built, the
 * coefficient included, and afterwards. */
typedef struct {
  double setup, held;
} p7_structured_bytes;

/* Local. `coarse_storage` is that of level 1 in a sample of the problem, or NULL. Beside a GPU, the
 * records on the host do not count. */
p7_structured_bytes p7_structured_predict(const p7_grid *grid, bool self_halos, bool variable,
                                          const char *coarse_storage, p7_precision precision,
                                          bool on_gpu);

#endif
