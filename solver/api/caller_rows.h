/* A rank's rows as its caller stores them, and their way to the rank that computes. */
#ifndef P7_API_CALLER_ROWS_H
#define P7_API_CALLER_ROWS_H

#include "solver/linalg/matrix.h"
#include "solver/redistribution/team.h"

typedef struct {
  p7_memory memory;
  int64_t rows;
  const void *start, *column; /* integers of index_bytes bytes, counted from base */
  const double *value;
  int index_bytes, base;
} p7_caller_rows;

/* Collective, but does not agree. The number of this rank's entries; fails if the description is
 * wrong. */
int64_t p7_caller_rows_count(p7_team *team, const p7_caller_rows *given);
/* Collective; agrees first. Fills a leader's arrays with indices of 64 bits, counted from 0. The
 * starts of each rank's rows still begin at 0. */
void p7_caller_rows_gather(p7_team *team, const p7_caller_rows *given, const p7_global_rows *all);

#endif
