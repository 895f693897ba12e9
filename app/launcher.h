/* Whether the launcher has started the run that was meant. */
#ifndef P7_APP_LAUNCHER_H
#define P7_APP_LAUNCHER_H

#include "solver/poisson7_extended.h"

/* Local. Fails if P7_EXPECTED_RANKS names another number of ranks than the run has. */
void p7_launcher_check(p7_context *world);

#endif
