/* Sending rows with global columns between ranks. Calls are collective. */
#ifndef P7_LINALG_GLOBAL_ROWS_H
#define P7_LINALG_GLOBAL_ROWS_H

#include "solver/linalg/numbering.h"

/* Sends one row for each item of the halo's plan and returns those received, in scratch. */
p7_global_rows p7_global_rows_move(p7_context *ctx, const p7_halo *halo, p7_direction direction,
                                   const p7_global_rows *global_rows);

/* Sends `global_rows` to the ghosts, frees it, and numbers the columns of the rows received. */
p7_csr p7_global_rows_fetch(p7_context *ctx, const p7_halo *halo, const p7_global_rows *global_rows,
                            p7_numbering *numbering);

/* The rows of m that `halo` names as ghosts, in scratch, with their columns in `numbering`. */
p7_csr p7_matrix_fetch_rows(p7_context *ctx, const p7_matrix *m, const p7_halo *halo,
                            p7_numbering *numbering);

/* Takes over the arrays of `global_rows`, even on failure. */
void p7_matrix_from_global_rows(p7_context *ctx, p7_matrix *m, p7_use use,
                                p7_global_rows *global_rows, p7_range columns);
/* The identity, with these rows on this rank and those columns. */
void p7_matrix_identity(p7_context *ctx, p7_range rows, p7_range columns, p7_matrix *m);

#endif
