/* The median and the median absolute deviation stand in for the mean and the standard deviation,
 * which the outliers themselves would spoil. Leys et al., "Detecting outliers", Journal of
 * Experimental Social Psychology 49, 2013. */
#include "app/acceptance/outliers.h"

#include "app/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sound cards of one model differ by up to a tenth. */
static const double tightest_limit = 1.2;
/* More than five standard deviations, which chance does not reach among 100,000 ranks. */
static const double deviations = 8;

static void add(json_t *outliers, const json_t *rank, double slowdown, const char *reason) {
  char reasons[P7_MESSAGE_SIZE];
  snprintf(reasons, sizeof reasons, "%s", reason);
  for (size_t k = 0; k < json_array_size(outliers); k++) {
    const json_t *known = json_array_get(outliers, k);
    if (p7_report_integer(known, "rank") != p7_report_integer(rank, "rank"))
      continue;
    snprintf(reasons, sizeof reasons, "%s; %s", p7_report_text(known, "reason"), reason);
    slowdown = fmax(slowdown, p7_report_real(known, "slowdown"));
    json_array_remove(outliers, k);
  }
  size_t at = 0;
  while (p7_report_real(json_array_get(outliers, at), "slowdown") >= slowdown)
    at++;
  json_array_insert_new(outliers, at,
                        json_pack("{sO sO sO ss sf}", "rank", p7_report_get(rank, "rank"), "host",
                                  p7_report_get(rank, "host"), "uuid", p7_report_get(rank, "uuid"),
                                  "reason", reasons, "slowdown", slowdown));
}

static int compare(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

/* The lower of two middle values, so that of two ranks the faster one sets the standard. */
static double median(double *values, size_t count) {
  qsort(values, count, sizeof *values, compare);
  return values[(count - 1) / 2];
}

/* Seconds per unit of work; NaN if there is no measurement. */
static double cost(const json_t *rank, const p7_gauge *gauge) {
  const double value = p7_report_real(rank, gauge->key);
  const double seconds = gauge->work ? value / p7_report_real(rank, gauge->work) : 1 / value;
  return seconds > 0 && isfinite(seconds) ? seconds : NAN;
}

void p7_outliers_by_gauge(json_t *outliers, const json_t *per_rank, const p7_gauge *gauge) {
  const size_t ranks = json_array_size(per_rank);
  double *values = calloc(ranks + 1, sizeof *values);
  size_t count = 0;
  for (size_t k = 0; values && k < ranks; k++) {
    values[count] = cost(json_array_get(per_rank, k), gauge);
    count += !isnan(values[count]);
  }
  const double usual = count ? median(values, count) : NAN;
  for (size_t k = 0; k < count; k++)
    values[k] = fabs(values[k] / usual - 1);
  double limit = gauge->limit;
  if (count && gauge->steady)
    limit = fmin(limit, fmax(tightest_limit, 1 + deviations * median(values, count)));
  free(values);

  for (size_t k = 0; k < ranks; k++) {
    const json_t *rank = json_array_get(per_rank, k);
    const double slowdown = cost(rank, gauge) / usual;
    if (!(p7_report_real(rank, gauge->key) * (1 - limit / slowdown) > gauge->allowance))
      continue;
    char reason[256];
    snprintf(reason, sizeof reason, "%s took %.2f times as long as the median rank's", gauge->what,
             slowdown);
    add(outliers, rank, slowdown, reason);
  }
}

/* A busy card that is held at its power cap is sound. */
void p7_outliers_by_sensors(json_t *outliers, const json_t *per_rank) {
  static const char faults[] = "hardware_slowdown|thermal|hardware_thermal|power_brake";
  for (size_t k = 0; k < json_array_size(per_rank); k++) {
    const json_t *rank = json_array_get(per_rank, k),
                 *causes = p7_report_get(rank, "gpu.throttling");
    const long long corrected = p7_report_integer(rank, "gpu.ecc_corrected"),
                    uncorrected = p7_report_integer(rank, "gpu.ecc_uncorrected");
    char reason[256];
    snprintf(reason, sizeof reason, "its GPU had %lld corrected and %lld uncorrected ECC errors",
             corrected, uncorrected);
    if (corrected + uncorrected > 0)
      add(outliers, rank, 1, reason);
    for (size_t c = 0; c < json_array_size(causes); c++) {
      const char *cause = json_string_value(json_array_get(causes, c));
      snprintf(reason, sizeof reason, "its GPU was throttled (%s)", cause);
      if (p7_choice_index(faults, cause, strlen(cause)) >= 0)
        add(outliers, rank, 1, reason);
    }
  }
}
