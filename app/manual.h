/* The help, the man page and the completion script, all from the option table. */
#ifndef P7_APP_MANUAL_H
#define P7_APP_MANUAL_H

#include "app/options.h"

/* True if the command line asked for one of these or for the version, which has then been printed.
 * MPI is not started, so that this works on any login node. */
bool p7_manual_answer(const p7_options *line);

#endif
