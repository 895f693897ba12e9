/* Prolongators for a given splitting. Calls are collective. Rows keep their `width` largest weights
 * (all, if it is 0), rescaled to the sum that the whole row had. */
#ifndef P7_AMG_CLASSICAL_INTERPOLATE_H
#define P7_AMG_CLASSICAL_INTERPOLATE_H

#include "solver/amg/classical/splitting.h"

/* Extended+i: a fine point takes from the coarse points on which it, or a fine point on which it
 * depends, depends. */
void p7_interpolate_extended(p7_context *ctx, const p7_splitting *splitting, int width,
                             p7_matrix *p);

/* Multipass: in each pass a fine point combines the rows, made by earlier passes, of the points on
 * which it depends. */
void p7_interpolate_multipass(p7_context *ctx, const p7_splitting *splitting, int width,
                              p7_matrix *p);

#endif
