/* Whether rows sum to zero cannot be told by one threshold: a Neumann matrix written with 8 digits
 * has larger sums than one with a real shift of 1e-11 written with 17. So the values are asked how
 * many digits they have, and a sum counts as zero if rounding to those digits explains it. */
#include "solver/linalg/row_sums.h"

#include "solver/backend/backend.h"
#include "solver/linalg/row_sums_kernels.h"

static void find_maxima(p7_context *ctx, const p7_kernel *kernel, const p7_matrix *m, double *max,
                        int count) {
  const p7_coupling_survey_args args = {m->local, P7_ZEROS(ctx, P7_USE_SCRATCH, count, double)};
  p7_launch(ctx, kernel, m->rows.count, &args);
  p7_download(ctx, max, args.maxima, (size_t)count * sizeof *max);
  p7_free(ctx, args.maxima);
  p7_all_reduce(ctx, max, count, MPI_DOUBLE, MPI_MAX);
}

p7_couplings p7_couplings_survey(p7_context *ctx, const p7_matrix *m) {
  double max[P7_COUPLING_FACTS];
  find_maxima(ctx, &p7_coupling_survey_kernel, m, max, P7_COUPLING_FACTS);
  return (p7_couplings){.least_coupling = 1 / max[P7_COUPLING_INVERSE],
                        .largest_coupling = max[P7_COUPLING_LARGEST],
                        .least_sum = 1 / max[P7_COUPLING_INVERSE_SUM],
                        .lightest_row = 1 / max[P7_COUPLING_INVERSE_ROW],
                        .has_zero_sums = max[P7_COUPLING_ZERO_SUM] > 0,
                        .has_doubtful_sums = max[P7_COUPLING_DOUBTFUL_SUM] > 0};
}

static void count_digits(p7_context *ctx, const p7_matrix *m, p7_row_vote_args *args) {
  double max[P7_DIGIT_FACTS];
  find_maxima(ctx, &p7_digit_survey_kernel, m, max, P7_DIGIT_FACTS);
  args->digits = (int)fmax(max[P7_DIGITS_SIGNIFICANT], P7_FEWEST_DIGITS);
  args->step = max[P7_DIGITS_DECIMALS] < P7_FEWEST_DIGITS ? 0 : pow(10, -max[P7_DIGITS_DECIMALS]);
  args->single = max[P7_DIGITS_NOT_SINGLE] == 0;
}

/* Scratch, by part: 1 where the rows' votes add up to 0 or more under each of the signs, else 0. */
static double *vote(p7_context *ctx, const p7_parts *parts, const p7_kernel *kernel,
                    p7_row_vote_args args, int signs) {
  double *votes[2] = {P7_SCRATCH(ctx, parts->count, double), P7_SCRATCH(ctx, parts->count, double)};
  args.vote = P7_SCRATCH(ctx, parts->rows, double);
  for (int k = 0; k < signs; k++) {
    args.sign = k ? -1 : 1;
    p7_launch(ctx, kernel, parts->rows, &args);
    p7_parts_sum(ctx, parts, args.vote, NULL, votes[k]);
  }
  P7_LAUNCH(ctx, p7_count_votes, parts->count, .above = votes[0], .below = votes[signs - 1]);
  p7_free(ctx, args.vote);
  p7_free(ctx, votes[1]);
  return votes[0];
}

double *p7_closed_parts(p7_context *ctx, const p7_matrix *m, const p7_couplings *couplings,
                        const p7_parts *parts) {
  p7_row_vote_args args = {.m = m->local, .digits = P7_FULL_DIGITS};
  if (couplings->has_doubtful_sums)
    count_digits(ctx, m, &args);
  return vote(ctx, parts, &p7_row_vote_kernel, args, couplings->has_doubtful_sums ? 2 : 1);
}

int64_t p7_count_balanced_parts(p7_context *ctx, const p7_matrix *m, const p7_parts *parts) {
  double *balanced = vote(ctx, parts, &p7_total_vote_kernel, (p7_row_vote_args){.m = m->local}, 2);
  const int64_t count = p7_parts_count(ctx, parts, balanced);
  p7_free(ctx, balanced);
  return count;
}

int64_t p7_count_floating_parts(p7_context *ctx, const p7_matrix *m, const p7_parts *parts,
                                double threshold) {
  double *grounded = P7_SCRATCH(ctx, m->rows.count, double);
  double *sums = P7_SCRATCH(ctx, parts->count, double);
  P7_LAUNCH(ctx, p7_mark_grounded, m->rows.count, m->local, threshold, grounded);
  p7_parts_sum(ctx, parts, grounded, NULL, sums);
  const int64_t count = parts->total - p7_parts_count(ctx, parts, sums);
  p7_free(ctx, sums);
  p7_free(ctx, grounded);
  return count;
}
