/* The keys that AMGX 2.5 registers. */
#ifndef P7_AMGX_KEYS_H
#define P7_AMGX_KEYS_H

#include "solver/base/portable.h"

typedef enum {
  P7_AMGX_INTEGER,
  P7_AMGX_REAL,
  P7_AMGX_WORD,
  P7_AMGX_SOLVER /* a word that may open a scope */
} p7_amgx_type;

typedef struct {
  const char *name;
  p7_amgx_type type;
  const char *fallback;     /* AMGX's default; NULL for a key that poisson7 never reads */
  const char *const *words; /* those allowed, ending in NULL; NULL allows any */
  double least, most;       /* a number's range, if most > least */
  const char *why_unread;
  bool global; /* legal only in the scope `default` */
} p7_amgx_key;

extern const p7_amgx_key p7_amgx_keys[];
extern const int p7_amgx_key_count;

/* NULL if there is none. */
const p7_amgx_key *p7_amgx_key_find(const char *name);

#endif
