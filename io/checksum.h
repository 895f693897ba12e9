/* Checksums that depend on neither the rank count nor the back end. Calls are collective. */
#ifndef P7_IO_CHECKSUM_H
#define P7_IO_CHECKSUM_H

#include "io/ordering.h"

/* Of a device vector in file order. */
uint64_t p7_checksum_vector(p7_context *ctx, const p7_ordering *ordering, const double *values);
/* Of a file's bytes. */
uint64_t p7_checksum_file(p7_context *ctx, const char *path);

#endif
