/* A left factor whose long rows are cut into pieces. A GPU sums each row of a product in one block,
 * so a row that gathers much of a graph would leave the rest of the card idle. Calls are
 * collective. */
#ifndef P7_LINALG_PIECES_H
#define P7_LINALG_PIECES_H

#include "solver/linalg/matrix.h"

/* The factor is sum * rows. */
typedef struct {
  p7_matrix sum, rows;
} p7_pieces;

/* Cuts a matrix in CSR into rows of at most `longest` entries. Leaves `pieces` zeroed unless some
 * rank gets more than `fewest` further rows. */
void p7_pieces_cut(p7_context *ctx, const p7_matrix *m, int longest, int fewest, p7_pieces *pieces);
/* c = the factor * middle * right */
void p7_pieces_multiply(p7_context *ctx, const p7_pieces *left, const p7_matrix *middle,
                        const p7_matrix *right, p7_matrix *c);
/* Local. */
void p7_pieces_destroy(p7_context *ctx, p7_pieces *pieces);

#endif
