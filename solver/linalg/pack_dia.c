/* Stores rows as diagonals: as one byte per row if few rows are distinct, else as the upper half if
 * they are symmetric, else whole. Each attempt is checked on every row. */
#include "solver/linalg/pack_dia.h"

#include "solver/linalg/pack_dia_kernels.h"
#include "solver/linalg/pack_guess.h"

/* Takes back an attempt that failed. */
static void retract(p7_context *ctx, const p7_sparse *m, const void *array) {
  p7_free(ctx, array);
  p7_fill_bytes(ctx, m->rest_bits, 0, p7_rest_bits_size(m));
}

static bool try_codes(p7_context *ctx, p7_dia_args *args, const double *common) {
  p7_dia_args coded = *args;
  p7_sparse *m = &coded.m;
  for (int k = 0; k < m->diagonals; k++) {
    m->common[k] = common[k];
    coded.common_entries += common[k] != 0;
  }
  m->form = P7_FORM_CODED;
  m->code = P7_SCRATCH(ctx, m->rows, uint8_t);
  coded.refuted = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  coded.example = P7_SCRATCH(ctx, P7_MAX_CODES, int64_t);
  p7_fill_bytes(ctx, coded.example, 0xff, P7_MAX_CODES * sizeof *coded.example);
  p7_launch(ctx, &p7_dia_encode_kernel, m->rows, &coded);
  if (p7_read_int64(ctx, coded.refuted, 0)) {
    retract(ctx, m, m->code);
    return false;
  }
  m->stored = (int64_t)P7_MAX_CODES * m->diagonals;
  m->value.exact = P7_SCRATCH(ctx, m->stored, double);
  p7_launch(ctx, &p7_dia_table_kernel, m->stored, &coded);
  *args = coded;
  return true;
}

/* Modulo 2^64. It is 0 for a symmetric matrix, and for any other with a chance of 2^-64. */
static uint64_t take_hash_sum(p7_context *ctx) {
  double pieces[P7_HASH_PIECES];
  p7_sums_take(ctx, pieces, P7_HASH_PIECES);
  uint64_t sum = 0;
  for (int piece = 0; piece < P7_HASH_PIECES; piece++)
    sum += (uint64_t)pieces[piece] << (piece * P7_HASH_PIECE_BITS);
  return sum;
}

/* An upper diagonal of offset d follows d zeros, so that its mirror can start d elements earlier.
 * Returns false if the rows are not as symmetric as they were taken to be. */
static bool fill_diagonals(p7_context *ctx, p7_dia_args *args, bool symmetric) {
  p7_sparse *m = &args->m;
  const int first = symmetric ? m->centre : 0;
  m->form = P7_FORM_DIA;
  m->stored = 0;
  for (int k = first; k < m->diagonals; k++) {
    const int64_t lead = symmetric ? m->offset[k] : 0;
    m->shift[k] = p7_divide_up(m->stored + lead, P7_SLICE) * P7_SLICE;
    m->stored = m->shift[k] + m->rows;
    if (symmetric)
      m->shift[m->diagonals - 1 - k] = m->shift[k] - lead;
  }
  m->value.exact = P7_SCRATCH(ctx, m->stored, double);
  for (int k = first + 1; k < m->diagonals && m->value.exact; k++) {
    const int64_t gap = m->shift[k - 1] + m->rows;
    p7_fill_bytes(ctx, m->value.exact + gap, 0, (size_t)(m->shift[k] - gap) * sizeof(double));
  }
  args->first = first;
  p7_launch(ctx, &p7_dia_fill_kernel, m->rows, args);
  return take_hash_sum(ctx) == 0;
}

static bool try_symmetric(p7_context *ctx, p7_dia_args *args) {
  const p7_sparse *m = &args->m;
  for (int k = 0; k < m->diagonals; k++)
    if (m->offset[k] != -m->offset[m->diagonals - 1 - k])
      return false;
  if (fill_diagonals(ctx, args, true))
    return true;
  retract(ctx, m, m->value.exact);
  return false;
}

bool p7_pack_dia(p7_context *ctx, const p7_csr *csr, p7_sparse *packed) {
  const p7_dia_guess guess = p7_dia_guess_create(ctx, csr, packed->columns);
  if (guess.diagonals == 0)
    return false;
  p7_dia_args args = {.csr = *csr, .m = *packed};
  args.m.diagonals = guess.diagonals;
  for (int k = 0; k < guess.diagonals; k++) {
    args.m.offset[k] = guess.offset[k];
    args.m.centre += guess.offset[k] < 0;
  }
  if (!(guess.repetitive && try_codes(ctx, &args, guess.common)) && !try_symmetric(ctx, &args))
    fill_diagonals(ctx, &args, false);
  *packed = args.m;
  return true;
}
