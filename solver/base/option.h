/* What the library adds to the option tables of poisson7_extended.h. All calls are local. */
#ifndef P7_BASE_OPTION_H
#define P7_BASE_OPTION_H

#include "solver/base/settings.h"

/* The conditions under which the solver's options have an effect, the most general first.
 * solver/api/unused.c judges them. */
typedef enum {
  P7_IF_SET_UP,
  P7_IF_SOLVED,
  P7_IF_SOLVED_OR_BASIS,
  P7_IF_GPU,
  P7_IF_PERIODIC,
  P7_IF_MATRIX,
  P7_IF_COMBINED_RULE,
  P7_IF_GMRES,
  P7_IF_IDR,
  P7_IF_PARILUT,
  P7_IF_CYCLED,
  P7_IF_RELAXED,
  P7_IF_AMG,
  P7_IF_COARSENED,
  P7_IF_CLASSICAL,
  P7_IF_AGGREGATION,
  P7_IF_PAIRWISE,
  P7_IF_NOT_PAIRWISE,
  P7_IF_NOT_BY_NODE,
  P7_IF_INTERPOLATED,
  P7_IF_WIDTH_FITS,
  P7_IF_FIXED_CORRECTION,
  P7_IF_THREE_LEVELS,
  P7_IF_K_CYCLE,
  P7_IF_LAST_SMOOTHED,
  P7_IF_LAST_SWEPT,
  P7_IF_SMOOTHED,
  P7_IF_NOT_JACOBI,
  P7_IF_PRESWEPT,
  P7_IF_WEIGHTED,
  P7_IF_CHEBYSHEV,
  P7_IF_DEGREE_FITS,
  P7_IF_LOWER_END,
  P7_CONDITIONS
} p7_condition;

bool p7_option_is_same(const p7_option *option, const void *record, const void *other);

#endif
