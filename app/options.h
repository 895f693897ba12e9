/* Everything that the command line can say. Calls are local unless marked. */
#ifndef P7_APP_OPTIONS_H
#define P7_APP_OPTIONS_H

#include "app/options_table.h"

/* Each part of the table includes the one before it. */
typedef enum {
  P7_SAVED_OPTIONS,    /* what is solved, and how */
  P7_REPORTED_OPTIONS, /* all that have a lasting effect */
  P7_ALL_OPTIONS
} p7_options_part;

/* The program's options and the solver's, in the order of the help. */
int p7_options_count(p7_options_part part);
const p7_option *p7_options_at(int index);
/* "--name", or an alias. NULL if there is none. */
const p7_option *p7_options_lookup(const char *spelling);

/* False if there is no memory. Destroy the options in either case. */
bool p7_options_init(p7_options *options);
void p7_options_destroy(p7_options *options);

/* A refusal is written to `message`, of P7_MESSAGE_SIZE bytes. `listed`: the value comes from the
 * list of all settings in a saved file, and the user need not have named it. */
bool p7_options_set(p7_options *options, const char *spelling, const char *value, bool listed,
                    char *message);
/* `text` is a p7_text. */
void p7_options_get(const p7_options *options, const p7_option *option, char *text);
/* These take the long name without its dashes. */
bool p7_options_has(const p7_options *options, const char *name, const char *value);
bool p7_options_is_given(const p7_options *options, const char *name);
bool p7_options_is_default(const p7_options *options, const char *name);
/* Is it named, and one whose naming matters even with the value that it has anyway? */
bool p7_options_binds(const p7_options *options, const char *name);

/* Rather than auto, or a percentage. */
bool p7_options_has_arena_in_bytes(const p7_options *options);

/* Is there more to do than --triad and --diagnose? */
static inline bool p7_options_has_problem(const p7_options *options) {
  return options->grid.cells[0] || *options->matrix || options->find_max;
}

/* Warns of each of the program's own options that has no effect on this kind of run. */
void p7_options_warn_unused(const p7_context *ctx, const p7_options *options);

#endif
