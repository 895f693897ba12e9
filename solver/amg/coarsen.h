/* The ways to choose a coarser level. Each is collective, reads the square matrix `a` in any
 * storage, and builds the prolongator `p` in P7_FORM_CSR with P7_USE_TRANSFER. Each rank owns the
 * coarse points that it chose. A row of p may be empty, and p has no columns if nothing coarsens.
 * Ties are broken by a hash of the global index, so results repeat. */
#ifndef P7_AMG_COARSEN_H
#define P7_AMG_COARSEN_H

#include "solver/base/settings.h"
#include "solver/linalg/matrix.h"

/* PMIS or HMIS with extended+i interpolation; multipass interpolation on aggressive levels. */
void p7_classical_coarsen(p7_context *ctx, const p7_settings *settings, int level,
                          const p7_matrix *a, p7_matrix *p);

/* Aggregates by repeated matching along the heaviest edges; p is a pattern of ones. */
void p7_pairwise_coarsen(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                         p7_matrix *p);

typedef struct {
  int64_t *of_row; /* scratch, with room for a's ghosts: the global aggregate, or -1 */
  p7_range range;
} p7_aggregates;

/* Aggregates round a distance-two independent set. Confined ones end at the ranks' boundaries, so
 * that their pattern needs no messages. Heavy diagonals, as multiples of `unit`, make roots first,
 * unless that is 0. */
p7_aggregates p7_mis2_aggregate(p7_context *ctx, double threshold, double unit, bool confined,
                                const p7_matrix *a);
/* Local. Are a level's aggregates confined, if it has so many rows and ghosts? */
bool p7_amg_confines(const p7_amg_settings *amg, int depth, double rows, double ghosts);

/* The pattern of ones for each row's global aggregate, or -1. Frees `aggregate`. */
void p7_prolongator_from_aggregates(p7_context *ctx, int64_t *aggregate, int32_t rows,
                                    p7_range columns, p7_matrix *p);
/* Local. The other way round; destroys p. */
p7_aggregates p7_prolongator_to_aggregates(p7_context *ctx, const p7_matrix *a, p7_matrix *p);

typedef struct {
  double threshold, damping;
  int width;           /* the most entries in a row; 0: as many as may be */
  bool keeps_constant; /* rows add up to 1, whatever those of the matrix do */
  bool exact_sums;     /* a row that adds up to 1 does so without rounding */
} p7_smoothing;

/* The product of one Jacobi step on the strong part of a with that pattern. Frees the aggregates.
 */
void p7_prolongator_smooth(p7_context *ctx, p7_smoothing smoothing, const p7_matrix *a,
                           p7_aggregates aggregates, p7_matrix *p);

/* Smoothed aggregation with a restriction `r` and a damping of its own. For the system itself, r
 * also brings the rows to common units. */
void p7_convective_coarsen(p7_context *ctx, p7_smoothing smoothing, bool is_system,
                           const p7_matrix *a, p7_matrix *p, p7_matrix *r);

#endif
