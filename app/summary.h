/* Prints parts of the report for people. Calls are local. */
#ifndef P7_APP_SUMMARY_H
#define P7_APP_SUMMARY_H

#include "app/run.h"

/* The build, the back end and the binding table. */
void p7_summary_placement(const p7_run *run);
void p7_summary_size(const p7_run *run);
/* The method and its levels. */
void p7_summary_setup(const p7_run *run);
/* The kernels, if profiled, and the memory. */
void p7_summary_costs(const p7_run *run);
/* Times and rates. */
void p7_summary_times(const p7_run *run);

#endif
