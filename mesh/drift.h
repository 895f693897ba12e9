/* How a problem changes from step to step. */
#ifndef P7_MESH_DRIFT_H
#define P7_MESH_DRIFT_H

#include "solver/base/portable.h"

/* A wave that travels along `position`, in periods. It is exactly 1 at step 0, changes by at most
 * 1% per step, and stays within a factor of 1.5 of 1. */
P7_INLINE double p7_drift_factor(double position, int step) {
  const double amplitude = 0.2, radians_per_step = 0.05;
  const double phase = 2 * M_PI * position;
  return step == 0 ? 1 : exp(amplitude * (sin(phase + radians_per_step * step) - sin(phase)));
}

#endif
