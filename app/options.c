/* The program's options and the solver's as one table. */
#include "app/options.h"

#include <stdio.h>
#include <string.h>

/* Where the solver's options stand among the program's, and where the parts end: each before the
 * option named. */
static const char after_settings[] = "config";
static const char *const after_part[] = {"json", "options", ""};

static int index_in(const p7_option *(*table)(int), const char *name) {
  int index = 0;
  while (table(index) && strcmp(table(index)->name, name) != 0)
    index++;
  return index;
}

const p7_option *p7_options_at(int index) {
  static int first, settings;
  if (!settings) {
    first = index_in(p7_options_own, after_settings);
    settings = index_in(p7_settings_option, "");
  }
  if (index < first)
    return p7_options_own(index);
  return index < first + settings ? p7_settings_option(index - first)
                                  : p7_options_own(index - settings);
}

int p7_options_count(p7_options_part part) {
  return index_in(p7_options_at, after_part[part]);
}

static bool is_setting(const p7_option *option) {
  return p7_settings_option(index_in(p7_settings_option, option->name)) != NULL;
}

const p7_option *p7_options_lookup(const char *spelling) {
  if (!strncmp(spelling, "--", 2))
    return p7_options_at(index_in(p7_options_at, spelling + 2));
  for (int k = 0; p7_options_own(k); k++) {
    const char *aliases = p7_options_own(k)->aliases;
    if (aliases && p7_choice_index(aliases, spelling, strlen(spelling)) >= 0)
      return p7_options_own(k);
  }
  return NULL;
}

bool p7_options_init(p7_options *options) {
  *options = (p7_options){.settings = p7_settings_create(),
                          .listed = p7_settings_create(),
                          .aniso = {1, 1, 1},
                          .seed = 1,
                          .block_size = P7_AUTO,
                          .steps = 1,
                          .rounds = 1,
                          .ranks = P7_AUTO,
                          .extra_solves = P7_AUTO,
                          .checkpoint_keep = 2};
  return options->settings && options->listed;
}

void p7_options_destroy(p7_options *options) {
  p7_settings_destroy(options->settings);
  p7_settings_destroy(options->listed);
  options->settings = options->listed = NULL;
}

static bool is_named(const p7_settings *settings, const char *name) {
  return settings && p7_settings_origin(settings, name) == P7_ORIGIN_NAMED;
}

bool p7_options_set(p7_options *options, const char *spelling, const char *value, bool listed,
                    char *message) {
  const p7_option *option = p7_options_lookup(spelling);
  options->given[index_in(p7_options_at, option->name)] = true;
  if (!is_setting(option))
    return p7_option_set(option, spelling, options, value, message);
  p7_settings *settings =
      listed && !is_named(options->settings, option->name) ? options->listed : options->settings;
  const p7_status status = p7_settings_set(settings, option->name, value);
  if (status)
    snprintf(message, P7_MESSAGE_SIZE, "--%s", p7_settings_message(settings));
  return status == P7_OK;
}

void p7_options_get(const p7_options *options, const p7_option *option, char *text) {
  const bool listed =
      is_named(options->listed, option->name) && !is_named(options->settings, option->name);
  if (is_setting(option))
    p7_settings_get(listed ? options->listed : options->settings, option->name, text);
  else
    p7_option_get(option, options, text);
}

bool p7_options_has(const p7_options *options, const char *name, const char *value) {
  p7_text text;
  p7_options_get(options, p7_options_at(index_in(p7_options_at, name)), text);
  return !strcmp(text, value);
}

bool p7_options_has_arena_in_bytes(const p7_options *options) {
  char text[P7_OPTION_TEXT_SIZE];
  p7_settings_get(options->settings, "arena", text);
  return strcmp(text, "auto") != 0 && !strchr(text, '%');
}

bool p7_options_is_given(const p7_options *options, const char *name) {
  return options->given[index_in(p7_options_at, name)];
}

bool p7_options_is_default(const p7_options *options, const char *name) {
  p7_options defaults;
  p7_text value;
  p7_options_init(&defaults);
  p7_options_get(&defaults, p7_options_at(index_in(p7_options_at, name)), value);
  p7_options_destroy(&defaults);
  return p7_options_has(options, name, value);
}

bool p7_options_binds(const p7_options *options, const char *name) {
  return p7_choice_index("tol|cycle", name, strlen(name)) >= 0 && is_named(options->settings, name);
}
