/* Lines, words and numbers in text that need not end in a NUL. */
#ifndef P7_IO_WORDS_H
#define P7_IO_WORDS_H

#include "solver/base/portable.h"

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

/* The word is empty at the end of the line. */
static inline p7_span p7_span_take_word(p7_span *line) {
  const char *at = line->begin;
  while (at < line->end && p7_is_blank(*at))
    at++;
  const char *begin = at;
  while (at < line->end && !p7_is_blank(*at))
    at++;
  line->begin = at;
  return (p7_span){begin, at};
}

p7_span p7_span_without_byte_order_mark(p7_span text);
/* Ignores case. */
bool p7_span_is(p7_span text, const char *word);

/* These accept the whole word or nothing. A real may have Fortran's D for its E, and need not be
 * finite. An index is at least 0, and may be written as a real, as MATLAB and NumPy do. */
bool p7_span_to_real(p7_span word, double *value);
bool p7_span_to_index(p7_span word, int64_t *value);

typedef struct {
  char text[64];
} p7_excerpt;
/* The start of `text`, made printable. Write p7_quote(t).text in an argument list. */
p7_excerpt p7_quote(p7_span text);

#endif
