/* A model of the memory that solving a grid takes. It needs no device and no communicator. */
#ifndef P7_DRIVER_PREDICT_H
#define P7_DRIVER_PREDICT_H

#include "solver/base/settings.h"

/* Bytes of the fullest rank, with b and x; INT64_MAX stands for that many or more. */
typedef struct {
  int64_t peak_bytes;
  int64_t phase_bytes[P7_PHASES];
  int64_t least_bytes; /* no run with these settings needs less, whatever it steps down to */
  bool indexable;      /* a matrix's rows and ghosts on one rank can be numbered in 32 bits */
  bool upper_bound;    /* GMRES is taken to fill its basis */
} p7_prediction;

/* The ranks are those of grid->parts. */
p7_prediction p7_predict(const p7_settings *settings, const p7_grid *grid,
                         p7_coefficient_model model);
/* Allows for writing the grid's matrix beforehand, from a CSR of its own and that many vectors. */
void p7_predict_writing(p7_prediction *prediction, const p7_grid *grid, p7_coefficient_model model,
                        int vectors);

#endif
