/* The terminal. Only rank 0 writes to it. */
#ifndef P7_APP_CONSOLE_H
#define P7_APP_CONSOLE_H

#include "app/run.h"

/* One line, unless the run is muted. */
void p7_say(const p7_run *run, const char *format, ...) P7_PRINTF(2);
/* The p7_log_function of a run. Warnings go to standard error, are never muted, and are kept for
 * the report. */
void p7_console_log(void *run, p7_log_level level, const char *line);
/* Collective over all ranks, also after a failure. Moves every rank's warnings to rank 0. */
void p7_console_gather_warnings(p7_run *run);

/* "216,000,000" */
p7_word p7_count_word(int64_t count);

#endif
