/* The files that a run writes. */
#ifndef P7_APP_PATHS_H
#define P7_APP_PATHS_H

#include "app/run.h"

#include <stdio.h>

/* Local, for rank 0, also after a failure. Refuses an output that is an input or another output,
 * checks that the small text files can be written, and sets run->reportable. */
void p7_paths_check(p7_run *run);
/* Collective. Checks that the computing ranks can write the large files. */
void p7_paths_probe(p7_context *ctx, const p7_options *options);

/* Local. Writes a small text file: whole or not at all, unless it is a link, pipe or device. */
void p7_paths_write(p7_context *ctx, const char *path,
                    bool (*print)(FILE *file, const void *content), const void *content);

#endif
