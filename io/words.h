/* Lines, words and numbers in text that need not end in a NUL. */
#ifndef P7_IO_WORDS_H
#define P7_IO_WORDS_H

#include "solver/base/text.h"

/* The word is empty at the end of the line. */
static inline p7_span p7_span_take_word(p7_span *line) {
  const char *at = line->begin;
  while (at < line->end && p7_is_blank(*at))
    at++;
  const char *begin = at;
  while (at < line->end && !p7_is_blank(*at))
    at++;
  line->begin = at;
  return (p7_span){begin, at};
}

/* Ignores case. */
bool p7_span_is(p7_span text, const char *word);

/* These accept the whole word or nothing. A real may have Fortran's exponents, as in 1D+03 and
 * 0.25-100, and need not be finite. An index is at least 0, and may be written as a real, as MATLAB
 * and NumPy do. */
bool p7_span_to_real(p7_span word, double *value);
bool p7_span_to_index(p7_span word, int64_t *value);

#endif
