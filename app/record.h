/* Puts what the solver knows into the report. Calls are local unless marked. */
#ifndef P7_APP_RECORD_H
#define P7_APP_RECORD_H

#include "app/run.h"
#include "io/partition/types.h"

/* The back end, the ranks, the binding table and the way of the halos. */
void p7_record_placement(p7_run *run);
/* `grid` is NULL for a matrix file. */
void p7_record_size(p7_run *run, const p7_grid *grid, int64_t unknowns, int64_t nonzeros);
/* How the rows of a matrix file went to the ranks. */
void p7_record_partition(p7_run *run, const p7_partition_outcome *partition);
/* The levels, and the settings in effect. */
void p7_record_setup(p7_run *run);
/* The residual and its history. */
void p7_record_solve(p7_run *run);
/* Adds the solver's fallbacks to those listed. */
void p7_record_fallbacks(p7_run *run);
/* Collective over the computing ranks. Peaks, and the table by level and purpose. */
void p7_record_memory(p7_run *run);
/* Collective over the computing ranks. Timers and messages over all ranks, and rank 0's kernels. */
void p7_record_timers(p7_run *run);

#endif
