#include "app/arguments.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* A negative number is a value, so that it is refused as one. */
static bool is_option(const char *word) {
  return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static void refuse_unknown(const char *spelling, char *message) {
  p7_nearest nearest = {.wanted = spelling + strspn(spelling, "-")};
  for (int k = 0; p7_options_at(k); k++)
    p7_nearest_offer(&nearest, p7_options_at(k)->name);
  if (nearest.best)
    snprintf(message, P7_MESSAGE_SIZE, "unknown option %s; did you mean --%s?", spelling,
             nearest.best);
  else
    snprintf(message, P7_MESSAGE_SIZE, "unknown option %s; --help lists them", spelling);
}

/* Appends a word to the value. False if it does not fit. */
static bool append(char *value, const char *word) {
  const size_t length = strlen(value);
  const int added =
      snprintf(value + length, sizeof(p7_text) - length, "%s%s", length ? " " : "", word);
  return length + (size_t)added < sizeof(p7_text);
}

/* Applies the option in words[0], and returns the number of words that belong to it. */
static int apply_option(p7_options *options, int count, char *const *words, bool listed,
                        char *message) {
  char spelling[128];
  snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(words[0], "="), words[0]);
  const p7_option *option = p7_options_lookup(spelling);
  if (!option) {
    refuse_unknown(spelling, message);
    return 1;
  }
  p7_text value = "";
  const char *equals = strchr(words[0], '=');
  bool fits = !equals || append(value, equals + 1);
  const int most = option->custom == &p7_option_grid ? count : equals ? 1 : 2;
  int used = 1;
  for (; used < P7_MIN(most, count) && !is_option(words[used]); used++)
    fits &= append(value, words[used]);
  const bool has_value = equals || used > 1;
  if (!fits)
    snprintf(message, P7_MESSAGE_SIZE, "%s: the value is longer than %zu bytes", spelling,
             sizeof value - 1);
  else if (!has_value && option->argument)
    snprintf(message, P7_MESSAGE_SIZE, "%s needs a value: %s", spelling, option->argument);
  else
    p7_options_set(options, spelling, has_value ? value : "yes", listed, message);
  return used;
}

void p7_arguments_apply(p7_options *options, int count, char *const *words, bool listed,
                        char *refusal) {
  char later[P7_MESSAGE_SIZE];
  for (int at = 0; at < count;) {
    char *message = *refusal ? later : refusal;
    if (is_option(words[at]))
      at += apply_option(options, count - at, words + at, listed, message);
    else
      snprintf(message, P7_MESSAGE_SIZE, "'%.200s' belongs to no option", words[at++]);
  }
}
