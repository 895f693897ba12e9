#ifndef P7_IO_CHECKSUM_KERNELS_H
#define P7_IO_CHECKSUM_KERNELS_H

#include "solver/backend/kernel.h"

enum { P7_HASH_DIGITS = 4, P7_HASH_DIGIT_BITS = 16 };

typedef struct {
  const double *values;
} p7_sum_hashes_args;

/* Digit by digit, so that the sums are exact in double precision for up to 2^37 values. */
P7_SUM_KERNEL(p7_sum_hashes, 4) {
  const uint64_t hash = p7_hash_at((uint64_t)p7_double_bits(a->values[i]), i);
  for (int k = 0; k < P7_HASH_DIGITS; k++)
    sum[k] += (double)(uint16_t)(hash >> (k * P7_HASH_DIGIT_BITS));
}

#endif
