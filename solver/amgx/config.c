/* Loads an AMGX configuration into the settings. */
#include "solver/amgx/solver.h"
#include "solver/base/comm.h"
#include "solver/base/settings_by_name.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { LARGEST_FILE = 1 << 20 };

typedef struct {
  p7_amgx_table table;
  char text[LARGEST_FILE + 1];
} workspace;

static int read_file(p7_context *ctx, const char *path, char *text) {
  FILE *file = fopen(path, "rb");
  const int size = file ? (int)fread(text, 1, LARGEST_FILE + 1, file) : 0;
  if (!file || ferror(file))
    p7_refuse_at(ctx, path, 0, "cannot be read: %s", strerror(errno));
  if (size > LARGEST_FILE)
    p7_refuse_at(ctx, path, 0, "a configuration is limited to 1 MiB");
  if (file)
    fclose(file);
  return size;
}

static void parse(p7_context *ctx, p7_amgx_table *table, p7_amgx_place place, p7_span text) {
  text = p7_span_without_byte_order_mark(text);
  const size_t size = (size_t)(text.end - text.begin);
  size_t first = 0;
  while (first < size && isspace((unsigned char)text.begin[first]))
    first++;
  if (memchr(text.begin, '\0', size))
    p7_refuse_at(ctx, place.source, 0, "not text in ASCII or UTF-8 (is it UTF-16?)");
  else if (first < size && text.begin[first] == '{')
    p7_amgx_parse_json(ctx, table, place, text);
  else
    p7_amgx_parse_legacy(ctx, table, place, text);
}

static void parse_file(p7_context *ctx, workspace *work, const char *path) {
  int size = ctx->rank == 0 ? read_file(ctx, path, work->text) : 0;
  p7_all_reduce(ctx, &size, 1, MPI_INT, MPI_MAX);
  if (!p7_ok(ctx))
    return;
  MPI_Bcast(work->text, size, MPI_CHAR, 0, ctx->comm);
  parse(ctx, &work->table, (p7_amgx_place){path, 1}, (p7_span){work->text, work->text + size});
}

static void interpret(p7_context *ctx, p7_amgx_config *config, p7_amgx_table *table,
                      const char *source, p7_settings *settings) {
  p7_amgx_check_scopes(ctx, table);
  if (!p7_ok(ctx))
    return;
  const p7_amgx_solver root = p7_amgx_root(ctx, table, source, config);
  p7_amgx_translate(&root, settings);
  p7_amgx_finish(&root);
}

static p7_status hand_over(const p7_context *ctx, p7_settings *settings, p7_amgx_config *loaded,
                           p7_amgx_config *config) {
  if (settings)
    snprintf(settings->message, sizeof settings->message, "%s", ctx->failure.message);
  if (config && p7_ok(ctx))
    *config = *loaded;
  else
    p7_amgx_config_destroy(loaded);
  return ctx->failure.status;
}

p7_status p7_settings_load_amgx(p7_settings *settings, MPI_Comm comm, const char *path,
                                const char *text, p7_amgx_config *config) {
  if (config)
    *config = (p7_amgx_config){0};
  if (!p7_comm_is_usable(comm))
    return P7_BAD_INPUT;
  p7_context ctx;
  p7_context_init(&ctx, comm);
  p7_amgx_config loaded = {0};
  p7_settings translated = p7_settings_default();
  workspace *work = calloc(1, sizeof *work);
  p7_amgx_check_memory(&ctx, work && settings);
  if (p7_agree(&ctx) && work) {
    if (path)
      parse_file(&ctx, work, path);
    text = text ? text : "";
    if (*text || !path)
      parse(&ctx, &work->table, (p7_amgx_place){"-amg", 0}, (p7_span){text, text + strlen(text)});
    interpret(&ctx, &loaded, &work->table, path ? path : "-amg", &translated);
  }
  free(work);
  if (p7_agree(&ctx))
    p7_settings_adopt(settings, translated);
  return hand_over(&ctx, settings, &loaded, config);
}

/* Whether the key has a value other than `plain` in any scope. */
static bool is_set(p7_amgx_table *table, const char *key, const char *plain) {
  bool set = false;
  for (p7_amgx_entry *entry = table->entry; entry < table->entry + table->entries; entry++)
    if (!entry->skipped && strcmp(entry->key->name, key) == 0) {
      entry->used = true;
      set |= strcmp(entry->value.text, plain) != 0;
    }
  return set;
}

static p7_amgx_interface_keys read_interface_keys(p7_amgx_table *table) {
  table->for_interface = true;
  return (p7_amgx_interface_keys){.exception_handling = is_set(table, "exception_handling", "0"),
                                  .store_res_history = is_set(table, "store_res_history", "0"),
                                  .use_scalar_norm = is_set(table, "use_scalar_norm", "0"),
                                  .column_major = is_set(table, "block_format", "ROW_MAJOR"),
                                  .reuse_structure = is_set(table, "structure_reuse_levels", "0"),
                                  .rhs_from_matrix = is_set(table, "rhs_from_a", "0")};
}

p7_status p7_settings_load_amgx_texts(p7_settings *settings, int count, const p7_amgx_text *texts,
                                      p7_amgx_interface_keys *keys, p7_amgx_config *config) {
  p7_context ctx;
  p7_context_init(&ctx, MPI_COMM_NULL);
  p7_amgx_config loaded = {0};
  p7_settings translated = p7_settings_default();
  p7_amgx_table *table = calloc(1, sizeof *table);
  p7_amgx_check_memory(&ctx, table && settings);
  for (int k = 0; table && p7_ok(&ctx) && k < count; k++) {
    const p7_span text = {texts[k].text, texts[k].text + strlen(texts[k].text)};
    if (text.begin[strspn(text.begin, " \t\r\n")])
      parse(&ctx, table, (p7_amgx_place){texts[k].name, strchr(text.begin, '\n') != NULL}, text);
  }
  if (table && p7_ok(&ctx)) {
    *keys = read_interface_keys(table);
    if (config)
      interpret(&ctx, &loaded, table, count ? texts[0].name : "", &translated);
  }
  free(table);
  if (config && p7_ok(&ctx))
    p7_settings_adopt(settings, translated);
  return hand_over(&ctx, settings, &loaded, config);
}

void p7_amgx_config_destroy(p7_amgx_config *config) {
  free(config->effective);
  free(config->notes);
  free(config->without_effect);
  *config = (p7_amgx_config){0};
}
