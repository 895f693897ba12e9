#include "io/checksum.h"

#include "io/checksum_kernels.h"
#include "solver/backend/backend.h"

static inline uint64_t bits_at(const void *values, p7_precision precision, int64_t index) {
  if (precision == P7_DOUBLE)
    return (uint64_t)p7_double_bits(((const double *)values)[index]);
  uint32_t bits = 0;
  memcpy(&bits, (const float *)values + index, sizeof bits);
  return bits;
}

uint64_t p7_checksum_piece(const p7_context *ctx, const p7_stream *stream) {
  const int64_t run = stream->ordering->list ? 1 : stream->box.size[0];
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(ctx->threads)
  for (int64_t first = 0; first < stream->rows; first += run) {
    const int64_t file_row = p7_ordering_file_row(stream->ordering, stream->first + first);
    for (int64_t k = 0; k < run; k++)
      sum += p7_hash_at(bits_at(stream->host, stream->precision, first + k), file_row + k);
  }
  return sum;
}

uint64_t p7_checksum_array(const double *values, int64_t count) {
  uint64_t sum = 0;
  for (int64_t k = 0; k < count; k++)
    sum += p7_hash_at(bits_at(values, P7_DOUBLE, k), k);
  return sum;
}

uint64_t p7_checksum_device_array(p7_context *ctx, const double *values, int64_t count) {
  double digits[P7_HASH_DIGITS];
  P7_LAUNCH(ctx, p7_sum_hashes, count, values);
  p7_sums_take(ctx, digits, P7_HASH_DIGITS);
  uint64_t sum = 0;
  for (int k = 0; k < P7_HASH_DIGITS; k++)
    sum += (uint64_t)digits[k] << (k * P7_HASH_DIGIT_BITS);
  return sum;
}

uint64_t p7_checksum_pair(uint64_t first, uint64_t second) {
  return p7_hash(p7_hash(first) + second);
}

/* In halves, because some MPI libraries saturate integer sums. */
uint64_t p7_checksum_combine(p7_context *ctx, uint64_t terms) {
  uint64_t halves[2] = {terms >> 32, terms & UINT32_MAX};
  p7_all_reduce(ctx, halves, 2, MPI_UINT64_T, MPI_SUM);
  return (halves[0] << 32) + halves[1];
}

uint64_t p7_checksum_real(p7_context *ctx, const p7_ordering *ordering, p7_precision precision,
                          const void *values) {
  uint64_t terms = 0;
  p7_stream stream = p7_stream_open(ctx, ordering, precision, values);
  while (p7_stream_next(ctx, &stream)) {
    p7_stream_download(ctx, &stream);
    terms += p7_checksum_piece(ctx, &stream);
  }
  p7_stream_close(ctx, &stream);
  return p7_checksum_combine(ctx, terms);
}
