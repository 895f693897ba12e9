#include "solver/backend/prefetch.h"
#include "solver/backend/row_kernel.h"
#include "solver/linalg/compensated.h"

/* Files have at least the 6 digits of printf's default, and 16 say all that a double holds. */
enum { P7_FEWEST_DIGITS = 6, P7_FULL_DIGITS = 16 };
/* Relative to its row's magnitude, a sum that 6 digits cannot explain. */
#define P7_LARGEST_ZERO_SUM 1e-5
/* What cancellation during assembly may leave of a zero sum, in either direction. */
#define P7_ASSEMBLY_NOISE 1e-11

/* Maxima. A least magnitude is found as the greatest reciprocal. */
enum {
  P7_COUPLING_LARGEST,
  P7_COUPLING_INVERSE,
  P7_COUPLING_INVERSE_SUM,
  P7_COUPLING_INVERSE_ROW,
  P7_COUPLING_ZERO_SUM,
  P7_COUPLING_DOUBTFUL_SUM,
  P7_COUPLING_FACTS
};

typedef struct {
  p7_sparse m;
  double *maxima;
} p7_coupling_survey_args;
typedef p7_coupling_survey_args p7_digit_survey_args;

P7_INLINE void p7_raise_inverse(double *max, double magnitude) {
  if (magnitude > 0 && magnitude * *max < 1)
    p7_raise(max, 1 / magnitude);
}

/* Magnitudes order like their bits, which a CPU compares without branches. Less 1, a zero is the
 * highest of them. */
P7_INLINE void p7_couplings_bound(const p7_sparse *m, const p7_row *row, p7_team_thread team,
                                  double *max) {
  uint64_t largest = 0, below_least = UINT64_MAX;
  P7_FOR_POSITIONS(k, row, team) {
    const p7_entry entry = p7_row_entry(m, row, k);
    const uint64_t off_diagonal = -(uint64_t)(entry.column != row->index) >> 1;
    const uint64_t size = (uint64_t)p7_double_bits(entry.value) & off_diagonal;
    largest = P7_MAX(largest, size);
    below_least = P7_MIN(below_least, size - 1);
  }
  p7_raise(&max[P7_COUPLING_LARGEST], p7_bits_double((int64_t)largest));
  p7_raise_inverse(&max[P7_COUPLING_INVERSE], p7_bits_double((int64_t)(below_least + 1)));
}

P7_ROW_MAX_KERNEL(p7_coupling_survey, P7_COUPLING_FACTS) {
  p7_prefetch_slices(&a->m, i);
  P7_WITH_ROW(&a->m, i, row, p7_couplings_bound(&a->m, &row, team, max));
  const p7_row_sums sums = p7_row_measure(&a->m, i);
  const bool small = fabs(sums.sum) <= P7_LARGEST_ZERO_SUM * sums.magnitude;
  p7_raise(&max[P7_COUPLING_ZERO_SUM], small);
  if (p7_is_uncoupled(sums))
    return;
  p7_raise_inverse(&max[P7_COUPLING_INVERSE_ROW], sums.magnitude);
  if (p7_sum_is_rounding(sums.sum, sums.magnitude))
    return;
  p7_raise(&max[P7_COUPLING_DOUBTFUL_SUM], small);
  p7_raise_inverse(&max[P7_COUPLING_INVERSE_SUM], fabs(sums.sum));
}

/* Of a value that is not zero. */
P7_INLINE int p7_decimal_exponent(double value) {
  return (int)floor(log10(fabs(value)));
}

/* Could the value have been read from text with that many significant digits? */
P7_INLINE bool p7_fits_digits(double value, int exponent, int digits) {
  const double shifted = value * pow(10.0, (double)(digits - 1 - exponent));
  return fabs(shifted - rint(shifted)) <= 2 * DBL_EPSILON * fabs(shifted);
}

P7_INLINE bool p7_fits_bits(double value, int bits) {
  return (p7_double_bits(value) & ((INT64_C(1) << (DBL_MANT_DIG - bits)) - 1)) == 0;
}

/* Maxima over all values: significant digits, digits after the point, and 1 if one is no float. */
enum { P7_DIGITS_SIGNIFICANT, P7_DIGITS_DECIMALS, P7_DIGITS_NOT_SINGLE, P7_DIGIT_FACTS };

