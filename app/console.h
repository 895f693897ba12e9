/* The terminal. Only rank 0 writes to it. */
#ifndef P7_APP_CONSOLE_H
#define P7_APP_CONSOLE_H

#include "app/run.h"

/* One line, unless the run is muted. */
void p7_say(const p7_run *run, const char *format, ...) P7_PRINTF(2);
/* The p7_log_function of a run. Warnings go to standard error and are never muted. */
void p7_console_log(void *run, p7_log_level level, const char *line);

/* "216,000,000" */
p7_word p7_count_word(int64_t count);

#endif
