/* The bytes of a file, plain or gzipped, through a window that moves forward. Calls are local, and
 * fail with P7_STOPPED once the run is interrupted. */
#ifndef P7_IO_READER_H
#define P7_IO_READER_H

#include "io/words.h"
#include "solver/base/arena.h"

#include <zlib.h>

enum { P7_READER_CHUNK = 1 << 22, P7_READER_OVERLAP = 1 << 16 };
enum { P7_LONGEST_LINE = P7_READER_OVERLAP - 1 };

typedef struct {
  const char *path;
  gzFile file;
  bool compressed;
  int64_t size_bound; /* the size, or for gzip the most that it can be */
  char *buffer;
  int64_t room, offset, filled;
} p7_reader;

void p7_reader_open(p7_context *ctx, p7_reader *input, const char *path);
void p7_reader_close(p7_context *ctx, p7_reader *input);

/* Up to P7_READER_CHUNK + P7_READER_OVERLAP bytes, valid until the next call. Fewer than `length`
 * come only at the end of the file, and none after a failure. A step back makes gzip start over. */
p7_span p7_reader_view(p7_context *ctx, p7_reader *input, int64_t offset, int64_t length);
/* The lines that begin in the P7_READER_CHUNK bytes from `offset` on. */
p7_span p7_reader_lines(p7_context *ctx, p7_reader *input, int64_t offset);
/* Refuses a line that is too long to come whole from p7_reader_lines. */
void p7_reader_check_line(p7_context *ctx, const char *path, int64_t number, p7_span line);
/* The exact size. For gzip this inflates the whole file. */
int64_t p7_reader_size(p7_context *ctx, p7_reader *input);

#endif
