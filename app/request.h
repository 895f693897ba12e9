/* What a run is asked to do, from all sources in their order: the defaults, -mode, the AMGX config,
 * the options file, the command line. */
#ifndef P7_APP_REQUEST_H
#define P7_APP_REQUEST_H

#include "app/options.h"

/* Local. The options file and the command line. */
void p7_request_read(p7_context *world, p7_options *options, int argc, char **argv);
/* Collective. Refuses options that contradict each other, or that differ between ranks, and a run
 * with another number of ranks than P7_EXPECTED_RANKS names. */
void p7_request_check(p7_context *world, const p7_options *options);
/* Collective. Reads the AMGX config, and puts it and the mode under the settings given. */
void p7_request_complete(p7_context *world, p7_options *options, p7_amgx_config *amgx);
/* Collective. p7_solver_create for the request. Warns of the options that have no effect, unless
 * that is left to the solver's set-up. */
p7_status p7_request_open(p7_context *world, const p7_options *options, p7_log_function log,
                          void *log_user, p7_solver **solver);

/* Local. The global grid that -p means on so many ranks; its parts are 0 where they are left to the
 * partition. Refuses a process grid that is not the rank count, and counts beyond 63 bits. */
p7_grid p7_request_grid(p7_context *ctx, const p7_options *options, int ranks);

#endif
