/* The connected parts of a distributed matrix's graph, and sums over each of them. Calls are
 * collective unless marked. */
#ifndef P7_LINALG_PARTS_H
#define P7_LINALG_PARTS_H

#include "solver/linalg/matrix.h"

/* A rank numbers first the parts that span several ranks, all of them and alike on every rank, and
 * then those that lie within its own rows. An array "by part" has `count` elements. */
typedef struct {
  int64_t total; /* on all ranks */
  int32_t shared, count;
  int64_t rows;
  /* Device: the rows sorted by part, and the part of each of those. NULL if total is 1. */
  int32_t *row, *part;
  double *partial;     /* device workspace of a sum */
  double *shared_sums; /* host */
} p7_parts;

/* Local. One part that holds every row. */
p7_parts p7_parts_whole(int64_t rows);
/* Rows i and j are connected if |a_ij| or |a_ji| is above the threshold. */
p7_parts p7_parts_find(p7_context *ctx, const p7_matrix *m, double threshold);
/* Local. Accepts zeroed parts, and zeroes them. */
void p7_parts_destroy(p7_context *ctx, p7_parts *parts);

/* sums[p] = the sum of u_i v_i over part p, in an order that repeats. These are device arrays, and
 * NULL stands for ones. It allocates nothing, so it may serve in the solve phase. */
void p7_parts_sum(p7_context *ctx, const p7_parts *parts, const double *u, const double *v,
                  double *sums);
/* Local. v_i = keep v_i + factor u_i above[p] / below[p] for the rows i of each part p. The second
 * term is left out where below[p] is 0. NULL stands for ones. */
void p7_parts_spread(p7_context *ctx, const p7_parts *parts, double *v, double keep, double factor,
                     const double *u, const double *above, const double *below);
/* The number of parts, on all ranks, whose element of the device array is not 0. */
int64_t p7_parts_count(p7_context *ctx, const p7_parts *parts, const double *by_part);

#endif
