/* The kinds of option value that only the program has. */
#ifndef P7_APP_VALUES_H
#define P7_APP_VALUES_H

#include "mesh/coefficient.h"
#include "solver/poisson7_extended.h"

typedef char p7_text[P7_OPTION_TEXT_SIZE];

static inline const char *p7_text_or_null(const char *text) {
  return *text ? text : NULL;
}

typedef struct {
  int64_t cells[3]; /* zeros if there is no grid */
  int parts[3];     /* zeros unless AMGX's form was used */
} p7_grid_request;

typedef struct {
  p7_coefficient_kind kind;
  double parameter;
  p7_text path; /* of a field */
} p7_coefficient_request;

/* At most one is not 0. */
typedef struct {
  int64_t iterations;
  double seconds;
} p7_interval;

extern const p7_option_kind p7_option_grid;        /* p7_grid_request */
extern const p7_option_kind p7_option_weights;     /* double[3] */
extern const p7_option_kind p7_option_boundaries;  /* p7_boundary[3] */
extern const p7_option_kind p7_option_coefficient; /* p7_coefficient_request */
extern const p7_option_kind p7_option_duration;    /* double seconds; 0 if unset */
extern const p7_option_kind p7_option_interval;    /* p7_interval */
extern const p7_option_kind p7_option_ignored;     /* bool: true if it was given, with any value */

#define P7_BOUNDARY_WORDS "dirichlet|neumann|periodic|wall"

/* Writes a word for each axis or, if any two faces differ, for each face, into a p7_text. */
void p7_boundaries_list(const p7_boundary boundary[3], char *text);

#endif
