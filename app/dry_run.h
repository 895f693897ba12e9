/* --dry-run: the sizes and the memory of a run that is not made. */
#ifndef P7_APP_DRY_RUN_H
#define P7_APP_DRY_RUN_H

#include "app/run.h"

/* Local; rank 0 makes the prediction. The grid is that of `options`. */
void p7_dry_run(p7_run *run, const p7_options *options);
/* These two are of the job that the dry run speaks of. The arena is P7_AUTO if it is not known. */
int p7_dry_run_computing_ranks(const p7_run *run);
int64_t p7_dry_run_arena(const p7_run *run);

#endif
