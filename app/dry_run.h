/* --dry-run: the sizes and the memory of a run that is not made. */
#ifndef P7_APP_DRY_RUN_H
#define P7_APP_DRY_RUN_H

#include "app/run.h"

/* Collective over the computing ranks. */
void p7_dry_run(p7_run *run);

#endif
