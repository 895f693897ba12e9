#include "solver/linalg/pack_layout.h"

typedef struct {
  p7_csr csr;
  p7_sparse m;
  int common_entries;
  int64_t *example; /* a row for each code from 1 on, or -1 */
  int64_t *refuted; /* set if the rows are too various */
  int first;        /* the first diagonal that is stored: 0, or of a symmetric matrix the centre */
} p7_dia_args;
typedef p7_dia_args p7_dia_encode_args, p7_dia_table_args, p7_dia_fill_args;

P7_INLINE double p7_dia_value(const p7_dia_args *a, int64_t row, int k) {
  for (int64_t at = a->csr.start[row]; at < a->csr.start[row + 1]; at++)
    if (a->csr.column[at] < a->m.columns && a->csr.column[at] - row == a->m.offset[k])
      return a->csr.value.exact[at];
  return 0;
}

P7_INLINE bool p7_dia_rows_equal(const p7_dia_args *a, int64_t row, int64_t other) {
  const int64_t begin = a->csr.start[row];
  const int64_t length = a->csr.start[row + 1] - begin;
  const int64_t twin = a->csr.start[other];
  /* Equal rows are mostly stored alike, too. */
  bool alike = length == a->csr.start[other + 1] - twin;
  for (int64_t e = 0; alike && e < length; e++) {
    const int32_t mine = a->csr.column[begin + e];
    const int32_t theirs = a->csr.column[twin + e];
    alike = mine >= a->m.columns
                ? theirs >= a->m.columns
                : theirs < a->m.columns && mine - row == theirs - other &&
                      a->csr.value.exact[begin + e] == a->csr.value.exact[twin + e];
  }
  for (int k = 0; !alike && k < a->m.diagonals; k++)
    if (p7_dia_value(a, row, k) != p7_dia_value(a, other, k))
      return false;
  return true;
}

/* Looks the row up in a hash table of example rows, whose slots are the codes. Which row gets which
 * code may vary; the values behind a row's code do not. */
P7_INLINE int p7_dia_code(const p7_dia_args *a, int64_t row) {
  uint64_t hash = 0;
  for (int64_t at = a->csr.start[row]; at < a->csr.start[row + 1]; at++) {
    const int k = p7_dia_diagonal(&a->m, row, a->csr.column[at], (int)(at - a->csr.start[row]));
    if (k >= 0 && a->csr.value.exact[at] != 0)
      hash += p7_hash((uint64_t)p7_double_bits(a->csr.value.exact[at]) + (uint64_t)k);
  }
  for (uint32_t probe = 0; probe < P7_MAX_CODES - 1 && !p7_atomic_read(a->refuted); probe++) {
    const int code = 1 + (int)(((uint32_t)(hash >> 40) + probe) % (P7_MAX_CODES - 1));
    int64_t example = p7_atomic_read(&a->example[code]);
    if (example < 0)
      example = p7_atomic_swap_if(&a->example[code], -1, row);
    if (example < 0 || p7_dia_rows_equal(a, row, example))
      return code;
  }
  p7_atomic_max(a->refuted, 1);
  return 0;
}

P7_KERNEL(p7_dia_encode) {
  const int64_t begin = a->csr.start[i];
  const int length = (int)(a->csr.start[i + 1] - begin);
  bool common = true;
  bool has_rest = false;
  int entries = 0;
  for (int e = 0; e < length; e++) {
    const double value = a->csr.value.exact[begin + e];
    const int k = p7_dia_diagonal(&a->m, i, a->csr.column[begin + e], e);
    has_rest |= k < 0;
    if (k >= 0) {
      common &= value == a->m.common[k];
      entries += value != 0;
    }
  }
  a->m.code[i] = (uint8_t)(common && entries == a->common_entries ? 0 : p7_dia_code(a, i));
  if (has_rest)
    p7_rest_flag(&a->m, i);
}

/* Over the table's elements. */
P7_KERNEL(p7_dia_table) {
  const int64_t code = i / a->m.diagonals;
  const int k = (int)(i % a->m.diagonals);
  if (code == 0)
    a->m.value.exact[i] = a->m.common[k];
  else
    a->m.value.exact[i] = a->example[code] < 0 ? 0 : p7_dia_value(a, a->example[code], k);
}

/* Diagonals below `first` are not stored, since those above the centre stand for them. An entry of
 * either kind gives a hash that only its mirror image, which shares its place, cancels. */
P7_INLINE uint64_t p7_dia_store(const p7_dia_args *a, int first, int64_t row, int k, double value) {
  const int64_t place = a->m.shift[k] + row;
  if (k >= first)
    a->m.value.exact[place] = value;
  if (first == 0 || k == first || value == 0)
    return 0;
  const uint64_t hash = p7_hash_at((uint64_t)p7_double_bits(value), place);
  return k < first ? 0 - hash : hash;
}

/* Reads a row that has just the entries of unrolled diagonals, in order. No load waits for another.
 */
P7_INLINE bool p7_dia_read_full(const p7_dia_args *a, int64_t row, double *value) {
  const int64_t begin = a->csr.start[row];
  if (a->m.diagonals != P7_UNROLLED_DIAGONALS || a->csr.start[row + 1] - begin != a->m.diagonals)
    return false;
  bool full = row + a->m.offset[P7_UNROLLED_DIAGONALS - 1] < a->m.columns;
  P7_UNROLL_DIA
  for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++) {
    value[k] = a->csr.value.exact[begin + k];
    full &= a->csr.column[begin + k] - row == a->m.offset[k];
  }
  return full;
}

P7_INLINE uint64_t p7_dia_fill_full(const p7_dia_args *a, int first, int64_t row,
                                    const double *value) {
  uint64_t hashes = 0;
  P7_UNROLL_DIA
  for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++)
    hashes += p7_dia_store(a, first, row, k, value[k]);
  return hashes;
}

P7_INLINE uint64_t p7_dia_fill_row(const p7_dia_args *a, int64_t row) {
  const int64_t begin = a->csr.start[row];
  const int length = (int)(a->csr.start[row + 1] - begin);
  uint64_t hashes = 0;
  bool has_rest = false;
  for (int k = 0; k < a->m.diagonals; k++)
    p7_dia_store(a, a->first, row, k, 0);
  for (int e = 0; e < length; e++) {
    const double value = a->csr.value.exact[begin + e];
    const int k = p7_dia_diagonal(&a->m, row, a->csr.column[begin + e], e);
    has_rest |= k < 0;
    hashes += k >= 0 ? p7_dia_store(a, a->first, row, k, value) : 0;
  }
  if (has_rest)
    p7_rest_flag(&a->m, row);
  return hashes;
}

/* The hashes are summed in pieces, of which a double holds 2^31 exactly. */
enum { P7_HASH_PIECES = 3, P7_HASH_PIECE_BITS = 22 };

P7_SUM_KERNEL(p7_dia_fill, P7_HASH_PIECES) {
  double value[P7_UNROLLED_DIAGONALS];
  uint64_t hashes;
  if (!p7_dia_read_full(a, i, value))
    hashes = p7_dia_fill_row(a, i);
  else if (a->first == 0)
    hashes = p7_dia_fill_full(a, 0, i, value);
  else
    hashes = p7_dia_fill_full(a, P7_UNROLLED_DIAGONALS / 2, i, value);
  for (int piece = 0; piece < P7_HASH_PIECES; piece++, hashes >>= P7_HASH_PIECE_BITS)
    sum[piece] += (int32_t)(hashes & ((1U << P7_HASH_PIECE_BITS) - 1));
}
