#include "io/matrix/binary.h"

#include <endian.h>
#include <inttypes.h>

enum { WINDOW = 1 << 18 };

static inline uint64_t next_bits(p7_context *ctx, p7_binary_cursor *cursor, int bytes) {
  if (!cursor->window.begin || cursor->window.end - cursor->window.begin < bytes)
    cursor->window = p7_reader_view(ctx, cursor->file->input, cursor->offset, WINDOW);
  cursor->offset += bytes;
  if (cursor->window.end - cursor->window.begin < bytes)
    return 0;
  const char *at = cursor->window.begin;
  cursor->window.begin += bytes;
  if (bytes == 4) {
    uint32_t narrow = 0;
    memcpy(&narrow, at, sizeof narrow);
    return cursor->file->big_endian ? be32toh(narrow) : le32toh(narrow);
  }
  uint64_t wide = 0;
  memcpy(&wide, at, sizeof wide);
  return cursor->file->big_endian ? be64toh(wide) : le64toh(wide);
}

int64_t p7_binary_next_index(p7_context *ctx, p7_binary_cursor *cursor) {
  const uint64_t bits = next_bits(ctx, cursor, cursor->file->index_bytes);
  return cursor->file->index_bytes == 4 ? (int32_t)bits : (int64_t)bits;
}

double p7_binary_next_real(p7_context *ctx, p7_binary_cursor *cursor) {
  const uint64_t bits = next_bits(ctx, cursor, cursor->file->real_bytes);
  const union {
    uint32_t bits;
    float value;
  } narrow = {(uint32_t)bits};
  const union {
    uint64_t bits;
    double value;
  } wide = {bits};
  return cursor->file->real_bytes == 4 ? narrow.value : wide.value;
}

void p7_binary_read_dense(p7_context *ctx, const p7_binary_file *file, const p7_binary_dense *dense,
                          int64_t first, int64_t count, p7_pile *pile) {
  const int64_t width = dense->width;
  p7_binary_cursor cursor = {file, dense->values_at + first * width * file->real_bytes, {0}};
  for (int64_t at = 0; p7_ok(ctx) && at < count * width;) {
    const int64_t end = P7_MIN(at + P7_BATCH_SIZE, count * width);
    p7_triplet *item = P7_SCRATCH_HOST(ctx, end - at, p7_triplet);
    int64_t kept = 0;
    for (; item && at < end; at++) {
      const int64_t row = first + at / width;
      const int64_t column = dense->diagonal_blocks ? row - row % width : dense->column;
      item[kept] =
          (p7_triplet){row, p7_key(column + at % width, false), p7_binary_next_real(ctx, &cursor)};
      kept += item[kept].value != 0;
    }
    p7_pile_push(ctx, pile, item, kept);
  }
}

/* The batches of the result run forward, as the values do that are still to be read. */
static p7_pile read_columns(p7_context *ctx, const p7_binary_file *file, const p7_binary_csr *csr,
                            int64_t first, int64_t count, const int64_t *start) {
  const int64_t block = csr->block;
  p7_binary_cursor cursor = {file, csr->columns_at + start[0] * file->index_bytes, {0}};
  p7_pile pile = {0};
  for (int64_t at = start[0], i = 0; p7_ok(ctx) && at < start[count];) {
    const int64_t end = P7_MIN(at + P7_MAX(P7_BATCH_SIZE / (block * block), 1), start[count]);
    p7_triplet *item = P7_SCRATCH_HOST(ctx, (end - at) * block * block, p7_triplet);
    int64_t filled = 0;
    for (; item && at < end; at++) {
      while (at == start[i + 1])
        i++;
      const int64_t column = p7_binary_next_index(ctx, &cursor);
      if (column < 0 || column >= csr->columns) {
        p7_refuse_at(ctx, file->input->path, 0,
                     "%srow %" PRId64 " has the column index %" PRId64 ", outside 0 to %" PRId64,
                     block > 1 ? "block " : "", first + i + 1, column, csr->columns - 1);
        break;
      }
      for (int64_t y = 0; y < block; y++)
        for (int64_t x = 0; x < block; x++)
          item[filled++] =
              (p7_triplet){(first + i) * block + y, p7_key(column * block + x, false), 0};
    }
    p7_pile_push(ctx, &pile, item, filled);
  }
  p7_pile forward = {0};
  p7_pile_pour(&forward, &pile);
  return forward;
}

void p7_binary_read_csr(p7_context *ctx, const p7_binary_file *file, const p7_binary_csr *csr,
                        int64_t first, int64_t count, const int64_t *start, p7_pile *pile) {
  p7_pile entries = read_columns(ctx, file, csr, first, count, start);
  p7_binary_cursor cursor = {
      file, csr->values_at + start[0] * csr->block * csr->block * file->real_bytes, {0}};
  for (const p7_batch *batch = entries.top; p7_ok(ctx) && batch; batch = batch->next)
    for (p7_triplet *t = batch->item; t < batch->item + batch->count; t++)
      t->value = p7_binary_next_real(ctx, &cursor);
  p7_pile_pour(pile, &entries);
}
