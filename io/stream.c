#include "io/stream.h"

#include "solver/backend/backend.h"

#include <stdlib.h>

/* 32 MiB of doubles lie far below the 2 GiB at which MPI-IO fails. HDF5 keeps a record of every row
 * of a list, so those pieces are smaller. Checking mode cuts even tiny vectors up. */
enum { LARGE_PIECE = 1 << 22, SMALL_PIECE = 1 << 16, CHECKING_PIECE = 50 };
/* A single rank has no collective write to fill, and 8 MiB are soon pinned. */
enum { LONE_PIECE = 1 << 20 };

static int64_t most_rows(const p7_context *ctx, const p7_stream *stream) {
  if (ctx->checking)
    return CHECKING_PIECE;
  if (stream->ordering->list || !stream->device)
    return SMALL_PIECE;
  return ctx->ranks > 1 ? LARGE_PIECE : LONE_PIECE;
}

p7_stream p7_stream_open(p7_context *ctx, const p7_ordering *ordering, p7_precision precision,
                         const void *device) {
  p7_stream stream = {.ordering = ordering, .precision = precision, .device = (char *)device};
  if (!device) {
    stream.buffer = malloc(SMALL_PIECE * p7_precision_size(precision));
    if (!stream.buffer)
      p7_fail(ctx, P7_OUT_OF_MEMORY, "rank %d has no host memory to read a file", ctx->caller_rank);
  } else if (ctx->device) {
    stream.buffer = p7_alloc(ctx, P7_SPACE_PINNED, P7_USE_IO,
                             P7_MIN(p7_ordering_rows(ordering), most_rows(ctx, &stream)),
                             p7_precision_size(precision));
  }
  return stream;
}

/* Whole planes if one fits in `most`, else whole lines, else part of a line. */
static p7_box box_from(const p7_box *whole, int64_t row, int64_t most) {
  p7_box box;
  for (int d = 0; d < 3; d++) {
    const int64_t at = row % whole->size[d];
    box.first[d] = whole->first[d] + at;
    box.size[d] = P7_MAX(P7_MIN(whole->size[d] - at, most), 1);
    most /= whole->size[d];
    row /= whole->size[d];
  }
  return box;
}

static char *piece_on_device(const p7_stream *stream) {
  return stream->device + (size_t)stream->first * p7_precision_size(stream->precision);
}

bool p7_stream_next(const p7_context *ctx, p7_stream *stream) {
  const p7_ordering *ordering = stream->ordering;
  stream->first += stream->rows;
  stream->rows = 0;
  if (!p7_ok(ctx) || stream->first == p7_ordering_rows(ordering))
    return false;
  stream->box = box_from(&ordering->box, stream->first, most_rows(ctx, stream));
  stream->rows = p7_box_cells(&stream->box);
  stream->host = stream->buffer ? stream->buffer : piece_on_device(stream);
  return true;
}

static size_t bytes_to_copy(const p7_stream *stream) {
  const bool apart = stream->buffer && stream->device;
  return apart ? (size_t)stream->rows * p7_precision_size(stream->precision) : 0;
}

void p7_stream_download(p7_context *ctx, const p7_stream *stream) {
  if (bytes_to_copy(stream))
    p7_download(ctx, stream->host, piece_on_device(stream), bytes_to_copy(stream));
}

void p7_stream_upload(p7_context *ctx, const p7_stream *stream) {
  if (bytes_to_copy(stream))
    p7_upload(ctx, piece_on_device(stream), stream->host, bytes_to_copy(stream));
}

void p7_stream_close(p7_context *ctx, p7_stream *stream) {
  if (stream->device)
    p7_free(ctx, stream->buffer);
  else
    free(stream->buffer);
  stream->buffer = NULL;
}
