/* The numbers of one step of CG. They are computed on the device, and stay there. */
#ifndef P7_BACKEND_STEP_LENGTH_H
#define P7_BACKEND_STEP_LENGTH_H

#include "solver/base/portable.h"

typedef struct {
  double alpha;
  double scale; /* of the residual's copy in the preconditioner's precision */
} p7_step_length;

/* For a kernel that does not write it. A GPU then need not load it again after each store. */
P7_INLINE p7_step_length p7_step_length_read(const p7_step_length *length) {
#ifdef __CUDA_ARCH__
  return {__ldg(&length->alpha), __ldg(&length->scale)};
#else
  return *length;
#endif
}

/* A length of 0 leaves the value as it is, even if the direction is not finite. */
P7_INLINE double p7_step_along(double value, double length, double direction) {
  return value + length * (length == 0 ? 0 : direction);
}

#endif
