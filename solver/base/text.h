/* Text that need not end in a NUL, and messages about it. Calls are local. */
#ifndef P7_BASE_TEXT_H
#define P7_BASE_TEXT_H

#include "solver/base/context.h"

#include <string.h>

typedef struct {
  const char *begin, *end;
} p7_span;

static inline bool p7_span_empty(p7_span text) {
  return text.begin == text.end;
}

static inline bool p7_is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

/* Takes what lies before the next `separator`, and that too, off the front of `text`. */
static inline p7_span p7_span_take(p7_span *text, char separator) {
  const char *found = memchr(text->begin, separator, (size_t)(text->end - text->begin));
  const p7_span taken = {text->begin, found ? found : text->end};
  text->begin = found ? found + 1 : text->end;
  return taken;
}

static inline p7_span p7_span_trim(p7_span text) {
  while (text.begin < text.end && p7_is_blank(*text.begin))
    text.begin++;
  while (text.begin < text.end && p7_is_blank(text.end[-1]))
    text.end--;
  return text;
}

p7_span p7_span_without_byte_order_mark(p7_span text);

typedef struct {
  char text[64];
} p7_excerpt;
/* The start of `text`, made printable. Write p7_quote(t).text in an argument list. */
p7_excerpt p7_quote(p7_span text);

/* Fails with P7_BAD_INPUT as "path:line: why", or "path: why" for line 0. */
void p7_refuse_at(p7_context *ctx, const char *path, int64_t line, const char *format, ...)
    P7_PRINTF(4);

#endif
