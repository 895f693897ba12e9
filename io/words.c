#include "io/words.h"

#include <float.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NUMBER = 511 };
#define LARGEST_INDEX (1ULL << 53)

bool p7_span_is(p7_span text, const char *word) {
  const size_t length = strlen(word);
  return (size_t)(text.end - text.begin) == length && strncasecmp(text.begin, word, length) == 0;
}

static bool take_character(p7_span *word, char c) {
  const bool found = !p7_span_empty(*word) && *word->begin == c;
  word->begin += found;
  return found;
}

static bool take_minus(p7_span *word) {
  return !take_character(word, '+') && take_character(word, '-');
}

/* Appends digits to `sum` while it can hold them, and returns how many. */
static int take_digits(p7_span *word, uint64_t *sum) {
  const char *begin = word->begin;
  const char *at = begin;
  uint64_t value = *sum;
  for (; at < word->end && *at >= '0' && *at <= '9' && value < UINT64_MAX / 10; at++)
    value = 10 * value + (uint64_t)(*at - '0');
  *sum = value;
  word->begin = at;
  return (int)(at - begin);
}

/* digits * 10^power, correctly rounded. With a 64-bit significand both factors are exact and their
 * product is rounded once; rounding it again can go wrong only if it lies midway between doubles.
 */
static bool scale_exactly(uint64_t digits, int power, double *value) {
  static const long double tens[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                     1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                     1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                     1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
  if (power == 0) {
    *value = (double)digits;
    return true;
  }
  if (LDBL_MANT_DIG != 64 || abs(power) >= P7_COUNT_OF(tens))
    return false;
  const long double wide = power < 0 ? digits / tens[-power] : digits * tens[power];
  *value = (double)wide;
  const long double beyond = wide + (wide - *value);
  return beyond == wide || (double)beyond != beyond;
}

/* The common spellings, for which strtod would take half of the time of reading a file. */
static bool decimal_to_real(p7_span word, double *value) {
  const bool negative = take_minus(&word);
  uint64_t digits = 0;
  const int whole = take_digits(&word, &digits);
  const int fraction = take_character(&word, '.') ? take_digits(&word, &digits) : 0;
  int power = -fraction;
  if (take_character(&word, 'e') || take_character(&word, 'E')) {
    const int sign = take_minus(&word) ? -1 : 1;
    uint64_t exponent = 0;
    if (take_digits(&word, &exponent) == 0 || exponent > LONGEST_NUMBER)
      return false;
    power += sign * (int)exponent;
  }
  if (whole + fraction == 0 || !p7_span_empty(word) || !scale_exactly(digits, power, value))
    return false;
  *value = negative ? -*value : *value;
  return true;
}

/* Fortran's E format drops the letter from an exponent of three digits: 0.25-100. */
static bool is_bare_exponent(const char *number, const char *rest) {
  return (*rest == '+' || *rest == '-') && strlen(rest) == 4 &&
         memchr(number, '.', (size_t)(rest - number));
}

bool p7_span_to_real(p7_span word, double *value) {
  if (decimal_to_real(word, value))
    return true;
  size_t length = (size_t)(word.end - word.begin);
  if (length == 0 || length > LONGEST_NUMBER)
    return false;
  char copy[LONGEST_NUMBER + 2];
  memcpy(copy, word.begin, length);
  copy[length] = '\0';
  char *end = NULL;
  *value = strtod(copy, &end);
  const bool bare = is_bare_exponent(copy, end);
  if (bare) {
    memmove(end + 1, end, strlen(end) + 1);
    length++;
  }
  if (bare || *end == 'D' || *end == 'd') {
    *end = 'e';
    *value = strtod(copy, &end);
  }
  return end == copy + length;
}

bool p7_span_to_index(p7_span word, int64_t *value) {
  p7_span rest = word;
  uint64_t digits = 0;
  if (take_digits(&rest, &digits) > 0 && p7_span_empty(rest) && digits < LARGEST_INDEX) {
    *value = (int64_t)digits;
    return true;
  }
  double real = 0;
  if (!p7_span_to_real(word, &real) || !(real >= 0 && real < LARGEST_INDEX) || real != floor(real))
    return false;
  *value = (int64_t)real;
  return true;
}
