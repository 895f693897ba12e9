/* A model of the memory that solving a grid takes. It needs no device and no communicator. */
#ifndef P7_DRIVER_PREDICT_H
#define P7_DRIVER_PREDICT_H

#include "solver/base/settings.h"

/* Bytes of the fullest rank, with b and x; INT64_MAX stands for that many or more. */
typedef struct {
  int64_t peak_bytes;
  int64_t phase_bytes[P7_PHASES];
  int64_t least_bytes; /* no run with these settings needs less, whatever it steps down to */
} p7_prediction;

/* The ranks are those of grid->parts. `variable`: the coefficient is not constant. */
p7_prediction p7_predict(const p7_settings *settings, const p7_grid *grid, bool variable);

#endif
