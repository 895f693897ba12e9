/* The kinds of value that any table may use. Calls are local. */
#ifndef P7_BASE_OPTION_KINDS_H
#define P7_BASE_OPTION_KINDS_H

#include "solver/poisson7_extended.h"

extern const p7_option_kind p7_option_kinds[P7_OPTION_CUSTOM];

/* Reads the whole text, and only a finite number. */
bool p7_parse_real(const char *text, double *value);
/* Few digits where they read back exactly. */
p7_word p7_real_word(double value);

#endif
