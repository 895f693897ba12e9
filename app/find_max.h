/* --find-max: the largest cube that solves. */
#ifndef P7_APP_FIND_MAX_H
#define P7_APP_FIND_MAX_H

#include "app/run.h"

/* Collective over the computing ranks. */
void p7_find_max(p7_run *run);

#endif
