#include "app/arguments.h"

#include "solver/poisson7.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* A negative number is a value, so that it is refused as one. */
static bool is_option(const char *word) {
  return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static void refuse_unknown(p7_context *ctx, const char *spelling, const char *place) {
  const p7_option_table table = p7_options_table();
  p7_nearest nearest = {.wanted = spelling + strspn(spelling, "-")};
  p7_nearest_offer_groups(&nearest, table.group, P7_GROUPS);
  if (nearest.best)
    p7_fail(ctx, P7_BAD_INPUT, "%sunknown option %s; did you mean --%s?", place, spelling,
            nearest.best);
  else
    p7_fail(ctx, P7_BAD_INPUT, "%sunknown option %s; --help lists them", place, spelling);
}

/* Appends a word to the value. False if it does not fit. */
static bool append(char *value, const char *word) {
  const size_t length = strlen(value);
  const int added =
      snprintf(value + length, sizeof(p7_text) - length, "%s%s", length ? " " : "", word);
  return length + (size_t)added < sizeof(p7_text);
}

static void set(p7_context *ctx, p7_options *options, const p7_option *option, const char *spelling,
                const char *value, const char *place) {
  char message[P7_MESSAGE_SIZE];
  if (!p7_option_set(option, spelling, options, value, message))
    p7_fail(ctx, P7_BAD_INPUT, "%s%s", place, message);
  else if (!p7_options_is_given(options, option->name))
    options->given[options->given_count++] = option;
  if (option->offset < sizeof options->settings)
    p7_settings_set(options->listing ? &options->listed : &options->settings, option->name, value);
}

/* Applies the option in words[0], and returns the number of words that belong to it. */
static int apply_option(p7_context *ctx, p7_options *options, int count, char *const *words,
                        const char *place) {
  char spelling[128];
  snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(words[0], "="), words[0]);
  const p7_option *option = p7_options_lookup(spelling);
  if (!option) {
    refuse_unknown(ctx, spelling, place);
    return 1;
  }
  p7_text value = "";
  const char *equals = strchr(words[0], '=');
  bool fits = !equals || append(value, equals + 1);
  const int most = option->kind == &p7_option_grid ? count : equals ? 1 : 2;
  int used = 1;
  for (; used < P7_MIN(most, count) && !is_option(words[used]); used++)
    fits &= append(value, words[used]);
  if (!fits)
    p7_fail(ctx, P7_BAD_INPUT, "%s%s: the value is longer than %zu bytes", place, spelling,
            sizeof value - 1);
  else if (equals || used > 1)
    set(ctx, options, option, spelling, value, place);
  else if (option->argument)
    p7_fail(ctx, P7_BAD_INPUT, "%s%s needs a value: %s", place, spelling, option->argument);
  else
    set(ctx, options, option, spelling, "yes", place);
  return used;
}

void p7_arguments_apply(p7_context *ctx, p7_options *options, int count, char *const *words,
                        const char *place) {
  for (int at = 0; at < count;) {
    if (is_option(words[at]))
      at += apply_option(ctx, options, count - at, words + at, place);
    else
      p7_fail(ctx, P7_BAD_INPUT, "%s'%.200s' belongs to no option", place, words[at++]);
  }
}
