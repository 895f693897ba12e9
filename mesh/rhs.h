/* Right-hand sides, and errors against known solutions. Vectors are device arrays; on a grid they
 * hold the rank's box, x fastest. Calls are collective unless marked. */
#ifndef P7_MESH_RHS_H
#define P7_MESH_RHS_H

#include "mesh/medium.h"
#include "solver/poisson7_extended.h"

/* Local. */
void p7_rhs_ones(p7_context *ctx, int64_t rows, double *b);

/* Uniform in (-1, 1), from the seed and the cell alone; less the mean if it is `centred`. */
void p7_rhs_random(p7_context *ctx, const p7_grid *grid, uint64_t seed, bool centred, double *b);
/* The same values, with their mean, for a matrix's rows, whose numbers in the file are the device
 * array `file_row`: see p7_ordering_list. */
void p7_rhs_random_rows(p7_context *ctx, int64_t rows, const int64_t *file_row, uint64_t seed,
                        double *b);

/* The right-hand side of a smooth known solution u. Without a k it is the differential operator
 * applied to u, so the error is of second order in the spacing; otherwise it is A u. */
void p7_rhs_manufactured(p7_context *ctx, const p7_grid *grid, const p7_medium *medium,
                         bool centred, double *b);
/* Local. That u, in solid cells too. */
void p7_solution_manufactured(p7_context *ctx, const p7_grid *grid, const p7_medium *medium,
                              double *u);
/* The root mean square of x - u, on a grid without widths, solid cells or a shift. */
double p7_error_manufactured(p7_context *ctx, const p7_grid *grid, const double *x);
/* The root mean square of x - exact over all ranks' rows. */
double p7_error_between(p7_context *ctx, int64_t rows, const double *x, const double *exact);
/* The largest |x - exact|. */
double p7_error_largest(p7_context *ctx, int64_t rows, const double *x, const double *exact);

#endif
