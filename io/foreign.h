/* Formats that are not read, recognised by their content. */
#ifndef P7_IO_FOREIGN_H
#define P7_IO_FOREIGN_H

#include "io/reader.h"

typedef enum { P7_AS_MATRIX, P7_AS_VECTOR, P7_AS_FIELD } p7_wanted;

/* Local. If the file has such a format, fails with its name and a shell line that converts it to
 * what is wanted. Only a field has a `dataset`. */
void p7_refuse_foreign(p7_context *ctx, p7_reader *input, p7_wanted wanted, const char *dataset);

#endif
