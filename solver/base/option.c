#include "solver/base/option.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static const p7_option_kind *kind_of(const p7_option *option) {
  return option->type == P7_OPTION_CUSTOM ? option->custom : &p7_option_kinds[option->type];
}

static void describe_range(const p7_option *option, char *text, size_t size) {
  if (option->most <= option->least)
    return;
  const char *from = option->open ? "above" : "from";
  if (isinf(option->most))
    snprintf(text, size, " %s %.15g%s", from, option->least, option->open ? "" : " up");
  else
    snprintf(text, size, " %s %.15g %s %.15g", from, option->least,
             option->open ? "and up to" : "to", option->most);
}

bool p7_option_set(const p7_option *option, const char *spelling, void *record, const char *text,
                   char *message) {
  const p7_option_kind *kind = kind_of(option);
  if (kind->parse(option, text, (char *)record + option->offset))
    return true;
  if (!message)
    return false;
  char range[96] = "";
  describe_range(option, range, sizeof range);
  snprintf(message, P7_MESSAGE_SIZE, "%s: expected %s%s%s, not '%.200s'", spelling,
           kind->expects ? kind->expects : option->argument, range,
           option->automatic ? ", or auto" : "", text);
  return false;
}

void p7_option_get(const p7_option *option, const void *record, char *text) {
  text[0] = '\0';
  kind_of(option)->format(option, (const char *)record + option->offset, text);
}

bool p7_option_is_same(const p7_option *option, const void *record, const void *other) {
  char text[P7_OPTION_TEXT_SIZE], other_text[P7_OPTION_TEXT_SIZE];
  p7_option_get(option, record, text);
  p7_option_get(option, other, other_text);
  return !strcmp(text, other_text);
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
