/* AMGX's JSON syntax: an object as a value is a nested solver with a scope of its own. */
#include "solver/amgx/table.h"
#include "solver/base/option.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>

enum { DEEPEST = 16 };

typedef struct {
  p7_context *ctx;
  p7_amgx_table *table;
  p7_amgx_place place;
  p7_span unvisited; /* the text after the last key */
} parser;

static p7_amgx_name name_of(parser *p, const char *text) {
  return p7_amgx_name_of(p->ctx, p->place, (p7_span){text, text + strlen(text)});
}

/* Jansson keeps the order of the keys but not their lines, so the text is followed alongside. */
static void advance_to(parser *p, const char *key) {
  char quoted[P7_AMGX_NAME_SIZE + 2];
  snprintf(quoted, sizeof quoted, "\"%s\"", key);
  p7_span *text = &p->unvisited;
  const char *found =
      memmem(text->begin, (size_t)(text->end - text->begin), quoted, strlen(quoted));
  if (!found)
    return;
  for (; text->begin <= found; text->begin++)
    p->place.line += p->place.line > 0 && *text->begin == '\n';
}

static p7_amgx_name scalar_text(parser *p, const json_t *value) {
  if (json_is_string(value))
    return name_of(p, json_string_value(value));
  if (json_is_number(value))
    return name_of(p, p7_real_word(json_number_value(value)).text);
  if (json_is_boolean(value))
    return name_of(p, json_is_true(value) ? "true" : "false");
  return name_of(p, json_is_array(value) ? "[...]" : "null");
}

static void name_nested_solver(parser *p, const char *key, const json_t *object,
                               p7_amgx_entry *entry) {
  const char *kind = json_string_value(json_object_get(object, "solver"));
  const json_t *scope = json_object_get(object, "scope");
  if (!kind || (scope && !json_is_string(scope))) {
    P7_AMGX_REFUSE(p->ctx, p->place, "the object '%s' needs a string as its member \"%s\"", key,
                   kind ? "scope" : "solver");
    return;
  }
  char derived[3 * P7_AMGX_NAME_SIZE];
  snprintf(derived, sizeof derived, "%s_sub_%s", entry->scope.text, key);
  entry->value = name_of(p, kind);
  entry->opens = name_of(p, scope ? json_string_value(scope) : derived);
}

static void parse_object(parser *p, json_t *object, p7_amgx_name scope, int depth) {
  if (depth > DEEPEST)
    P7_AMGX_REFUSE(p->ctx, p->place, "solvers are nested more than %d deep", DEEPEST);
  for (void *at = json_object_iter(object); at && p7_ok(p->ctx);
       at = json_object_iter_next(object, at)) {
    const char *text = json_object_iter_key(at);
    json_t *value = json_object_iter_value(at);
    advance_to(p, text);
    const p7_amgx_name key = name_of(p, text);
    if (strcmp(text, "config_version") == 0 || strcmp(text, "scope") == 0 ||
        (depth > 0 && strcmp(text, "solver") == 0))
      continue;
    p7_amgx_entry entry = {.place = p->place, .scope = scope, .opens = {"default"}};
    if (json_is_object(value)) {
      name_nested_solver(p, key.text, value, &entry);
    } else {
      entry.value = scalar_text(p, value);
      entry.skipped = !json_is_string(value) && !json_is_number(value);
    }
    p7_amgx_assign(p->ctx, p->table, key.text, entry);
    if (json_is_object(value))
      parse_object(p, value, entry.opens, depth + 1);
  }
}

/* `end` is the offset just after the token that was refused. */
static bool follows_comma(p7_span text, int end) {
  if (end < 2 || end > text.end - text.begin || !strchr("}]", text.begin[end - 1]))
    return false;
  int at = end - 2;
  while (at > 0 && isspace((unsigned char)text.begin[at]))
    at--;
  return text.begin[at] == ',';
}

void p7_amgx_parse_json(p7_context *ctx, p7_amgx_table *table, p7_amgx_place place, p7_span text) {
  json_error_t error;
  errno = 0; /* Jansson reports most refused allocations as errors of syntax */
  json_t *root =
      json_loadb(text.begin, (size_t)(text.end - text.begin), JSON_DECODE_INT_AS_REAL, &error);
  if (!root && errno == ENOMEM)
    p7_amgx_check_memory(ctx, false);
  else if (root)
    parse_object(&(parser){ctx, table, place, text}, root, (p7_amgx_name){"default"}, 0);
  else
    p7_refuse_at(ctx, place.source, error.line, "not valid JSON at column %d: %s%s", error.column,
                 p7_quote((p7_span){error.text, error.text + strlen(error.text)}).text,
                 follows_comma(text, error.position) ? "; remove the trailing comma before it"
                                                     : "");
  json_decref(root);
}
