#include "solver/backend/sparse.h"

/* Each is the maximum of a number that is not negative. Rows are counted down from the total. */
enum {
  P7_SURVEY_POSITIVE,
  P7_SURVEY_NEGATIVE,
  P7_SURVEY_INVERSE_POSITIVE,
  P7_SURVEY_INVERSE_NEGATIVE,
  P7_SURVEY_GERSHGORIN,
  P7_SURVEY_ROW_SUM,
  P7_SURVEY_ZERO_ROW,
  P7_SURVEY_EMPTY_ROW,
  P7_SURVEY_NOT_FINITE_ROW,
  P7_SURVEY_FACTS
};

typedef struct {
  p7_sparse m;
  int64_t rows_from_here;
  double *maxima;
} p7_survey_args;

/* The least magnitude is the greatest of these: bit patterns reversed, so that none is rounded. */
P7_INLINE double p7_survey_invert(double magnitude) {
  return p7_bits_double(p7_double_bits((double)INFINITY) - p7_double_bits(magnitude));
}

P7_MAX_KERNEL(p7_survey, P7_SURVEY_FACTS) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  const double magnitude = fabs(row.diagonal);
  if (!(row.magnitude < (double)INFINITY)) {
    p7_raise(&max[P7_SURVEY_NOT_FINITE_ROW], (double)(a->rows_from_here - i));
    return;
  }
  if (fabs(row.sum) > max[P7_SURVEY_ROW_SUM] * row.magnitude)
    p7_raise(&max[P7_SURVEY_ROW_SUM], fabs(row.sum) / row.magnitude);
  if (magnitude == 0) {
    const double counted_down = (double)(a->rows_from_here - i);
    p7_raise(&max[P7_SURVEY_ZERO_ROW], row.magnitude > 0 ? counted_down : 0);
    p7_raise(&max[P7_SURVEY_EMPTY_ROW], row.magnitude > 0 ? 0 : counted_down);
    return;
  }
  if (row.magnitude > max[P7_SURVEY_GERSHGORIN] * magnitude)
    p7_raise(&max[P7_SURVEY_GERSHGORIN], row.magnitude / magnitude);
  p7_raise(&max[P7_SURVEY_POSITIVE], row.diagonal);
  p7_raise(&max[P7_SURVEY_NEGATIVE], -row.diagonal);
  p7_raise(&max[P7_SURVEY_INVERSE_POSITIVE], row.diagonal > 0 ? p7_survey_invert(magnitude) : 0);
  p7_raise(&max[P7_SURVEY_INVERSE_NEGATIVE], row.diagonal < 0 ? p7_survey_invert(magnitude) : 0);
}
