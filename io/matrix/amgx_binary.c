/* AMGX's binary system file, as MatrixIO::writeSystemBinary lays it out: a line of text, nine
 * unsigned integers, the row offsets, columns and values of a block CSR matrix, and then, where the
 * flags announce them, the diagonal blocks, b and the first guess. Numbers are little-endian; in
 * every mode AMGX writes indices of 32 bits and values of 64. Each rank reads its own rows. */
#include "io/matrix/binary.h"
#include "io/matrix/exchange.h"
#include "io/matrix/formats.h"

#include <inttypes.h>

static const char magic[] = "%%NVAMGBinary"; /* in the file, a newline stands for its zero */
enum { HAS_MATRIX, HAS_RHS, HAS_GUESS, FORMAT, HAS_DIAGONAL, BLOCK, BLOCK_Y, ROWS, BLOCKS, FIELDS };
enum { FORMAT_COO = 1, FORMAT_COMPLEX = 16 };
enum { INDEX = 4, REAL = 8, OFFSETS_AT = sizeof magic + (size_t)FIELDS * INDEX };

typedef struct {
  p7_context *ctx;
  p7_binary_file file;
  int64_t head[FIELDS];
  int64_t columns_at, values_at, diagonal_at, rhs_at, guess_at;
} reader;

#define REFUSE(r, ...) p7_refuse_at((r)->ctx, (r)->file.input->path, 0, __VA_ARGS__)

bool p7_amgx_binary_recognise(p7_context *ctx, p7_reader *input) {
  return p7_span_is(p7_reader_view(ctx, input, 0, sizeof magic - 1), magic);
}

static void read_head(reader *r) {
  const int64_t *head = r->head;
  p7_binary_cursor cursor = {&r->file, sizeof magic, {0}};
  for (int k = 0; k < FIELDS; k++)
    r->head[k] = (uint32_t)p7_binary_next_index(r->ctx, &cursor);
  if (r->file.size < OFFSETS_AT)
    REFUSE(r, "cut short within the header of an AMGX binary file");
  if ((head[HAS_MATRIX] | head[HAS_RHS] | head[HAS_GUESS] | head[HAS_DIAGONAL]) > 1 ||
      head[FORMAT] & ~(FORMAT_COO | FORMAT_COMPLEX))
    REFUSE(r, "the header is damaged: it has flags that AMGX does not write");
  if (head[FORMAT] & FORMAT_COMPLEX)
    REFUSE(r, "complex values are not supported");
  if (head[FORMAT] & FORMAT_COO)
    REFUSE(r, "the header announces the COO format, which AMGX itself neither writes nor reads");
  if (!head[HAS_MATRIX] || head[ROWS] == 0)
    REFUSE(r, "holds no matrix");
  if (head[BLOCK] != head[BLOCK_Y] || head[BLOCK] < 1 || head[BLOCK] > P7_LARGEST_BLOCK)
    REFUSE(r, "blocks must be square, with 1 to %d rows, not %" PRId64 " x %" PRId64,
           P7_LARGEST_BLOCK, head[BLOCK], head[BLOCK_Y]);
}

/* The header fixes the size of the file, so nothing is allocated for a false claim. */
static void lay_out(reader *r) {
  const int64_t *head = r->head;
  const int64_t vector_bytes = head[ROWS] * head[BLOCK] * REAL;
  r->columns_at = OFFSETS_AT + (head[ROWS] + 1) * INDEX;
  r->values_at = r->columns_at + head[BLOCKS] * INDEX;
  r->diagonal_at = r->values_at + head[BLOCKS] * head[BLOCK] * head[BLOCK] * REAL;
  r->rhs_at = r->diagonal_at + head[HAS_DIAGONAL] * head[BLOCK] * vector_bytes;
  r->guess_at = r->rhs_at + head[HAS_RHS] * vector_bytes;
  const int64_t end = r->guess_at + head[HAS_GUESS] * vector_bytes;
  if (end != r->file.size)
    REFUSE(r,
           "%s: it has %" PRId64 " bytes, but the %" PRId64 " rows and %" PRId64
           " entries of its header take %" PRId64 ", with AMGX's 32-bit indices and 64-bit values",
           end > r->file.size ? "cut short" : "longer than its header announces", r->file.size,
           head[ROWS], head[BLOCKS], end);
  if (!head[HAS_DIAGONAL] && head[BLOCKS] < head[ROWS])
    REFUSE(r,
           "%" PRId64 " entries leave some of the %" PRId64 " rows empty: the matrix is singular",
           head[BLOCKS], head[ROWS]);
}

