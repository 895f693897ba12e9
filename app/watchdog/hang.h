/* The watchdog's last words: one message, and a report. */
#ifndef P7_APP_WATCHDOG_HANG_H
#define P7_APP_WATCHDOG_HANG_H

#include "app/watchdog/heartbeat.h"

#include <jansson.h>

typedef struct {
  p7_heartbeat waiter;
  const p7_heartbeat *culprit; /* NULL if it is not known */
  const char *symptom;         /* the culprit's: "has given no sign of life" */
  double seconds;              /* for which it has had that */
} p7_hang;

/* Local, and makes no call to MPI. `report` is what the run has known so far; it is written to
 * `path`, unless that is empty. Does nothing if another rank's watchdog has written there. */
void p7_hang_report(const p7_hang *hang, json_t *report, const char *path);

#endif
