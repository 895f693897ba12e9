/* What a run leaves of its last solve: the error, the solution file and a last checkpoint. */
#ifndef P7_APP_DELIVERY_H
#define P7_APP_DELIVERY_H

#include "app/columns.h"
#include "app/run.h"

/* Collective over the computing ranks, once the run's outcome has been noted. `x` is the solver's,
 * or NULL; `answered` says that the last solve left it. A failure to write becomes the outcome. */
void p7_deliver(p7_run *run, const p7_columns *columns, p7_checkpointing *checkpointing,
                const double *x, bool answered);

#endif
