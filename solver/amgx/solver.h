/* One solver of a configuration, and its keys as AMGX resolves them: from its own scope, else from
 * the built-in default. Each reading marks the key as used and enters it in the effective
 * configuration. Calls are local. */
#ifndef P7_AMGX_SOLVER_H
#define P7_AMGX_SOLVER_H

#include "solver/amgx/table.h"
#include "solver/base/settings.h"

#include <jansson.h>

typedef struct {
  p7_context *ctx;
  p7_amgx_table *table;
  p7_amgx_config *config;
  p7_amgx_place place; /* where it is named */
  const char *role;    /* the key that names it */
  const char *kind, *scope;
  json_t *effective; /* part of the root's */
} p7_amgx_solver;

/* The scope `default`, whose key `solver` names the outer solver. Starts `config`. */
p7_amgx_solver p7_amgx_root(p7_context *ctx, p7_amgx_table *table, const char *source,
                            p7_amgx_config *config);
p7_amgx_solver p7_amgx_nested(const p7_amgx_solver *parent, const char *role);

static inline bool p7_amgx_is(const p7_amgx_solver *solver, const char *kind) {
  return strcmp(solver->kind, kind) == 0;
}

const char *p7_amgx_word(const p7_amgx_solver *solver, const char *key);
/* The word's position in "A|B|C". Any other word is refused as unsupported, and gives 0. */
int p7_amgx_choice(const p7_amgx_solver *solver, const char *key, const char *supported);
double p7_amgx_real(const p7_amgx_solver *solver, const char *key);
int p7_amgx_integer(const p7_amgx_solver *solver, const char *key);

/* Refuses the value of `key`, naming its place. */
void p7_amgx_refuse(const p7_amgx_solver *solver, const char *key, const char *why);
void p7_amgx_note(const p7_amgx_solver *solver, const char *format, ...) P7_PRINTF(2);
/* Once all is read: completes the config's texts, and frees what the root holds. */
void p7_amgx_finish(const p7_amgx_solver *root);

/* Reads the whole tree under the root into `settings`. */
void p7_amgx_translate(const p7_amgx_solver *root, p7_settings *settings);
/* Parts of that. The second is false if the solver is no smoother; it leaves the sweeps alone. */
void p7_amgx_translate_multigrid(const p7_amgx_solver *amg, p7_settings *settings);
bool p7_amgx_translate_smoother(const p7_amgx_solver *solver, p7_smoother_settings *smoother);

#endif
