#include "solver/adapters/amgx/config.h"

#include <errno.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 20 };

bool p7x_setting_is(const p7_settings *settings, const char *name, const char *value) {
  char text[P7_OPTION_TEXT_SIZE];
  p7_settings_get(settings, name, text);
  return strcmp(text, value) == 0;
}

p7_settings *p7x_config_load(p7x_call *call, p7x_config *config, p7_amgx_config *translated) {
  p7_settings *settings = p7_settings_create();
  p7_amgx_interface_keys keys = {0};
  const p7_status status =
      p7_settings_load_amgx_texts(settings, config->count, config->texts, &keys, translated);
  if (status)
    p7x_fail(call, status == P7_OUT_OF_MEMORY ? AMGX_RC_NO_MEMORY : AMGX_RC_BAD_CONFIGURATION, "%s",
             p7_settings_message(settings));
  else if (!translated)
    config->keys = keys;
  return settings;
}

static void drop_last_text(p7x_config *config) {
  config->count--;
  free(config->texts[config->count].name);
  free(config->texts[config->count].text);
}

static void clear(void *object) {
  p7x_config *config = object;
  while (config->count > 0)
    drop_last_text(config);
  free(config->texts);
}

static char *copy_of(p7x_call *call, const char *text) {
  const size_t size = strlen(text) + 1;
  char *copy = p7x_calloc(call, (int64_t)size, 1);
  return copy ? memcpy(copy, text, size) : NULL;
}

/* A text that is refused leaves the config as it was. */
static void add_text(p7x_call *call, p7x_config *config, const char *name, const char *text) {
  p7_amgx_text *texts = realloc(config->texts, (size_t)(config->count + 1) * sizeof *texts);
  config->texts = texts ? texts : config->texts;
  if (!p7x_allocated(call, texts != NULL))
    return;
  texts[config->count++] = (p7_amgx_text){copy_of(call, name), copy_of(call, text)};
  if (p7x_ok(call))
    p7_settings_destroy(p7x_config_load(call, config, NULL));
  if (!p7x_ok(call))
    drop_last_text(config);
}

/* In a string, as in AMGX, the end of a line is a blank and separates nothing. */
static void add_string(p7x_call *call, p7x_config *config, const char *text) {
  char *line = p7x_given(call, text != NULL) ? copy_of(call, text) : NULL;
  if (!line)
    return;
  const bool is_json = line[strspn(line, " \t\r\n")] == '{';
  for (char *end = line; !is_json && (end = strchr(end, '\n'));)
    *end = ' ';
  add_text(call, config, "the config string", line);
  free(line);
}

static void add_file(p7x_call *call, p7x_config *config, const char *path) {
  char *text = p7x_given(call, path != NULL) ? p7x_calloc(call, LARGEST_FILE + 2, 1) : NULL;
  if (!text)
    return;
  FILE *file = fopen(path, "rb");
  const size_t size = file ? fread(text, 1, LARGEST_FILE + 1, file) : 0;
  if (!file || ferror(file))
    p7x_fail(call, errno == ENOMEM ? AMGX_RC_NO_MEMORY : AMGX_RC_IO_ERROR, "%s cannot be read: %s",
             path, strerror(errno));
  else if (size > LARGEST_FILE || strlen(text) != size)
    p7x_fail(call, AMGX_RC_BAD_CONFIGURATION, "%s is not ASCII or UTF-8 text of at most 1 MiB",
             path);
  else
    add_text(call, config, path, text);
  if (file)
    fclose(file);
  free(text);
}

static AMGX_RC create(p7x_call *call, AMGX_config_handle *handle, bool from_file, const char *path,
                      const char *text) {
  p7x_config *config = p7x_object_create(P7X_CONFIG, sizeof *config, clear);
  if (config && from_file)
    add_file(call, config, path);
  if (config)
    add_string(call, config, text);
  if (p7x_ok(call))
    return p7x_end_creation(call, config, (void *)handle);
  p7x_release(config);
  return p7x_end(call); /* clients go on with the config that the variable held */
}

AMGX_RC AMGX_config_create(AMGX_config_handle *config, const char *text) {
  return create(P7X_BEGIN, config, false, NULL, text);
}

AMGX_RC AMGX_config_create_from_file(AMGX_config_handle *config, const char *path) {
  return create(P7X_BEGIN, config, true, path, "");
}

AMGX_RC AMGX_config_create_from_file_and_string(AMGX_config_handle *config, const char *path,
                                                const char *text) {
  return create(P7X_BEGIN, config, true, path, text);
}

AMGX_RC AMGX_config_add_parameters(AMGX_config_handle *config, const char *text) {
  p7x_call *call = P7X_BEGIN;
  p7x_config *found = p7x_find(call, config ? *config : NULL, P7X_CONFIG);
  if (found)
    add_string(call, found, text);
  return p7x_end(call);
}

/* poisson7 finds its halos by itself. The answer is AMGX's, for clients that act on it. */
AMGX_RC AMGX_config_get_default_number_of_rings(AMGX_config_handle config, int *rings) {
  p7x_call *call = P7X_BEGIN;
  p7x_config *found = p7x_find(call, config, P7X_CONFIG);
  if (!p7x_given(call, rings != NULL))
    return p7x_end(call);
  p7x_call trial = *call; /* a config that only serves resources need not describe a solver */
  p7_amgx_config translated = {0};
  p7_settings *settings = p7x_config_load(&trial, found, &translated);
  if (p7x_allocated(call, trial.failure.code != AMGX_RC_NO_MEMORY))
    *rings = p7x_setting_is(settings, "precond", "classical") ? 2 : 1;
  p7_settings_destroy(settings);
  p7_amgx_config_destroy(&translated);
  return p7x_end(call);
}

AMGX_RC AMGX_config_destroy(AMGX_config_handle config) {
  return p7x_destroy(P7X_BEGIN, config, P7X_CONFIG);
}

static void describe_keys(FILE *file, bool as_json) {
  bool used = false;
  const char *name = NULL, *about = NULL;
  for (int k = 0; (name = p7_amgx_key_name(k, &used, &about)); k++)
    if (as_json)
      fprintf(file, "%s\n  \"%s\": {\"%s\": \"%s\"}", k ? "," : "{", name,
              used ? "default_value" : "note", about);
    else
      fprintf(file, "%s: %s%s\n", name, used ? "the default is " : "", about);
  fputs(as_json ? "\n}\n" : "", file);
}

AMGX_RC AMGX_write_parameters_description(char *path, AMGX_GET_PARAMS_DESC_FLAG form) {
  p7x_call *call = P7X_BEGIN;
  if (form != AMGX_GET_PARAMS_DESC_JSON_TO_FILE && form != AMGX_GET_PARAMS_DESC_TEXT_TO_FILE)
    p7x_fail(call, AMGX_RC_NOT_IMPLEMENTED,
             "the description goes to a file only: a string's size is not known");
  if (!p7x_given(call, path != NULL))
    return p7x_end(call);
  FILE *file = fopen(path, "w");
  if (file)
    describe_keys(file, form == AMGX_GET_PARAMS_DESC_JSON_TO_FILE);
  if (!file || (ferror(file) | fclose(file)))
    p7x_fail(call, AMGX_RC_IO_ERROR, "%s cannot be written: %s", path, strerror(errno));
  return p7x_end(call);
}
