/* Reading and writing the value of an option. */
#include "solver/base/option.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_whole(const char *text, int64_t *value) {
  char *end = NULL;
  errno = 0;
  *value = strtoll(text, &end, 10);
  return end != text && !*end && !errno;
}

bool p7_parse_real(const char *text, double *value) {
  char *end = NULL;
  *value = strtod(text, &end);
  return end != text && !*end && isfinite(*value);
}

int p7_choice_index(const char *words, const char *word, size_t length) {
  for (int index = 0;; index++) {
    const size_t size = strcspn(words, "|");
    if (size == length && !strncmp(words, word, length))
      return index;
    if (!words[size])
      return -1;
    words += size + 1;
  }
}

p7_word p7_choice_word(const char *words, int index) {
  for (; index > 0 && *words; words++)
    index -= *words == '|';
  p7_word word;
  snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(words, "|"), words);
  return word;
}

p7_word p7_real_word(double value) {
  p7_word word;
  snprintf(word.text, sizeof word.text, "%.15g", value);
  if (strtod(word.text, NULL) != value)
    snprintf(word.text, sizeof word.text, "%.17g", value);
  return word;
}

static bool is_auto(const p7_option *option, const char *text) {
  return option->automatic && !strcmp(text, "auto");
}

static bool is_in_range(const p7_option *option, double value) {
  return (option->open ? value > option->least : value >= option->least) && value <= option->most;
}

static bool parse_flag(const p7_option *option, const char *text, void *field) {
  (void)option;
  const int index = p7_choice_index("no|yes|false|true|off|on|0|1", text, strlen(text));
  if (index >= 0)
    *(bool *)field = index % 2;
  return index >= 0;
}

static void format_flag(const p7_option *option, const void *field, char *text) {
  (void)option;
  snprintf(text, P7_OPTION_TEXT_SIZE, "%s", *(const bool *)field ? "yes" : "no");
}

static bool parse_integer(const p7_option *option, const char *text, void *field) {
  int64_t value = P7_AUTO;
  if (!is_auto(option, text) && !(parse_whole(text, &value) && is_in_range(option, (double)value)))
    return false;
  if (option->size == sizeof(int64_t))
    *(int64_t *)field = value;
  else
    *(int *)field = (int)value;
  return true;
}

static void format_integer(const p7_option *option, const void *field, char *text) {
  const long long value =
      option->size == sizeof(int64_t) ? *(const int64_t *)field : *(const int *)field;
  if (option->automatic && value == P7_AUTO)
    snprintf(text, P7_OPTION_TEXT_SIZE, "auto");
  else
    snprintf(text, P7_OPTION_TEXT_SIZE, "%lld", value);
}

static bool parse_real(const p7_option *option, const char *text, void *field) {
  double value = P7_AUTO;
  if (!is_auto(option, text) && !(p7_parse_real(text, &value) && is_in_range(option, value)))
    return false;
  *(double *)field = value;
  return true;
}

static void format_real(const p7_option *option, const void *field, char *text) {
  const double value = *(const double *)field;
  snprintf(text, P7_OPTION_TEXT_SIZE, "%s",
           option->automatic && value == P7_AUTO ? "auto" : p7_real_word(value).text);
}

static bool parse_choice(const p7_option *option, const char *text, void *field) {
  const int index = p7_choice_index(option->argument, text, strlen(text));
  if (index >= 0)
    *(int *)field = index;
  return index >= 0;
}

static void format_choice(const p7_option *option, const void *field, char *text) {
  snprintf(text, P7_OPTION_TEXT_SIZE, "%s",
           p7_choice_word(option->argument, *(const int *)field).text);
}

/* Bytes in a unit, or 0. A lone letter is binary, as in Slurm. */
static double unit_bytes(const char *unit) {
  static const char prefixes[] = "kKmMgGtTpP";
  if (!*unit || !strcasecmp(unit, "B"))
    return 1;
  const char *prefix = strchr(prefixes, *unit);
  if (!prefix)
    return 0;
  const int power = 1 + (int)(prefix - prefixes) / 2;
  if (!strcasecmp(unit + 1, "B"))
    return pow(1000, power);
  return !unit[1] || !strcasecmp(unit + 1, "iB") ? pow(1024, power) : 0;
}

static bool parse_size(const p7_option *option, const char *text, void *field) {
  p7_size size = {.value = P7_AUTO};
  if (!is_auto(option, text)) {
    char *unit = NULL;
    const double number = strtod(text, &unit);
    if (unit == text)
      return false;
    unit += strspn(unit, " ");
    size.percent = !strcmp(unit, "%");
    if (!size.percent && unit_bytes(unit) == 0)
      return false;
    size.value = size.percent ? number : floor(number * unit_bytes(unit));
    const bool large_enough = option->open ? size.value > 0 : size.value >= 0;
    if (!large_enough || size.value > (size.percent ? 100 : 0x1p62))
      return false;
  }
  *(p7_size *)field = size;
  return true;
}

static void format_size(const p7_option *option, const void *field, char *text) {
  const p7_size *size = field;
  if (size->percent)
    snprintf(text, P7_OPTION_TEXT_SIZE, "%s%%", p7_real_word(size->value).text);
  else
    format_real(option, &size->value, text);
}

static bool parse_text(const p7_option *option, const char *text, void *field) {
  const size_t length = strlen(text);
  if (length == 0 || length >= option->size)
    return false;
  memcpy(field, text, length + 1);
  return true;
}

static void format_text(const p7_option *option, const void *field, char *text) {
  (void)option;
  snprintf(text, P7_OPTION_TEXT_SIZE, "%s", (const char *)field);
}

static const p7_option_kind kinds[P7_OPTION_CUSTOM] = {
    [P7_OPTION_FLAG] = {parse_flag, format_flag, "yes or no"},
    [P7_OPTION_INTEGER] = {parse_integer, format_integer, "a whole number"},
    [P7_OPTION_REAL] = {parse_real, format_real, "a number"},
    [P7_OPTION_CHOICE] = {parse_choice, format_choice, NULL},
    [P7_OPTION_SIZE] = {parse_size, format_size, "a size such as 8589934592, 512MiB, 8GB or 75%"},
    [P7_OPTION_TEXT] = {parse_text, format_text, "text that is neither empty nor overlong"}};

static const p7_option_kind *kind_of(const p7_option *option) {
  return option->type == P7_OPTION_CUSTOM ? option->custom : &kinds[option->type];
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