P7_ROW_MAX_KERNEL(p7_digit_survey, P7_DIGIT_FACTS) {
  if (max[P7_DIGITS_SIGNIFICANT] == P7_FULL_DIGITS && max[P7_DIGITS_NOT_SINGLE] > 0)
    return;
  const p7_row row = p7_row_open(&a->m, i);
  P7_FOR_POSITIONS(k, &row, team) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column < 0 || entry.value == 0)
      continue;
    p7_raise(&max[P7_DIGITS_NOT_SINGLE], !p7_fits_bits(entry.value, FLT_MANT_DIG));
    if (max[P7_DIGITS_SIGNIFICANT] == P7_FULL_DIGITS)
      continue;
    const int exponent = p7_decimal_exponent(entry.value);
    int digits = (int)fmin(max[P7_DIGITS_SIGNIFICANT], max[P7_DIGITS_DECIMALS] + 1 + exponent);
    for (digits = P7_MAX(digits, 1); digits < P7_FULL_DIGITS; digits++)
      if (p7_fits_digits(entry.value, exponent, digits))
        break;
    p7_raise(&max[P7_DIGITS_SIGNIFICANT], digits);
    p7_raise(&max[P7_DIGITS_DECIMALS], digits - 1 - exponent);
  }
}

typedef struct {
  p7_sparse m;
  int digits;   /* significant ones of the values */
  double step;  /* their last decimal place, or 0 */
  bool single;  /* they are all floats */
  double sign;  /* of the sums that count against the part */
  double *vote; /* by row */
} p7_row_vote_args;

/* Half a unit of the value's last place. With `strictly`, a value that ends well before that place,
 * such as -1 among values of 12 digits, is taken to be exact. */
P7_INLINE double p7_uncertainty(const p7_row_vote_args *a, double value, bool strictly) {
  const int exponent = p7_decimal_exponent(value);
  double unit = 0;
  if (a->digits < P7_FULL_DIGITS && !(strictly && p7_fits_digits(value, exponent, a->digits / 2)))
    unit = fmax(pow(10.0, (double)(exponent + 1 - a->digits)), a->step);
  if (a->single && !(strictly && p7_fits_bits(value, FLT_MANT_DIG / 2)))
    unit = fmax(unit, ldexp((double)FLT_EPSILON, ilogb(value)));
  return unit / 2;
}

/* A part is closed if its rows' votes add up to 0 or more for either sign. A sum that no rounding
 * explains is a veto. A sum that the digits explain strictly never counts against the part. One in
 * between does, unless sums of the other sign outweigh it: noise has both signs, a shift has one.
 */
P7_INLINE double p7_doubtful_vote(const p7_row_vote_args *a, int32_t i, p7_team_thread team,
                                  p7_row_sums sums) {
  double strict = 0, generous = 0;
  const p7_row row = p7_row_open(&a->m, i);
  P7_FOR_POSITIONS(k, &row, team) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column >= 0 && entry.value != 0) {
      strict += p7_uncertainty(a, entry.value, true);
      generous += 4 * p7_uncertainty(a, entry.value, false); /* as arithmetic in floats leaves */
    }
  }
  strict = p7_team_sum(team, strict) + DBL_EPSILON * sums.magnitude;
  generous = p7_team_sum(team, generous) + P7_ASSEMBLY_NOISE * sums.magnitude;
  const double size = fabs(sums.sum);
  return size <= generous
             ? ((size <= strict ? size : size / 2) - a->sign * sums.sum) / sums.magnitude
             : -(double)INFINITY;
}

P7_ROW_KERNEL(p7_row_vote) {
  const p7_row_sums sums = p7_row_measure(&a->m, i);
  const bool is_rounding = p7_sum_is_rounding(sums.sum, sums.magnitude);
  double vote = is_rounding ? 0 : -(double)INFINITY;
  if (!is_rounding && fabs(sums.sum) <= P7_LARGEST_ZERO_SUM * sums.magnitude)
    vote = p7_doubtful_vote(a, i, team, sums);
  if (team.thread == 0)
    a->vote[i] = vote;
}

typedef p7_row_vote_args p7_total_vote_args;

P7_KERNEL(p7_total_vote) {
  const p7_row_sums sums = p7_row_measure(&a->m, (int32_t)i);
  a->vote[i] = P7_LARGEST_ZERO_SUM * sums.magnitude - a->sign * sums.sum;
}

typedef struct {
  double *above;
  const double *below;
} p7_count_votes_args;

P7_KERNEL(p7_count_votes) {
  a->above[i] = a->above[i] >= 0 && a->below[i] >= 0;
}

typedef struct {
  p7_sparse m;
  double threshold;
  double *grounded;
} p7_mark_grounded_args;

P7_KERNEL(p7_mark_grounded) {
  const p7_row_sums sums = p7_row_measure(&a->m, (int32_t)i);
  const double threshold = p7_is_uncoupled(sums) ? 0 : a->threshold;
  a->grounded[i] = fabs(sums.sum) > fmax(threshold, P7_LARGEST_ZERO_SUM * sums.magnitude);
}
