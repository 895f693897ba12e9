/* The solver's advice, in the words of a client that has a config and no command line. */
#ifndef P7_ADAPTERS_AMGX_WORDING_H
#define P7_ADAPTERS_AMGX_WORDING_H

#include <stddef.h>

/* Copies `line`. Options of the program become AMGX's keys, or are left out if there is none. */
void p7x_reword(const char *line, char *text, size_t size);

#endif
