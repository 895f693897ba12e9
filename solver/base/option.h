/* Tables of named options. One entry gives an option's parsing, range, help and effective value.
 * All calls are local. */
#ifndef P7_BASE_OPTION_H
#define P7_BASE_OPTION_H

#include "solver/base/settings.h"

P7_BEGIN_C

enum { P7_OPTION_TEXT_SIZE = 4096 };

typedef struct p7_option p7_option;

/* Turns text into a field and back. */
typedef struct {
  /* False leaves the field as it was. */
  bool (*parse)(const p7_option *option, const char *text, void *field);
  /* Writes what parse reads back, or nothing if unset, into P7_OPTION_TEXT_SIZE bytes. */
  void (*format)(const p7_option *option, const void *field, char *text);
  const char *expects; /* ends the sentence "expected ..."; NULL: the option's argument */
  bool numeric;
} p7_option_kind;

struct p7_option {
  const char *name;
  const char *argument; /* for the help; a choice's words, as "a|b|c"; NULL for a flag */
  const p7_option_kind *kind;
  size_t offset, size; /* of the field */
  const char *help;
  const char *aliases; /* other spellings, as "-a|-b"; may be NULL */
  double least, most;  /* a number's range, if most > least */
  bool open;           /* least itself is refused */
  bool automatic;      /* "auto" is accepted and stored as P7_AUTO */
};

#define P7_FIELD(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

typedef struct {
  const char *title;
  const p7_option *options;
  int count;
} p7_option_group;

extern const p7_option_kind p7_option_flag;    /* bool */
extern const p7_option_kind p7_option_integer; /* int or int64_t */
extern const p7_option_kind p7_option_real;    /* double */
extern const p7_option_kind p7_option_choice;  /* an enumeration, in the order of the words */
extern const p7_option_kind p7_option_size;    /* p7_size */
extern const p7_option_kind p7_option_text;    /* char[] */

/* The options of p7_settings. */
enum { P7_SETTINGS_GROUPS = 6 };
extern const p7_option_group p7_settings_groups[P7_SETTINGS_GROUPS];

const p7_option *p7_option_find(const p7_option_group *groups, int count, const char *name);
/* A refusal is written to `message`, of P7_MESSAGE_SIZE bytes, and calls the option `spelling`. */
bool p7_option_set(const p7_option *option, const char *spelling, void *record, const char *text,
                   char *message);
/* `text` has P7_OPTION_TEXT_SIZE bytes. */
void p7_option_get(const p7_option *option, const void *record, char *text);
bool p7_option_is_same(const p7_option *option, const void *record, const void *other);

/* The best match so far for a misspelt name. Start with {.wanted = name}; `best` stays NULL unless
 * a candidate is close. */
typedef struct {
  const char *wanted, *best;
  int distance;
} p7_nearest;
void p7_nearest_offer(p7_nearest *nearest, const char *candidate);
void p7_nearest_offer_groups(p7_nearest *nearest, const p7_option_group *groups, int count);

/* For kinds of one's own. Each reads the whole text; a real is finite. */
bool p7_parse_integer(const char *text, int64_t *value);
bool p7_parse_real(const char *text, double *value);
/* The position of the `length` characters of `word` in "a|b|c", or -1. */
int p7_choice_index(const char *words, const char *word, size_t length);

typedef struct {
  char text[32];
} p7_word;
p7_word p7_choice_word(const char *words, int index);
/* Few digits where they read back exactly. */
p7_word p7_real_word(double value);

P7_END_C
#endif
