/* The files that a run writes. */
#ifndef P7_APP_PATHS_H
#define P7_APP_PATHS_H

#include "app/run.h"

/* Local, also before MPI starts. Removes an earlier report, so that it cannot pass for this run's
 * if a rank is killed. */
void p7_paths_remove_report(const char *path);
/* Local, for rank 0, also after a failure. Refuses an output that is an input or another output,
 * checks that the small text files can be written, and sets run->reportable. */
void p7_paths_check(p7_run *run);
/* Collective. Checks that the computing ranks can write the large files. */
void p7_paths_probe(p7_context *ctx, const p7_options *options);

/* These two are local, for one rank. A file of another kind than the one to be written gives way
 * only to a run that has `worked`: a mistyped line may have named it by accident. */

/* Writes --save-options and --save-config: before the work and then, with `worked`, after it. */
void p7_paths_save_request(p7_run *run, bool worked);
void p7_paths_write_report(p7_context *ctx, const char *path, const json_t *report, bool worked);

#endif
