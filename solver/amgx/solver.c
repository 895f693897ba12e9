#include "solver/amgx/solver.h"

#include <stdarg.h>
#include <stdlib.h>

static void record(const p7_amgx_solver *solver, const char *key, json_t *value) {
  p7_amgx_check_memory(solver->ctx, json_object_set_new(solver->effective, key, value) == 0);
}

p7_amgx_solver p7_amgx_root(p7_context *ctx, p7_amgx_table *table, const char *source,
                            p7_amgx_config *config) {
  *config = (p7_amgx_config){.notes = strdup(""), .without_effect = strdup("")};
  p7_amgx_check_memory(ctx, config->notes && config->without_effect);
  const p7_amgx_solver root = {ctx, table, config, {source, 0}, "", "", "default", json_object()};
  record(&root, "config_version", json_integer(2));
  return root;
}

static p7_amgx_entry *entry_of(const p7_amgx_solver *solver, const char *key) {
  return p7_amgx_find(solver->table, solver->scope, p7_amgx_key_find(key));
}

static const char *use(const p7_amgx_solver *solver, const char *key) {
  p7_amgx_entry *entry = entry_of(solver, key);
  if (!entry)
    return p7_amgx_key_find(key)->fallback;
  entry->used = true;
  return entry->value.text;
}

/* A solver without a scope reads `default`; in the effective configuration it gets its own. */
p7_amgx_solver p7_amgx_nested(const p7_amgx_solver *parent, const char *role) {
  const p7_amgx_entry *entry = entry_of(parent, role);
  p7_amgx_solver solver = *parent;
  solver.role = role;
  solver.kind = use(parent, role);
  solver.scope = entry ? entry->opens.text : "default";
  solver.place = entry ? entry->place : parent->place;
  record(parent, role, json_pack("{ss}", "solver", solver.kind));
  solver.effective = json_object_get(parent->effective, role);
  if (strcmp(solver.scope, "default") != 0)
    record(&solver, "scope", json_string(solver.scope));
  return solver;
}

const char *p7_amgx_word(const p7_amgx_solver *solver, const char *key) {
  const char *word = use(solver, key);
  record(solver, key, json_string(word));
  return word;
}

int p7_amgx_choice(const p7_amgx_solver *solver, const char *key, const char *supported) {
  const char *word = p7_amgx_word(solver, key);
  const int index = p7_choice_index(supported, word, strlen(word));
  if (index < 0) {
    char why[P7_MESSAGE_SIZE];
    snprintf(why, sizeof why, "is not supported here: choose from %s", supported);
    p7_amgx_refuse(solver, key, why);
  }
  return P7_MAX(index, 0);
}

double p7_amgx_real(const p7_amgx_solver *solver, const char *key) {
  const double value = strtod(use(solver, key), NULL);
  record(solver, key, json_real(value));
  return value;
}

int p7_amgx_integer(const p7_amgx_solver *solver, const char *key) {
  const double value = strtod(use(solver, key), NULL);
  if (value != trunc(value))
    p7_amgx_note(solver, "%s=%g is cut to %d", key, value, (int)value);
  record(solver, key, json_integer((int)value));
  return (int)value;
}

void p7_amgx_refuse(const p7_amgx_solver *solver, const char *key, const char *why) {
  const p7_amgx_entry *entry = entry_of(solver, key);
  P7_AMGX_REFUSE(solver->ctx, entry ? entry->place : solver->place, "%s:%s=%s%s %s", solver->scope,
                 key, use(solver, key), entry ? "" : " (the default)", why);
}

static void append_line(p7_context *ctx, char **lines, const char *line) {
  char *longer = NULL;
  if (p7_ok(ctx))
    p7_amgx_check_memory(ctx, asprintf(&longer, "%s%s\n", *lines, line) >= 0);
  if (!p7_ok(ctx))
    return;
  free(*lines);
  *lines = longer;
}

void p7_amgx_note(const p7_amgx_solver *solver, const char *format, ...) {
  char note[P7_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(note, sizeof note, format, arguments);
  va_end(arguments);
  append_line(solver->ctx, &solver->config->notes, note);
}

/* The scope of the outermost solver under `object` that reads `key`, or NULL. */
static const char *reading_scope(json_t *object, const char *key) {
  if (json_object_get(object, key)) {
    const char *scope = json_string_value(json_object_get(object, "scope"));
    return scope ? scope : "default";
  }
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
    const char *scope = reading_scope(json_object_iter_value(at), key);
    if (scope)
      return scope;
  }
  return NULL;
}

static void explain_unused(const p7_amgx_solver *root, const p7_amgx_entry *entry, char *why) {
  const char *reader = reading_scope(root->effective, entry->key->name);
  if (entry->skipped)
    snprintf(why, P7_MESSAGE_SIZE, "AMGX reads only numbers and strings");
  else if (entry->key->why_unread)
    snprintf(why, P7_MESSAGE_SIZE, "%s", entry->key->why_unread);
  else if (reader)
    snprintf(why, P7_MESSAGE_SIZE, "it is read from the scope '%s'; scopes share nothing", reader);
  else
    snprintf(why, P7_MESSAGE_SIZE, "no solver in use reads it");
}

void p7_amgx_finish(const p7_amgx_solver *root) {
  for (int k = 0; k < root->table->entries; k++) {
    const p7_amgx_entry *entry = &root->table->entry[k];
    if (entry->used)
      continue;
    char why[P7_MESSAGE_SIZE];
    explain_unused(root, entry, why);
    char line[2 * P7_MESSAGE_SIZE];
    snprintf(line, sizeof line, "%s:%s=%s (%s)", entry->scope.text, entry->key->name,
             entry->value.text, why);
    append_line(root->ctx, &root->config->without_effect, line);
  }
  root->config->effective = json_dumps(root->effective, JSON_INDENT(2));
  p7_amgx_check_memory(root->ctx, root->config->effective != NULL);
  json_decref(root->effective);
}
