/* Checksums that depend on neither the rank count nor the back end. That of a vector is the sum,
 * modulo 2^64, of one hash for each value's bits and file row. */
#ifndef P7_IO_CHECKSUM_H
#define P7_IO_CHECKSUM_H

#include "io/stream.h"

/* Local. The terms of a stream's piece, which must be on the host. */
uint64_t p7_checksum_piece(const p7_context *ctx, const p7_stream *stream);
/* Local. Of a whole host array. */
uint64_t p7_checksum_array(const double *values, int64_t count);
/* Local. The same for an array on the device, which stays there. */
uint64_t p7_checksum_device_array(p7_context *ctx, const double *values, int64_t count);
/* Local. Of two numbers, in their order. */
uint64_t p7_checksum_pair(uint64_t first, uint64_t second);
/* Collective. Adds the ranks' terms. */
uint64_t p7_checksum_combine(p7_context *ctx, uint64_t terms);

/* Collective. Of a device vector. */
uint64_t p7_checksum_real(p7_context *ctx, const p7_ordering *ordering, p7_precision precision,
                          const void *values);

#endif
