/* A grid's widths, solid cells and shift, in the report and on the console. */
#ifndef P7_APP_MEDIUM_REPORT_H
#define P7_APP_MEDIUM_REPORT_H

#include "app/medium_file.h"
#include "app/run.h"

/* Local. `census` is NULL in a dry run, which does not read whole fields. */
void p7_describe_medium(p7_run *run, const p7_medium_file *file, const p7_grid *grid,
                        const p7_medium_census *census);

#endif
