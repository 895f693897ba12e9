/* What the entries and row sums of a matrix say about its smallest singular values. Calls are
 * collective. */
#ifndef P7_LINALG_ROW_SUMS_H
#define P7_LINALG_ROW_SUMS_H

#include "solver/linalg/parts.h"

/* The least of nothing is infinite. Sums that are only rounding in double precision are left out.
 */
typedef struct {
  double least_coupling, largest_coupling; /* magnitudes of the entries off the diagonal */
  double least_sum, lightest_row; /* of the rows with couplings: |sum|, and sum of magnitudes */
  bool has_zero_sums;             /* some row's sum is small enough to have been meant as zero */
  bool has_doubtful_sums;         /* and is more than rounding */
} p7_couplings;

p7_couplings p7_couplings_survey(p7_context *ctx, const p7_matrix *m);

/* Scratch, by part: 1 if the part is closed, else 0. A part is closed if its rows sum to zero, as
 * far as the digits of the values can tell. `couplings` is the survey of m. */
double *p7_closed_parts(p7_context *ctx, const p7_matrix *m, const p7_couplings *couplings,
                        const p7_parts *parts);
/* The number of parts whose entries add up to about zero, as they do if its rows or its columns do.
 */
int64_t p7_count_balanced_parts(p7_context *ctx, const p7_matrix *m, const p7_parts *parts);
/* The number of parts in which no row's sum is above the threshold. A row without couplings is
 * above any. */
int64_t p7_count_floating_parts(p7_context *ctx, const p7_matrix *m, const p7_parts *parts,
                                double threshold);

#endif
