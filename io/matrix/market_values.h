/* The values that a MatrixMarket file gives without indices: an array, and the diagonal, right-hand
 * side and first guess of AMGX's extension. Their meaning is known only once all are counted. */
#ifndef P7_IO_MATRIX_MARKET_VALUES_H
#define P7_IO_MATRIX_MARKET_VALUES_H

#include "io/matrix/market_header.h"
#include "io/matrix/triplets.h"

/* Until it is placed, such a value is a triplet whose row is its position among them all, and whose
 * key is this. */
static inline int64_t p7_bare_key(int64_t line, bool digits_only) {
  return 2 * line + digits_only;
}

/* Local. The most values that the header allows. */
int64_t p7_market_most_values(const p7_market_header *header);

/* Collective. Turns this rank's share of them into entries, in place, or refuses their number. */
void p7_market_place_values(p7_context *ctx, const char *path, const p7_market_header *header,
                            int64_t last_line, p7_pile *values);

/* Local. Writes the entry and, where the header calls for one, its mirror image. Returns how many.
 */
static inline int p7_market_emit(const p7_market_header *header, int64_t row, int64_t column,
                                 double value, p7_triplet *out) {
  const bool lying = header->lying;
  out[0] = (p7_triplet){lying ? column : row, p7_key(lying ? 0 : column, false), value};
  if (!header->mirror || row == column ||
      (header->block > 1 && row / header->block == column / header->block))
    return 1;
  out[1] = (p7_triplet){column, p7_key(row, true), header->mirror * value};
  return 2;
}

#endif
