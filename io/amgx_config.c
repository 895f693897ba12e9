#include "io/amgx_config.h"

#include "io/amgx/solver.h"
#include "io/partial.h"
#include "solver/base/comm.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { LARGEST_FILE = 1 << 20 };

typedef struct {
  p7_amgx_table sheet;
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

static void parse(p7_context *ctx, p7_amgx_table *sheet, p7_amgx_place place, p7_span text) {
  text = p7_span_without_byte_order_mark(text);
  const size_t size = (size_t)(text.end - text.begin);
  size_t first = 0;
  while (first < size && isspace((unsigned char)text.begin[first]))
    first++;
  if (memchr(text.begin, '\0', size))
    p7_refuse_at(ctx, place.source, 0, "not text in ASCII or UTF-8 (is it UTF-16?)");
  else if (first < size && text.begin[first] == '{')
    p7_amgx_parse_json(ctx, sheet, place, text);
  else
    p7_amgx_parse_legacy(ctx, sheet, place, text);
}

static void parse_file(p7_context *ctx, workspace *work, const char *path) {
  int size = ctx->rank == 0 ? read_file(ctx, path, work->text) : 0;
  p7_all_reduce(ctx, &size, 1, MPI_INT, MPI_MAX);
  if (!p7_ok(ctx))
    return;
  MPI_Bcast(work->text, size, MPI_CHAR, 0, ctx->comm);
  parse(ctx, &work->sheet, (p7_amgx_place){path, 1}, (p7_span){work->text, work->text + size});
}

static void interpret(p7_context *ctx, p7_amgx_config *config, p7_amgx_table *sheet,
                      const char *source, p7_settings *settings) {
  p7_amgx_check_scopes(ctx, sheet);
  if (!p7_ok(ctx))
    return;
  const p7_amgx_solver root = p7_amgx_root(ctx, sheet, source, config);
  p7_settings translated = p7_settings_default();
  p7_amgx_translate(&root, &translated);
  p7_settings_adopt(settings, translated);
  p7_amgx_list_unused(&root);
}

void p7_amgx_config_read(p7_context *ctx, p7_amgx_config *config, const char *path,
                         const char *overrides, p7_settings *settings) {
  *config = (p7_amgx_config){0};
  workspace *work = calloc(1, sizeof *work);
  p7_amgx_check_memory(ctx, work != NULL);
  if (p7_agree(ctx) && work) {
    if (path)
      parse_file(ctx, work, path);
    if (overrides && (*overrides || !path))
      parse(ctx, &work->sheet, (p7_amgx_place){"-amg", 0},
            (p7_span){overrides, overrides + strlen(overrides)});
    interpret(ctx, config, &work->sheet, path ? path : "-amg", settings);
  }
  free(work);
  if (!p7_agree(ctx))
    p7_amgx_config_destroy(config);
}

void p7_amgx_config_save(p7_context *ctx, const p7_amgx_config *config, const char *path) {
  p7_partial_probe(ctx, path);
  if (ctx->rank == 0 && p7_ok(ctx)) {
    if (json_dump_file(config->effective, p7_partial_name(ctx, path).text, JSON_INDENT(2)) != 0)
      p7_fail(ctx, P7_ERROR, "cannot write %s: %s", path, strerror(errno));
    p7_partial_flush(ctx, path);
    p7_partial_finish(ctx, path);
  }
  p7_agree(ctx);
}

void p7_amgx_config_destroy(p7_amgx_config *config) {
  json_decref(config->effective);
  json_decref(config->notes);
  json_decref(config->unused);
  *config = (p7_amgx_config){0};
}
