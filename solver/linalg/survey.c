#include "solver/backend/backend.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/measure_kernels.h"
#include "solver/linalg/survey_kernels.h"

static int64_t first_row(const p7_matrix *m, double counted_down) {
  return counted_down > 0 ? m->rows.total - (int64_t)counted_down : -1;
}

void p7_matrix_keep_sums(p7_context *ctx, p7_matrix *m) {
  p7_sparse *local = &m->local;
  const bool short_rest = local->rest.entries <= P7_UNROLLED_DIAGONALS * (int64_t)local->rest.rows;
  if (local->sums ||
      (local->diagonals > 0 && local->diagonals <= P7_UNROLLED_DIAGONALS && short_rest))
    return;
  p7_row_sums *sums = P7_NEW(ctx, m->use, local->rows, p7_row_sums);
  P7_LAUNCH(ctx, p7_measure_rows, local->rows, *local, sums);
  local->sums = sums;
}

void p7_matrix_drop_sums(p7_context *ctx, p7_matrix *m) {
  p7_free(ctx, m->local.sums);
  m->local.sums = NULL;
}

p7_matrix_facts p7_matrix_survey(p7_context *ctx, const p7_matrix *m) {
  double max[P7_SURVEY_FACTS];
  double *maxima = P7_ZEROS(ctx, P7_USE_SCRATCH, P7_SURVEY_FACTS, double);
  P7_LAUNCH(ctx, p7_survey, m->rows.count, .m = m->local,
            .rows_from_here = m->rows.total - m->rows.first, .maxima = maxima);
  p7_download(ctx, max, maxima, sizeof max);
  p7_free(ctx, maxima);
  p7_all_reduce(ctx, max, P7_SURVEY_FACTS, MPI_DOUBLE, MPI_MAX);

  const double positive = max[P7_SURVEY_POSITIVE];
  const double negative = max[P7_SURVEY_NEGATIVE];
  const double least_positive = p7_survey_invert(max[P7_SURVEY_INVERSE_POSITIVE]);
  const double least_negative = p7_survey_invert(max[P7_SURVEY_INVERSE_NEGATIVE]);
  const bool has_zero = max[P7_SURVEY_ZERO_ROW] > 0 || positive + negative == 0;
  p7_matrix_facts facts = {.diagonal_min = has_zero ? 0 : least_positive,
                           .diagonal_max = has_zero ? 0 : -least_negative,
                           .magnitude_max = fmax(positive, negative),
                           .gershgorin = max[P7_SURVEY_GERSHGORIN],
                           .row_sum = max[P7_SURVEY_ROW_SUM],
                           .zero_diagonal_row = first_row(m, max[P7_SURVEY_ZERO_ROW]),
                           .has_empty_rows = max[P7_SURVEY_EMPTY_ROW] > 0,
                           .not_finite_row = first_row(m, max[P7_SURVEY_NOT_FINITE_ROW])};
  facts.magnitude_min = fmin(fmin(least_positive, least_negative), facts.magnitude_max);
  if (negative > 0)
    facts.diagonal_min = -negative;
  if (positive > 0)
    facts.diagonal_max = positive;
  return facts;
}

void p7_matrix_refuse_row(p7_context *ctx, const p7_matrix *m, int64_t row, const char *fault) {
  const int64_t local = row - m->rows.first;
  if (local >= 0 && local < m->rows.count)
    p7_fail(ctx, P7_BAD_INPUT, "row %lld of the matrix (counted from 1) %s",
            (long long)p7_row_number(ctx, m->rows.first, local), fault);
  p7_agree(ctx);
}
