/* Turns words, from the command line or from a line of an options file, into options. Calls are
 * local, and go on after a refusal so that --json is known whatever else is wrong. */
#ifndef P7_APP_ARGUMENTS_H
#define P7_APP_ARGUMENTS_H

#include "app/options.h"

/* The first refusal is written to `refusal`, of P7_MESSAGE_SIZE bytes, if that is still empty.
 * `listed` is as for p7_options_set. */
void p7_arguments_apply(p7_options *options, int count, char *const *words, bool listed,
                        char *refusal);

#endif
