/* Sorts the rows of a saddle point matrix [A B1; B2 C], in any numbering, into the primal ones of A
 * and the constraints. Each row stays on its rank. Calls are collective. */
#ifndef P7_INDEFINITE_SPLIT_H
#define P7_INDEFINITE_SPLIT_H

#include "solver/linalg/system.h"

enum { P7_PRIMAL, P7_CONSTRAINT };

typedef struct {
  p7_range range[2];
  int32_t *row[2]; /* device: the rank's rows of each kind */
  /* Scratch, for the rank's rows and ghosts: the global number of a primal row in its block, or -1
   * less that of a constraint. */
  int64_t *id;
  double sign; /* of A's diagonal */
  /* The constraints are a few rows, which may be dense. Any others count as primal. */
  bool is_border;
} p7_split;

/* The constraints are the rows without a diagonal and those with the rarer sign, or else the rows
 * with a weak one. Rows of both signs are only a scaling where they are dominant and the matrix is
 * not symmetric. */
bool p7_has_constraints(p7_context *ctx, const p7_system *system);
/* For a system that has them. */
p7_split p7_split_rows(p7_context *ctx, const p7_system *system);

/* The weakest coupling within A, or within B2 diag(A)^-1 B1 for the rows without a diagonal. */
double p7_constrained_stiffness(p7_context *ctx, const p7_matrix *m);

/* sign A, with its diagonal raised by the fraction `lift`. */
void p7_split_primal(p7_context *ctx, const p7_split *split, const p7_matrix *m, double lift,
                     p7_matrix *a);
/* -sign (C - B2 W B1), lifted likewise. W is diagonal: sign times the device array `weight`. Primal
 * rows that lie in very many constraints are left out, since they would fill the product. */
void p7_split_complement(p7_context *ctx, const p7_split *split, const p7_matrix *m,
                         const double *weight, double lift, p7_matrix *s);

#endif
