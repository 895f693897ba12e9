/* Solution files. docs/checkpoints.md gives the layout. Calls are collective and end agreed. */
#ifndef P7_IO_SOLUTION_H
#define P7_IO_SOLUTION_H

#include "io/field.h"

/* How the solve ended, in the words and figures of the report. */
typedef struct {
  const char *status, *message;
  double relative_residual;
  int64_t iterations;
  const double
      *nodes[3]; /* host: the positions of the cells' faces along an axis; NULL for 0, 1, 2 ... */
} p7_solution_label;

/* Writes x as /solution, whole or not at all, and an XDMF file beside it. An unconverged x first
 * moves a solution that is not known to be unconverged to another name. Adds to `written`. */
void p7_solution_write(p7_context *ctx, const p7_ordering *ordering, const char *path,
                       const p7_solution_label *label, const double *x, p7_written *written);

#endif
