/* Algebraic multigrid, and its smoothers as preconditioners. They see matrix entries only. */
#ifndef P7_AMG_AMG_H
#define P7_AMG_AMG_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

/* Diagonals that span more than this leave a single-precision cycle too little range. */
#define P7_WIDEST_SINGLE_RANGE 1e18

static inline bool p7_is_one_level(p7_precond precond) {
  return precond == P7_PRECOND_JACOBI || precond == P7_PRECOND_SMOOTHER;
}

/* Local. Replaces the automatic choices in settings->amg and settings->smoother by those that
 * settings->precond stands for. */
void p7_amg_resolve(p7_settings *settings);

/* Local, before p7_amg_resolve. Makes the automatic choices that differ for a system with modes. */
void p7_amg_resolve_nodes(p7_settings *settings, bool symmetric);

/* The same for a grid with cell widths. */
void p7_amg_resolve_stretched(p7_settings *settings);

/* Collective, once the system's symmetry and nodes are known. */
p7_character p7_amg_classify(p7_context *ctx, const p7_system *system);
/* Local. The character, less what makes no difference under these settings. */
p7_character p7_amg_heeded_character(const p7_settings *asked, p7_character character);
/* Local, before p7_amg_resolve. Makes the automatic choices that differ for such a system. */
void p7_amg_resolve_character(p7_settings *settings, p7_character character);

/* Local. The size at which coarsening stops, whether or not it is resolved. */
int p7_amg_coarse_rows(const p7_amg_settings *amg);

/* Collective. Serves the preconditioners amg, classical, aggregation, jacobi and smoother, with
 * resolved settings. Borrows `system`. Refuses a zero on the diagonal. */
p7_preconditioner *p7_amg_create(p7_context *ctx, const p7_settings *settings, p7_system *system);

#endif
