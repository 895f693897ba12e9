/* An options file, which reaches the parser of every option, and the library's options by name. */
#include "app/options_file.h"
#include "tests/fuzz/targets/targets.h"

#include <stdlib.h>
#include <string.h>

/* The caller frees the text. NULL if the file is refused. */
static char *load_and_print(p7_context *ctx, const char *path) {
  p7_options options;
  p7_options_init(&options);
  p7_options_file_load(ctx, &options, path);
  char *text = NULL;
  size_t size = 0;
  if (p7_ok(ctx)) {
    FILE *file = open_memstream(&text, &size);
    assert(file);
    p7_options_file_print(file, &options);
    fclose(file);
  }
  p7_options_destroy(&options);
  p7_fuzz_check_outcome(ctx);
  return text;
}

/* Each line is a name, a blank and a value. What is read back must be accepted and stay. */
static void set_by_name(const char *lines) {
  p7_settings *settings = p7_settings_create();
  char *copy = strdup(lines);
  for (char *rest = copy, *value; (value = strsep(&rest, "\n"));) {
    const char *name = strsep(&value, " ");
    p7_status status = p7_settings_set(settings, name, value);
    assert(status == P7_OK || (status == P7_BAD_INPUT && *p7_settings_message(settings)));
    if (status)
      continue;
    p7_text first, second;
    p7_settings_get(settings, name, first);
    status = p7_settings_set(settings, name, first);
    p7_settings_get(settings, name, second);
    assert(status == P7_OK && !strcmp(first, second));
  }
  free(copy);
  p7_settings_destroy(settings);
}

/* What --save-options writes must load again, and then be saved as the same text. */
void p7_fuzz_options(const p7_fuzz_input *input) {
  set_by_name(input->data);
  char *saved = load_and_print(input->ctx, input->path);
  if (saved) {
    p7_fuzz_write(input->path, saved, strlen(saved));
    char *again = load_and_print(input->ctx, input->path);
    assert(again && !strcmp(again, saved));
    free(again);
  }
  free(saved);
}
