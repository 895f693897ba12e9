/* AMGX's legacy syntax: [scope:]key[(new_scope)]=value, separated by commas, semicolons or lines.
 */
#include "solver/amgx/table.h"

typedef struct {
  p7_context *ctx;
  p7_amgx_table *table;
  p7_amgx_place place;
  int version; /* 0 before the first entry */
} parser;

#define REFUSE(p, ...) P7_AMGX_REFUSE((p)->ctx, (p)->place, __VA_ARGS__)

static bool contains(p7_span text, char c) {
  return memchr(text.begin, c, (size_t)(text.end - text.begin)) != NULL;
}

static p7_amgx_name part(parser *p, p7_span text, p7_span whole) {
  text = p7_span_trim(text);
  if (p7_span_empty(text))
    REFUSE(p, "expected [scope:]key[(new_scope)]=value, found '%s'", p7_quote(whole).text);
  return p7_amgx_name_of(p->ctx, p->place, text);
}

static void rename_from(p7_amgx_name *name, const char *old, p7_amgx_name new) {
  if (strcmp(name->text, old) == 0)
    *name = new;
}

static void upgrade_version_1(p7_amgx_name *key, p7_amgx_name *value) {
  rename_from(key, "smoother_weight", (p7_amgx_name){"relaxation_factor"});
  rename_from(key, "min_block_rows", (p7_amgx_name){"min_coarse_rows"});
  rename_from(value, "JACOBI", (p7_amgx_name){"BLOCK_JACOBI"});
  rename_from(value, "JACOBI_NO_CUSP", (p7_amgx_name){"BLOCK_JACOBI"});
}

static void set_version(parser *p, const char *value) {
  if (p->version != 0)
    REFUSE(p, "config_version must be the first entry");
  else if (strcmp(value, "1") != 0 && strcmp(value, "2") != 0)
    REFUSE(p, "config_version is 1 or 2, not '%s'", value);
  p->version = value[0] - '0';
}

/* `rest` is what follows the opening bracket. */
static p7_amgx_name new_scope(parser *p, p7_span rest, p7_span whole) {
  const bool closed = contains(rest, ')');
  const p7_amgx_name name = part(p, p7_span_take(&rest, ')'), whole);
  if (!closed || !p7_span_empty(p7_span_trim(rest)))
    REFUSE(p, "expected key(new_scope)=value, found '%s'", p7_quote(whole).text);
  if (strcmp(name.text, "default") == 0)
    REFUSE(p, "a new scope cannot be called 'default'");
  return name;
}

static void parse_entry(parser *p, p7_span whole) {
  p7_amgx_entry entry = {.place = p->place, .scope = {"default"}, .opens = {"default"}};
  p7_span value = whole;
  p7_span left = p7_span_take(&value, '=');
  entry.value = part(p, value, whole);
  const bool scoped = contains(left, ':');
  const bool opens = contains(left, '(');
  if (scoped)
    entry.scope = part(p, p7_span_take(&left, ':'), whole);
  p7_amgx_name key = part(p, p7_span_take(&left, '('), whole);
  if (opens)
    entry.opens = new_scope(p, left, whole);
  if (strcmp(key.text, "config_version") == 0) {
    set_version(p, entry.value.text);
    return;
  }
  p->version = P7_MAX(p->version, 1);
  if (p->version == 1 && (scoped || opens))
    REFUSE(p, "'%s' has a scope, so the text must begin with config_version=2",
           p7_quote(whole).text);
  if (p->version == 1)
    upgrade_version_1(&key, &entry.value);
  p7_amgx_assign(p->ctx, p->table, key.text, entry);
}

static void parse_line(parser *p, p7_span line) {
  while (p7_ok(p->ctx) && !p7_span_empty(line))
    for (p7_span group = p7_span_take(&line, ';'); p7_ok(p->ctx) && !p7_span_empty(group);) {
      const p7_span entry = p7_span_trim(p7_span_take(&group, ','));
      if (!p7_span_empty(entry))
        parse_entry(p, entry);
    }
}

void p7_amgx_parse_legacy(p7_context *ctx, p7_amgx_table *table, p7_amgx_place place,
                          p7_span text) {
  parser p = {ctx, table, place, 0};
  for (; p7_ok(ctx) && !p7_span_empty(text); p.place.line += place.line > 0)
    for (p7_span lines = p7_span_take(&text, '\n'); p7_ok(ctx) && !p7_span_empty(lines);) {
      const p7_span line = p7_span_trim(p7_span_take(&lines, '\r'));
      if (!p7_span_empty(line) && *line.begin != '#')
        parse_line(&p, line);
    }
  if (p.version == 0)
    P7_AMGX_REFUSE(ctx, place, "the configuration is empty");
}
