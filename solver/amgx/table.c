#include "solver/amgx/table.h"

#include "solver/base/option.h"

#include <ctype.h>
#include <stdio.h>

p7_amgx_name p7_amgx_name_of(p7_context *ctx, p7_amgx_place place, p7_span text) {
  p7_amgx_name name = {{0}};
  bool sound = text.end - text.begin < P7_AMGX_NAME_SIZE;
  for (const char *at = text.begin; sound && at < text.end; at++)
    sound = isprint((unsigned char)*at);
  if (sound)
    memcpy(name.text, text.begin, (size_t)(text.end - text.begin));
  else
    P7_AMGX_REFUSE(ctx, place, "'%s' is not plain ASCII of at most %d characters",
                   p7_quote(text).text, P7_AMGX_NAME_SIZE - 1);
  return name;
}

static void refuse_name(p7_context *ctx, p7_amgx_place place, const char *fault,
                        const p7_nearest *nearest, const char *otherwise) {
  if (nearest->best)
    P7_AMGX_REFUSE(ctx, place, "%s '%s'; the nearest valid name is '%s'", fault, nearest->wanted,
                   nearest->best);
  else
    P7_AMGX_REFUSE(ctx, place, "%s '%s'; the valid names are %s", fault, nearest->wanted,
                   otherwise);
}

static void append_name(char *list, const char *name) {
  const size_t used = strlen(list);
  snprintf(list + used, P7_MESSAGE_SIZE - used, "%s%s", used ? ", " : "", name);
}

static void check_word(p7_context *ctx, const p7_amgx_entry *entry) {
  p7_nearest nearest = {.wanted = entry->value.text};
  char list[P7_MESSAGE_SIZE] = "";
  for (const char *const *word = entry->key->words; *word; word++)
    if (strcmp(*word, entry->value.text) == 0)
      return;
  for (const char *const *word = entry->key->words; *word; word++) {
    p7_nearest_offer(&nearest, *word);
    append_name(list, *word);
  }
  char fault[P7_AMGX_NAME_SIZE];
  snprintf(fault, sizeof fault, "unknown %s", entry->key->name);
  refuse_name(ctx, entry->place, fault, &nearest, list);
}

static void check_number(p7_context *ctx, const p7_amgx_entry *entry) {
  const p7_amgx_key *key = entry->key;
  double number = 0;
  if (!p7_parse_real(entry->value.text, &number))
    P7_AMGX_REFUSE(ctx, entry->place, "%s needs a number, not '%s'", key->name, entry->value.text);
  else if (key->most > key->least && (number < key->least || number > key->most))
    P7_AMGX_REFUSE(ctx, entry->place, "%s=%s is outside %.10g to %.10g", key->name,
                   entry->value.text, key->least, key->most);
}

static bool same_slot(const p7_amgx_entry *entry, const char *scope, const p7_amgx_key *key) {
  return entry->key == key && strcmp(entry->scope.text, scope) == 0;
}

static const p7_amgx_entry *opener_of(const p7_amgx_table *table, const char *scope) {
  for (int k = 0; k < table->scopes; k++)
    if (strcmp(table->opener[k].opens.text, scope) == 0)
      return &table->opener[k];
  return NULL;
}

/* The same key may open its scope again, so that an override can change the solver in it. */
static void open_scope(p7_context *ctx, p7_amgx_table *table, const p7_amgx_entry *entry) {
  const p7_amgx_entry *earlier = opener_of(table, entry->opens.text);
  if (entry->key->type != P7_AMGX_SOLVER)
    P7_AMGX_REFUSE(ctx, entry->place,
                   "%s cannot open a scope: only solver, preconditioner, smoother and "
                   "coarse_solver do",
                   entry->key->name);
  else if (earlier && !same_slot(earlier, entry->scope.text, entry->key))
    P7_AMGX_REFUSE(ctx, entry->place, "the scope '%s' is already that of %s:%s", entry->opens.text,
                   earlier->scope.text, earlier->key->name);
  else if (!earlier && table->scopes == P7_AMGX_MOST_SCOPES)
    P7_AMGX_REFUSE(ctx, entry->place, "more than %d scopes", P7_AMGX_MOST_SCOPES);
  else if (!earlier)
    table->opener[table->scopes++] = *entry;
}

static void check_entry(p7_context *ctx, p7_amgx_table *table, const p7_amgx_entry *entry) {
  const p7_amgx_key *key = entry->key;
  if (key->global && strcmp(entry->scope.text, "default") != 0)
    P7_AMGX_REFUSE(ctx, entry->place, "%s is legal only in the scope 'default'", key->name);
  if (strcmp(entry->opens.text, "default") != 0)
    open_scope(ctx, table, entry);
  if (entry->skipped)
    return;
  if (key->type == P7_AMGX_INTEGER || key->type == P7_AMGX_REAL)
    check_number(ctx, entry);
  else if (key->words)
    check_word(ctx, entry);
}

p7_amgx_entry *p7_amgx_find(p7_amgx_table *table, const char *scope, const p7_amgx_key *key) {
  for (int k = 0; k < table->entries; k++)
    if (same_slot(&table->entry[k], scope, key) && !table->entry[k].skipped)
      return &table->entry[k];
  return NULL;
}

void p7_amgx_assign(p7_context *ctx, p7_amgx_table *table, const char *name, p7_amgx_entry entry) {
  entry.key = p7_amgx_key_find(name);
  if (!entry.key) {
    p7_nearest nearest = {.wanted = name};
    for (int k = 0; k < p7_amgx_key_count; k++)
      p7_nearest_offer(&nearest, p7_amgx_keys[k].name);
    refuse_name(ctx, entry.place, "unknown key", &nearest, "those of AMGX 2.5");
    return;
  }
  check_entry(ctx, table, &entry);
  p7_amgx_entry *earlier = entry.skipped ? NULL : p7_amgx_find(table, entry.scope.text, entry.key);
  if (earlier)
    *earlier = entry;
  else if (table->entries < P7_AMGX_MOST_ENTRIES)
    table->entry[table->entries++] = entry;
  else
    P7_AMGX_REFUSE(ctx, entry.place, "more than %d keys", P7_AMGX_MOST_ENTRIES);
}

void p7_amgx_check_scopes(p7_context *ctx, const p7_amgx_table *table) {
  for (int k = 0; p7_ok(ctx) && k < table->entries; k++) {
    const p7_amgx_entry *entry = &table->entry[k];
    if (strcmp(entry->scope.text, "default") == 0 || opener_of(table, entry->scope.text))
      continue;
    p7_nearest nearest = {.wanted = entry->scope.text};
    char list[P7_MESSAGE_SIZE] = "default";
    p7_nearest_offer(&nearest, "default");
    for (int s = 0; s < table->scopes; s++) {
      p7_nearest_offer(&nearest, table->opener[s].opens.text);
      append_name(list, table->opener[s].opens.text);
    }
    refuse_name(ctx, entry->place, "undefined scope", &nearest, list);
  }
}

void p7_amgx_check_memory(p7_context *ctx, bool given) {
  if (!given)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory while reading the configuration");
}
