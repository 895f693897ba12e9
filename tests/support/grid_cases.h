/* Seeded grids, boundaries, weights and partitions for the tests of solver/structured, and their
 * operator as a loop over the whole grid on the host. The caller frees host vectors. */
#ifndef P7_TESTS_GRID_CASES_H
#define P7_TESTS_GRID_CASES_H

#include "solver/structured/structured.h"
#include "tests/support/harness.h"

#include <stdlib.h>

/* Of a variable k. Large grids of these get linear interpolation, the same, Galerkin levels,
 * islands, and linear interpolation with more smoothing. */
typedef enum { P7_MILD, P7_LAYERS, P7_BLOCKS, P7_GRAINS, P7_ROUGH } p7_case_medium;

typedef struct {
  p7_grid grid;
  bool variable;
  uint64_t seed;
  bool flow; /* it has widths and a shift */
  p7_case_medium medium;
} p7_case;

/* The grid's ranks lie along the axes in turn; those that find no room stay empty. */
p7_case p7_case_split(p7_case p, int ranks);
p7_case p7_case_random(int number, int longest, int ranks);
p7_case p7_case_with_flow(p7_case p);
p7_case p7_case_made_of(p7_case p, p7_case_medium kind);
/* Large enough for a level on several ranks, and for a GPU's threads to march. */
p7_case p7_case_large(int number, int ranks);
int64_t p7_case_cells(const p7_case *p);
/* Layers lie across z. */
double p7_case_k(const p7_case *p, int64_t cell);
double p7_case_width(const p7_case *p, int64_t axis, int64_t cell);
double p7_case_shift(const p7_case *p, int64_t cell);
double *p7_case_zeros(const p7_case *p);
/* Values that a float holds exactly. */
double *p7_case_noise(const p7_case *p, uint64_t salt);
double p7_case_dot(const p7_case *p, const double *x, const double *y);
double *p7_case_multiply(const p7_case *p, const double *x);
int64_t p7_case_global_index(const p7_case *p, const p7_box *box, int64_t i);
/* The rank's box of a whole vector, in scratch. */
void *p7_case_distribute(p7_context *ctx, const p7_case *p, const double *whole,
                         p7_precision precision);
double *p7_case_collect(p7_context *ctx, const p7_case *p, const void *part,
                        p7_precision precision);
double p7_test_total_sum(p7_context *ctx);
/* Frees `found`. */
void p7_case_assert_same(const p7_case *p, double *found, const double *expected, double tolerance);
p7_grid_fields p7_case_fields(p7_context *ctx, const p7_case *p);
p7_operator *p7_case_stencil(p7_context *ctx, const p7_case *p);
p7_preconditioner *p7_case_cycle(p7_context *ctx, p7_operator *stencil, p7_precision precision);

#endif
