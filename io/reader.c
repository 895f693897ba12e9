#include "io/reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { DEFLATE_BEST_RATIO = 1032, GZIP_STRIDE = 16 * P7_READER_CHUNK };

void p7_reader_open(p7_context *ctx, p7_reader *input, const char *path) {
  *input = (p7_reader){.path = path};
  struct stat facts = {0};
  if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
    p7_refuse_at(ctx, path, 0, "not a regular file");
    return;
  }
  input->file = gzopen(path, "rb");
  if (!input->file) {
    p7_refuse_at(ctx, path, 0, "cannot be opened: %s", strerror(errno));
    return;
  }
  input->compressed = !gzdirect(input->file);
  input->size_bound = facts.st_size * (input->compressed ? DEFLATE_BEST_RATIO : 1);
  input->room = P7_MIN(input->size_bound + 1, P7_READER_CHUNK + P7_READER_OVERLAP);
  input->buffer = P7_NEW_HOST(ctx, P7_USE_IO, input->room, char);
}

void p7_reader_close(p7_context *ctx, p7_reader *input) {
  if (input->file)
    gzclose(input->file);
  p7_free(ctx, input->buffer);
  *input = (p7_reader){0};
}

static void move_window(p7_reader *input, int64_t offset) {
  const int64_t skipped = offset - input->offset;
  if (skipped >= 0 && skipped <= input->filled) {
    input->filled -= skipped;
    memmove(input->buffer, input->buffer + skipped, (size_t)input->filled);
  } else {
    input->filled = 0;
    gzseek(input->file, offset, SEEK_SET);
  }
  input->offset = offset;
}

static void fill_window(p7_context *ctx, p7_reader *input, int64_t length) {
  const int got =
      gzread(input->file, input->buffer + input->filled, (unsigned)(length - input->filled));
  int code = Z_OK;
  gzerror(input->file, &code);
  if (code == Z_ERRNO || code == Z_MEM_ERROR)
    p7_fail(ctx, P7_ERROR, "%s: cannot be read: %s", input->path, strerror(errno));
  else if (code != Z_OK || got < 0)
    p7_refuse_at(ctx, input->path, 0, "the gzip data is %s",
                 code == Z_BUF_ERROR ? "cut short" : "damaged");
  else
    input->filled += got;
}

p7_span p7_reader_view(p7_context *ctx, p7_reader *input, int64_t offset, int64_t length) {
  static const char nothing[] = "";
  length = P7_MIN(length, input->room);
  if (!p7_ok(ctx) || offset > input->size_bound)
    return (p7_span){nothing, nothing};
  /* A long step forward through gzip data goes in strides, between which the run may stop. */
  while (input->compressed && offset - input->offset > GZIP_STRIDE && p7_poll(ctx)) {
    move_window(input, input->offset + GZIP_STRIDE);
    fill_window(ctx, input, 1);
  }
  if (offset < input->offset || offset + length > input->offset + input->filled) {
    move_window(input, offset);
    if (p7_poll(ctx))
      fill_window(ctx, input, length);
  }
  const int64_t skipped = offset - input->offset;
  const char *begin = input->buffer + skipped;
  return (p7_span){begin, begin + (p7_ok(ctx) ? P7_MIN(length, input->filled - skipped) : 0)};
}

p7_span p7_reader_lines(p7_context *ctx, p7_reader *input, int64_t offset) {
  const int before = offset > 0; /* the byte before tells whether a line begins at `offset` */
  p7_span text = p7_reader_view(ctx, input, offset - before, P7_READER_CHUNK + P7_READER_OVERLAP);
  const int64_t last = before + P7_READER_CHUNK - 1;
  if (text.end - text.begin > last) {
    p7_span beyond = {text.begin + last, text.end};
    p7_span_take(&beyond, '\n');
    text.end = beyond.begin;
  }
  if (before)
    p7_span_take(&text, '\n');
  return before ? text : p7_span_without_byte_order_mark(text);
}

void p7_reader_check_line(p7_context *ctx, const char *path, int64_t number, p7_span line) {
  if (line.end - line.begin >= P7_LONGEST_LINE)
    p7_refuse_at(
        ctx, path, number,
        "the line is longer than the limit of 64 KiB: give each entry or value a line of its own");
}

int64_t p7_reader_size(p7_context *ctx, p7_reader *input) {
  if (!input->compressed)
    return input->size_bound;
  for (int64_t size = 0;;) {
    const p7_span text = p7_reader_view(ctx, input, size, P7_READER_CHUNK);
    if (text.begin == text.end)
      return size;
    size += text.end - text.begin;
  }
}