static void read_blocks(reader *r, p7_pile *pile) {
  p7_context *ctx = r->ctx;
  const int64_t rows = r->head[ROWS];
  const int64_t blocks = r->head[BLOCKS];
  const int64_t first = p7_even_first(ctx, rows, ctx->rank);
  const int64_t count = p7_even_first(ctx, rows, ctx->rank + 1) - first;
  int64_t *start = P7_SCRATCH_HOST(ctx, count + 1, int64_t);
  p7_binary_cursor cursor = {&r->file, OFFSETS_AT + first * INDEX, {0}};
  for (int64_t i = 0; p7_ok(ctx) && i <= count; i++) {
    start[i] = p7_binary_next_index(ctx, &cursor);
    const int64_t least = first + i == rows ? blocks : i > 0 ? start[i - 1] : 0;
    if (start[i] < least || start[i] > (first + i == 0 ? 0 : blocks))
      REFUSE(r,
             "row offset %" PRId64 " is %" PRId64
             ", but the offsets must rise from 0 to the %" PRId64 " entries of the header",
             first + i + 1, start[i], blocks);
  }
  const p7_binary_csr csr = {r->columns_at, r->values_at, rows, r->head[BLOCK]};
  if (p7_agree(ctx))
    p7_binary_read_csr(ctx, &r->file, &csr, first, count, start, pile);
  p7_free(ctx, start);
}

/* AMGX's writer copies one element too few, which leaves 0 in the last place of a vector. */
static void note_lost_element(reader *r, int64_t rows) {
  if (r->ctx->rank > 0 || !r->head[HAS_RHS] || rows < 2)
    return;
  p7_binary_cursor cursor = {&r->file, r->rhs_at + (rows - 2) * REAL, {0}};
  const double before_last = p7_binary_next_real(r->ctx, &cursor);
  if (before_last != 0 && p7_binary_next_real(r->ctx, &cursor) == 0 && p7_ok(r->ctx))
    p7_log(r->ctx, P7_LOG_INFO,
           "note: %s: b ends in 0; AMGX's binary writer stores 0 there whatever the value was",
           r->file.input->path);
}

void p7_amgx_binary_read(p7_context *ctx, p7_reader *input, int64_t length,
                         p7_matrix_contents *contents) {
  reader r = {ctx, .file = {input, .index_bytes = INDEX, .real_bytes = REAL}};
  if (length != P7_WANT_MATRIX)
    REFUSE(&r,
           "is an AMGX binary system, not a vector; -m reads it with the vectors that it holds");
  r.file.size = p7_reader_size(ctx, input);
  read_head(&r);
  if (p7_ok(ctx))
    lay_out(&r);
  if (!p7_ok(ctx))
    return;
  const int64_t rows = r.head[ROWS] * r.head[BLOCK];
  *contents = (p7_matrix_contents){rows, p7_split_evenly(ctx, rows), .has_rhs = r.head[HAS_RHS],
                                   .has_guess = r.head[HAS_GUESS], .block = r.head[BLOCK]};
  read_blocks(&r, &contents->pile);
  const struct {
    bool present;
    p7_binary_dense dense;
  } arrays[] = {{r.head[HAS_DIAGONAL], {r.diagonal_at, r.head[BLOCK], 0, true}},
                {r.head[HAS_RHS], {r.rhs_at, 1, P7_COLUMN_RHS, false}},
                {r.head[HAS_GUESS], {r.guess_at, 1, P7_COLUMN_GUESS, false}}};
  const int64_t first = p7_even_first(ctx, rows, ctx->rank);
  const int64_t count = p7_even_first(ctx, rows, ctx->rank + 1) - first;
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    if (arrays[k].present)
      p7_binary_read_dense(ctx, &r.file, &arrays[k].dense, first, count, &contents->pile);
  note_lost_element(&r, rows);
  p7_pile_move(ctx, &contents->pile, contents->split); /* the even split may cut a row of blocks */
}
