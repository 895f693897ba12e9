/* What would fit, for the message of a grid that has run out of memory. */
#ifndef P7_APP_ADVICE_H
#define P7_APP_ADVICE_H

#include "app/run.h"

/* Collective over the computing ranks. Puts the memory model's figures into rank 0's message. */
void p7_advise_on_grid(p7_run *run, const p7_grid *grid);

#endif
