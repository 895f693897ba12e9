/* The solutions for several right-hand sides, which are the steps of a round. Calls are collective,
 * and fail through the context. */
#ifndef P7_APP_COLUMNS_H
#define P7_APP_COLUMNS_H

#include "app/checkpointing.h"

typedef struct {
  p7_problem *problem;
  int count;            /* 0 where there is one right-hand side */
  double *x;            /* device, column after column, NaN where there is none; NULL if unwanted */
  p7_ordering ordering; /* of x, as a dataset of count x rows */

  /* Of the round under way. */
  int unconverged;
  double worst_residual, worst_error;
  char first_failure[P7_MESSAGE_SIZE];
} p7_columns;

void p7_columns_open(p7_columns *self, p7_problem *problem);
/* Local. */
void p7_columns_close(p7_columns *self);
/* Begins a round. The columns before the checkpoint's step come from its folder. */
void p7_columns_begin(p7_columns *self, const p7_checkpointing *checkpointing);
/* Takes what the solver's last solve has left in x, unless it has diverged. A solution also goes
 * into the checkpoint folder, since later checkpoints do not hold it. */
void p7_columns_keep(p7_columns *self, p7_checkpointing *checkpointing, const double *x);
/* The root mean square of the error in all columns; NaN without --exact. */
double p7_columns_error(const p7_columns *self);

#endif
