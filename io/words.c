#include "io/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NUMBER = 511, SAFE_DIGITS = 18 };

p7_span p7_span_without_byte_order_mark(p7_span text) {
  if (text.end - text.begin >= 3 && memcmp(text.begin, "\xEF\xBB\xBF", 3) == 0)
    text.begin += 3;
  return text;
}

bool p7_span_is(p7_span text, const char *word) {
  const size_t length = strlen(word);
  return (size_t)(text.end - text.begin) == length && strncasecmp(text.begin, word, length) == 0;
}

static bool digits_to_integer(p7_span word, int64_t *value) {
  if (p7_span_empty(word) || word.end - word.begin > SAFE_DIGITS)
    return false;
  int64_t sum = 0;
  for (const char *at = word.begin; at < word.end; at++) {
    if (*at < '0' || *at > '9')
      return false;
    sum = 10 * sum + (*at - '0');
  }
  *value = sum;
  return true;
}

/* Stencils are mostly small integers, for which strtod would take a fifth of the reading time. */
static bool integer_to_real(p7_span word, double *value) {
  const bool negative = !p7_span_empty(word) && *word.begin == '-';
  int64_t magnitude = 0;
  if (!digits_to_integer((p7_span){word.begin + negative, word.end}, &magnitude))
    return false;
  *value = negative ? -(double)magnitude : (double)magnitude;
  return true;
}

bool p7_span_to_real(p7_span word, double *value) {
  if (integer_to_real(word, value))
    return true;
  const size_t length = (size_t)(word.end - word.begin);
  if (length == 0 || length > LONGEST_NUMBER)
    return false;
  char copy[LONGEST_NUMBER + 1];
  memcpy(copy, word.begin, length);
  copy[length] = '\0';
  char *end = NULL;
  *value = strtod(copy, &end);
  if (*end == 'D' || *end == 'd') {
    *end = 'e';
    *value = strtod(copy, &end);
  }
  return end == copy + length;
}

bool p7_span_to_index(p7_span word, int64_t *value) {
  if (digits_to_integer(word, value))
    return true;
  double real = 0;
  if (!p7_span_to_real(word, &real) || !(real >= 0 && real < 0x1p53) || real != floor(real))
    return false;
  *value = (int64_t)real;
  return true;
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
