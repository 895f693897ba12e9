/* Options in a file: words as on the command line, with quotes and # comments. The first word of a
 * line may go without its dashes and be followed by an equals sign. Calls are local. */
#ifndef P7_APP_OPTIONS_FILE_H
#define P7_APP_OPTIONS_FILE_H

#include "app/options.h"

#include <stdio.h>

void p7_options_file_load(p7_context *ctx, p7_options *options, const char *path);
/* True if the file begins as those of p7_options_file_print do. */
bool p7_options_file_is_saved(const char *path);
/* Writes the problem and the settings of the p7_options that `options` points to. */
bool p7_options_file_print(FILE *file, const void *options);

#endif
