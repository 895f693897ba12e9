/* For --self-halos: one rank multiplies as if other ranks lay behind a grid's periodic faces. Calls
 * are local. */
#ifndef P7_LINALG_WRAP_H
#define P7_LINALG_WRAP_H

#include "solver/linalg/matrix.h"
#include "solver/linalg/places.h"

p7_places p7_places_of_cells(const p7_grid *grid);
/* Gives each row of r the place of its largest entry's column, in scratch. */
p7_places p7_places_restrict(p7_context *ctx, const p7_matrix *r, p7_places fine);

/* Makes `wrapped`, which serves products only and may borrow arrays of m. Its entries that
 * cross a periodic face have ghost columns, and its halo sends this rank a message for each face.
 * An axis so short that those entries are stored as a diagonal stays as it is. */
void p7_matrix_wrap(p7_context *ctx, const p7_matrix *m, p7_places rows, p7_places columns,
                    p7_matrix *wrapped);
/* Accepts a zeroed or half-built one, and zeroes it. */
void p7_wrapped_destroy(p7_context *ctx, p7_matrix *wrapped);

#endif
