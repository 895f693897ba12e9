/* The systems of a run, generated or read from a file. Calls are collective over the computing
 * ranks; those that return no status fail through the context. */
#ifndef P7_APP_PROBLEM_H
#define P7_APP_PROBLEM_H

#include "app/medium_file.h"
#include "app/nodes.h"
#include "app/options.h"
#include "app/vector_source.h"
#include "io/matrix_file.h"

typedef enum {
  P7_RHS_ONES,
  P7_RHS_RANDOM,
  P7_RHS_MANUFACTURED,
  P7_RHS_GIVEN,
  P7_RHS_ROW_SUMS /* A times ones */
} p7_rhs_kind;

typedef struct {
  const p7_options *options;
  p7_solver *solver;
  p7_context *ctx;
  bool on_grid;
  p7_grid grid;
  p7_coefficient coefficient;
  p7_medium_file medium; /* zeroed without a coefficient file */
  p7_medium_census census;
  p7_matrix_file file;
  p7_node_source nodes;
  p7_ordering ordering;
  int64_t unknowns, nonzeros;
  p7_rhs_kind rhs_kind;
  p7_vector_source rhs, guess, exact;
  int column; /* of those, where there are several right-hand sides */
} p7_problem;

/* Local, and allocates nothing. Without `grid`, the problem is the options' matrix file. The parts
 * of `grid` are kept if they suit the computing ranks. */
void p7_problem_init(p7_problem *problem, const p7_options *options, p7_solver *solver,
                     const p7_grid *grid);
/* Reads the files. `row_sums`: b is A times ones unless another is given. */
p7_status p7_problem_read(p7_problem *problem, int launched_ranks, bool row_sums);
/* Checks the fields of a coefficient file, and counts its solid cells. Part of p7_problem_read. */
void p7_problem_take_medium(p7_problem *problem, p7_medium_file file);
/* Local. */
void p7_problem_destroy(p7_problem *problem);
/* Local. The solves of a round: --steps, or one for each right-hand side. */
int p7_problem_steps(const p7_problem *problem);
/* Where a file's matrix will drift or be rounded, finds how to keep its null space. */
p7_status p7_problem_find_null_space(p7_problem *problem);

/* Local. Whether the grid has widths, solid cells or a shift. */
bool p7_problem_is_irregular(const p7_problem *problem);
/* Local. Whether nothing fixes the level of x in any part of the grid. */
bool p7_problem_is_closed(const p7_problem *problem);
/* Local. Whether k is other than 1 in any step. */
bool p7_problem_has_coefficient(const p7_options *options);
/* Local. Gives `grid` parts for so many ranks, unless it has them. */
void p7_problem_partition(p7_grid *grid, int ranks);

/* A step's k, or NULL where it is 1. The caller frees it. */
double *p7_problem_new_coefficient(p7_problem *problem, int step);
/* The same with the widths and the shift. The caller destroys it. */
p7_medium p7_problem_new_medium(p7_problem *problem, int step);

/* Gives the solver the matrix of a step, counted from 0: as a stencil, or else as CSR. */
p7_status p7_problem_hand_over(p7_problem *problem, int step, bool stencil, bool reuse);
/* Local. "ones", "random" and so on. */
p7_word p7_problem_rhs_word(const p7_problem *problem);
/* Fills the device array b. The row sums need a solver that has been set up. */
void p7_problem_fill_rhs(p7_problem *problem, int step, double *b);
/* Fills the device array x with the first guess. */
void p7_problem_fill_guess(p7_problem *problem, double *x);
/* The root mean square of the error outside solid cells; NaN if the solution is not known. */
double p7_problem_error(p7_problem *problem, const double *x);
/* The largest error against --exact. */
double p7_problem_largest_error(p7_problem *problem, const double *x);

#endif
