/* --find-max: the largest cube that solves, or with --dry-run that fits by the model. */
#ifndef P7_APP_FIND_MAX_H
#define P7_APP_FIND_MAX_H

#include "app/run.h"

/* Collective over the computing ranks. */
void p7_find_max(p7_run *run);

#endif
