/* Warnings for the options that have no effect. */
#ifndef P7_API_UNUSED_H
#define P7_API_UNUSED_H

#include "solver/poisson7_extended.h"

/* Local, after a set-up and the choice of the Krylov method. */
void p7_warn_unused(p7_solver *solver, const p7_settings *asked, bool is_stencil);

#endif
