#include "solver/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_NAME = 64 };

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

/* Levenshtein's distance, over the first LONGEST_NAME characters. */
static int edit_distance(const char *a, const char *b) {
  const int a_length = (int)P7_MIN(strlen(a), LONGEST_NAME);
  const int b_length = (int)P7_MIN(strlen(b), LONGEST_NAME);
  int row[LONGEST_NAME + 1];
  for (int j = 0; j <= LONGEST_NAME; j++)
    row[j] = j;
  for (int i = 1; i <= a_length; i++) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= b_length; j++) {
      const int replaced =
          diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
      diagonal = row[j];
      row[j] = P7_MIN(replaced, 1 + P7_MIN(row[j], row[j - 1]));
    }
  }
  return row[b_length];
}

void p7_nearest_offer(p7_nearest *nearest, const char *candidate) {
  const int length = (int)P7_MIN(strlen(nearest->wanted), LONGEST_NAME);
  int distance = edit_distance(nearest->wanted, candidate);
  const bool abbreviates = length >= 3 && strlen(candidate) >= 3 &&
                           (strstr(candidate, nearest->wanted) == candidate ||
                            strstr(nearest->wanted, candidate) == nearest->wanted);
  if (abbreviates)
    distance = P7_MIN(distance, 2);
  else if (2 * distance > length)
    return;
  if (!nearest->best || distance < nearest->distance) {
    nearest->best = candidate;
    nearest->distance = distance;
  }
}
