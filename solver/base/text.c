#include "solver/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

p7_span p7_span_without_byte_order_mark(p7_span text) {
  if (text.end - text.begin >= 3 && memcmp(text.begin, "\xEF\xBB\xBF", 3) == 0)
    text.begin += 3;
  return text;
}

p7_excerpt p7_quote(p7_span text) {
  p7_excerpt excerpt = {{0}};
  const int64_t room = (int64_t)sizeof excerpt.text - 4;
  const int64_t length = text.end - text.begin;
  for (int64_t k = 0; k < P7_MIN(length, room); k++) {
    excerpt.text[k] = text.begin[k];
    if (!isprint((unsigned char)text.begin[k]))
      excerpt.text[k] = text.begin[k] == '\t' ? ' ' : '?';
  }
  if (length > room)
    memset(excerpt.text + room, '.', 3);
  return excerpt;
}

void p7_refuse_at(p7_context *ctx, const char *path, int64_t line, const char *format, ...) {
  char why[P7_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(why, sizeof why, format, arguments);
  va_end(arguments);
  if (line > 0)
    p7_fail(ctx, P7_BAD_INPUT, "%s:%" PRId64 ": %s", path, line, why);
  else
    p7_fail(ctx, P7_BAD_INPUT, "%s: %s", path, why);
}
