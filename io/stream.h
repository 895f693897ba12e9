/* Walks a rank's part of a device vector in pieces that the host can hold. All calls are local.
 *
 *   p7_stream stream = p7_stream_open(ctx, ordering, precision, device);
 *   while (p7_stream_next(ctx, &stream)) { p7_stream_download(ctx, &stream); ... stream.host ... }
 *   p7_stream_close(ctx, &stream);
 *
 * On the CPU the pieces are the vector itself, so nothing is allocated. */
#ifndef P7_IO_STREAM_H
#define P7_IO_STREAM_H

#include "io/ordering.h"

typedef struct {
  const p7_ordering *ordering;
  p7_precision precision;
  char *device, *buffer;
  /* The piece: consecutive rows, which form a box unless the ordering is a list. */
  int64_t first, rows;
  p7_box box;
  void *host;
} p7_stream;

/* With `device` NULL the pieces only pass through a small buffer of fixed size, which is not the
 * arena's. */
p7_stream p7_stream_open(p7_context *ctx, const p7_ordering *ordering, p7_precision precision,
                         const void *device);
/* False, with an empty piece, at the end and after a failure. */
bool p7_stream_next(const p7_context *ctx, p7_stream *stream);
void p7_stream_download(p7_context *ctx, const p7_stream *stream);
void p7_stream_upload(p7_context *ctx, const p7_stream *stream);
void p7_stream_close(p7_context *ctx, p7_stream *stream);

#endif
