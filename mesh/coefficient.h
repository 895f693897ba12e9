/* The cell coefficient k. */
#ifndef P7_MESH_COEFFICIENT_H
#define P7_MESH_COEFFICIENT_H

#include "mesh/medium.h"
#include "solver/poisson7_extended.h"

typedef enum {
  P7_COEFFICIENT_CONST,
  P7_COEFFICIENT_JUMP,
  P7_COEFFICIENT_LOGNORMAL,
  P7_COEFFICIENT_FIELD
} p7_coefficient_kind;

typedef struct {
  p7_coefficient_kind kind;
  double parameter; /* the R of jump:R, the S of lognormal:S */
  uint64_t seed;
} p7_coefficient;

/* True if k = 1 at this step, counted from 0. Then no array is needed: pass NULL for k. */
bool p7_coefficient_is_one(const p7_coefficient *coefficient, int step);

/* Collective. Fills the device array k, the rank's box with x fastest, and refuses the first cell
 * that is not positive and finite. For a field, k holds the file's values on entry, and may be 0.
 */
void p7_coefficient_fill(p7_context *ctx, const p7_grid *grid, const p7_coefficient *coefficient,
                         int step, double *k);

/* On all ranks. */
typedef struct {
  int64_t solid_cells, shifted_cells;
} p7_medium_census;

/* Collective. Refuses the first shift outside the solid cells that is negative or not finite. */
p7_medium_census p7_medium_check(p7_context *ctx, const p7_grid *grid, const p7_medium *medium);
/* Local. Sets the device array v to 0 where k is 0. */
void p7_solids_clear(p7_context *ctx, int64_t rows, const double *k, double *v);

#endif
