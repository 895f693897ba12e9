/* Finds the ranks that stand out in `per_rank`. Calls are local, and for rank 0.
 *
 * A list of `outliers` has one entry for a rank, with all its reasons, and the worst first. */
#ifndef P7_APP_ACCEPTANCE_OUTLIERS_H
#define P7_APP_ACCEPTANCE_OUTLIERS_H

#include <jansson.h>
#include <stdbool.h>

/* A rank stands out if its time is more than `limit` times the median's, plus `allowance`. */
typedef struct {
  const char *key;  /* in an entry of per_rank; ranks that lack it are passed over */
  const char *work; /* the key of the amount of work in that time; NULL: `key` is a rate */
  const char *what; /* begins the reason */
  double limit, allowance;
  bool steady; /* chance plays little part, so the limit comes down if the others agree closely */
} p7_gauge;

void p7_outliers_by_gauge(json_t *outliers, const json_t *per_rank, const p7_gauge *gauge);
/* GPUs that were slowed by heat or a fault, or whose memory made errors. */
void p7_outliers_by_sensors(json_t *outliers, const json_t *per_rank);

#endif
