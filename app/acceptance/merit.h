/* The figure of merit, and the rules under which it is valid. Calls are local, and for rank 0. */
#ifndef P7_APP_ACCEPTANCE_MERIT_H
#define P7_APP_ACCEPTANCE_MERIT_H

#include "app/run.h"

/* What happened under --duration, beside what the report says. The counts include the warm-up. */
typedef struct {
  double seconds; /* on the clock, from the end of the warm-up to that of the last whole round */
  int64_t unconverged, differing;
  bool finished; /* nothing has cut the run short */
} p7_course;

/* Sets `figure_of_merit` from the report, whose `rounds` are the whole timed ones. */
void p7_merit_record(p7_run *run, const p7_course *course);

#endif
