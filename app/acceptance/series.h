/* Watches a series of rounds: their clock and each rank's compute time; under --duration or
 * --diagnose its GPU too, and under --duration the checksums. Calls are collective over the
 * computing ranks. */
#ifndef P7_APP_ACCEPTANCE_SERIES_H
#define P7_APP_ACCEPTANCE_SERIES_H

#include "app/acceptance/merit.h"
#include "app/acceptance/sensors.h"
#include "app/problem.h"

typedef struct {
  p7_run *run;
  const p7_problem *problem;
  p7_sensors *sensors;
  bool timing; /* the warm-up is over */
  double begun;
  p7_course course;
  bool has_reference;
  uint64_t reference; /* the checksum of the first round that was not resumed */
  int64_t first_differing;
  struct {
    double seconds;
    int64_t rounds;
  } compute, late_compute; /* this rank's in all timed rounds, and in their last quarter */
  double probe_seconds;    /* the best time of a GPU's checksum in that quarter; else NaN */
} p7_series;

void p7_series_begin(p7_series *series, p7_run *run, const p7_problem *problem);
/* After each round, whose entry is the last of the report's `rounds`. Under --duration that list
 * keeps only whole timed rounds. `x` is NULL if the round has no result. */
void p7_series_note_round(p7_series *series, const double *x, bool resumed);
/* Local. Whether the round with this index, counted from 0, is the last that -r asks for; under
 * --duration, whether the time has passed. */
bool p7_series_is_over(const p7_series *series, int round);
/* Fills the report. Rounds that differ make the run fail. */
void p7_series_end(p7_series *series);

#endif
