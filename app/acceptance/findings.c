#include "app/acceptance/findings.h"

#include "app/console.h"
#include "app/report.h"

#include <math.h>

enum { LISTED_OUTLIERS = 16 };

/* "12.5 to 13.1" over a list, in units of `unit`. `within` is NULL or the key of an inner object.
 */
static p7_word range(const json_t *list, const char *within, const char *key, double unit) {
  double least = NAN, most = NAN;
  for (size_t k = 0; k < json_array_size(list); k++) {
    const json_t *entry = json_array_get(list, k);
    const double value = p7_report_real(within ? p7_report_get(entry, within) : entry, key) / unit;
    least = fmin(least, value);
    most = fmax(most, value);
  }
  p7_word word = {"unknown"};
  if (!isnan(least))
    snprintf(word.text, sizeof word.text, least < most ? "%.4g to %.4g" : "%.4g", least, most);
  return word;
}

void p7_findings_diagnosis(const p7_run *run) {
  const json_t *ranks = p7_report_get(run->report, "per_rank"),
               *links = p7_report_get(run->report, "links");
  if (json_array_size(ranks) > 0)
    p7_say(run, "Alone    triad %s GB/s, small solve %s million unknowns/s",
           range(ranks, NULL, "triad_bytes_per_second", 1e9).text,
           range(ranks, NULL, "alone_unknowns_per_second", 1e6).text);
  if (json_array_size(links) > 0)
    p7_say(run, "Links    %zu tested: latency %s us, bandwidth %s GB/s", json_array_size(links),
           range(links, NULL, "latency_seconds", 1e-6).text,
           range(links, NULL, "bytes_per_second", 1e9).text);
}

static void print_gpus(const p7_run *run) {
  const json_t *ranks = p7_report_get(run->report, "per_rank");
  if (!p7_report_get(json_array_get(ranks, 0), "gpu"))
    return;
  p7_say(run, "GPU      on average %s MHz and %s W, at most %s C; %s J per solve on each card",
         range(ranks, "gpu", "sm_mhz.mean", 1).text, range(ranks, "gpu", "watts.mean", 1).text,
         range(ranks, "gpu", "celsius.most", 1).text,
         range(ranks, "gpu", "joules_per_solve", 1).text);
}

static void print_outliers(const p7_run *run) {
  const json_t *outliers = p7_report_get(run->report, "outliers");
  const size_t count = json_array_size(outliers);
  for (size_t k = 0; k < P7_MIN(count, LISTED_OUTLIERS); k++) {
    const json_t *outlier = json_array_get(outliers, k);
    const char *uuid = p7_report_text(outlier, "uuid");
    p7_log(run->world, P7_LOG_WARNING, "rank %d on host %s%s%s is an outlier: %s",
           (int)p7_report_integer(outlier, "rank"), p7_report_text(outlier, "host"),
           *uuid ? " with " : "", uuid, p7_report_text(outlier, "reason"));
  }
  const size_t ranks = json_array_size(p7_report_get(run->report, "per_rank"));
  if (ranks > 1 && (run->options.duration > 0 || run->options.diagnose))
    p7_say(run, "Outliers %zu of %zu ranks", count, ranks);
}

static void print_figure(const json_t *figure) {
  const json_t *reasons = p7_report_get(figure, "reasons");
  if (p7_report_integer(figure, "rounds") > 0)
    printf("FOM: %.4e unknowns/s with %s in %s precision, %lld rounds in %.1f s, spread %.1f%%: ",
           p7_report_real(figure, "unknowns_per_second"), p7_report_text(figure, "preconditioner"),
           p7_report_text(figure, "precision"), (long long)p7_report_integer(figure, "rounds"),
           p7_report_real(figure, "seconds"),
           100 * p7_report_real(figure, "spread.relative_deviation"));
  else
    printf("FOM: none, as no timed round has ended: ");
  printf("%s", json_array_size(reasons) ? "not valid" : "VALID");
  for (size_t k = 0; k < json_array_size(reasons); k++)
    printf("%s %s", k ? ";" : ":", json_string_value(json_array_get(reasons, k)));
  putchar('\n');
}

void p7_findings_verdict(const p7_run *run) {
  const json_t *figure = p7_report_get(run->report, "figure_of_merit");
  print_gpus(run);
  print_outliers(run);
  if (json_is_object(figure))
    print_figure(figure);
}
