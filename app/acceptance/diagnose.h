/* --diagnose: each rank alone, then the links between ranks. */
#ifndef P7_APP_ACCEPTANCE_DIAGNOSE_H
#define P7_APP_ACCEPTANCE_DIAGNOSE_H

#include "app/run.h"

/* Collective over the computing ranks, and fails through their context. Fills the report's
 * `per_rank`, `links` and `outliers`. */
void p7_diagnose(p7_run *run);

#endif
