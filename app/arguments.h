/* Turns words, from the command line or from a line of an options file, into options. Calls are
 * local, and go on after a refusal so that --json is known whatever else is wrong. */
#ifndef P7_APP_ARGUMENTS_H
#define P7_APP_ARGUMENTS_H

#include "app/options.h"

/* `place` begins the message of a refusal: "", or "FILE:LINE: ". */
void p7_arguments_apply(p7_context *ctx, p7_options *options, int count, char *const *words,
                        const char *place);

#endif
