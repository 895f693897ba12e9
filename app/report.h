/* The JSON report: its keys, and its way to the file. docs/running.md describes each key. Calls are
 * local. */
#ifndef P7_APP_REPORT_H
#define P7_APP_REPORT_H

#include "app/options.h"

#include <jansson.h>
#include <stdio.h>

/* Every key that readers may count on, null or empty until it is known. */
json_t *p7_report_create(void);
/* `key` is "name" or "object.name". Takes over `value`. */
void p7_report_set(json_t *report, const char *key, json_t *value);
json_t *p7_report_get(const json_t *report, const char *key);
/* These give 0, NaN and "" for a null. */
int64_t p7_report_integer(const json_t *report, const char *key);
double p7_report_real(const json_t *report, const char *key);
const char *p7_report_text(const json_t *report, const char *key);
/* Writes the json_t that `report` points to. */
bool p7_report_print(FILE *file, const void *report);

#define P7_STATUS_WORDS "converged|error|bad_input|not_converged|out_of_memory|stopped|dry_run"
/* "converged", "error" and so on. */
p7_word p7_status_word(p7_status status);
/* null if it is not finite. */
json_t *p7_json_real(double value);
/* Paths need not be UTF-8, but JSON must be: such a text has ? for each byte beyond ASCII. */
json_t *p7_json_text(const char *text);
/* The value of each option, by its name; the solver's come from `settings`. */
json_t *p7_json_config(const p7_options *options, const p7_settings *settings);
/* The version, commit, compilers and libraries. MPI need not have started. */
json_t *p7_json_build(void);

#endif
