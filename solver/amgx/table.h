/* The config table: the assignments of a configuration, checked one by one but not yet interpreted.
 * Calls are local. */
#ifndef P7_AMGX_TABLE_H
#define P7_AMGX_TABLE_H

#include "solver/amgx/keys.h"
#include "solver/base/text.h"

enum { P7_AMGX_NAME_SIZE = 128, P7_AMGX_MOST_ENTRIES = 1024, P7_AMGX_MOST_SCOPES = 64 };

typedef struct {
  const char *source; /* a path, or "-amg" */
  int line;           /* 0 in a string */
} p7_amgx_place;

typedef struct {
  char text[P7_AMGX_NAME_SIZE];
} p7_amgx_name;

typedef struct {
  p7_amgx_place place;
  p7_amgx_name scope, value;
  p7_amgx_name opens; /* the scope of the solver that the value names */
  const p7_amgx_key *key;
  bool skipped; /* JSON's true, false, null or array, which AMGX passes over */
  bool used;
} p7_amgx_entry;

typedef struct {
  p7_amgx_entry entry[P7_AMGX_MOST_ENTRIES];
  p7_amgx_entry opener[P7_AMGX_MOST_SCOPES];
  int entries, scopes;
  bool for_interface; /* a client of the C interface loads it, not the program */
} p7_amgx_table;

/* Fails with P7_BAD_INPUT. */
#define P7_AMGX_REFUSE(ctx, place, ...) p7_refuse_at(ctx, (place).source, (place).line, __VA_ARGS__)

/* A configuration is small and precedes the arena. Fails unless its memory was `given`. */
void p7_amgx_check_memory(p7_context *ctx, bool given);

/* Refuses text that is too long or not printable ASCII. */
p7_amgx_name p7_amgx_name_of(p7_context *ctx, p7_amgx_place place, p7_span text);

/* Checks `entry`, whose key is `name`, and lets it replace an earlier one. */
void p7_amgx_assign(p7_context *ctx, p7_amgx_table *table, const char *name, p7_amgx_entry entry);
/* Once all text is read: refuses a scope that nothing opens. */
void p7_amgx_check_scopes(p7_context *ctx, const p7_amgx_table *table);
/* NULL if there is none. Entries that are skipped do not count. */
p7_amgx_entry *p7_amgx_find(p7_amgx_table *table, const char *scope, const p7_amgx_key *key);

/* Each adds the assignments of a text. `place.line` is that of its start. */
void p7_amgx_parse_json(p7_context *ctx, p7_amgx_table *table, p7_amgx_place place, p7_span text);
void p7_amgx_parse_legacy(p7_context *ctx, p7_amgx_table *table, p7_amgx_place place, p7_span text);

#endif
