#include "solver/backend/substitute.h"

static void substitute(const void *args, int64_t begin, int64_t end, double *sum) {
  const p7_substitute_args a = *(const p7_substitute_args *)args;
  (void)sum;
  for (int64_t k = begin; k < end; k++) {
    const int32_t row = a.order[k];
    double product = 0;
    for (int64_t at = a.start[k]; at < a.start[k + 1]; at++)
      product += a.value[at] * a.z[a.column[at]];
    a.z[row] = (a.divide ? a.inverse[row] : 1) * a.known[row] - a.inverse[row] * product;
  }
}

/* The grain keeps all rows in one task. */
p7_cuda_entry p7_substitute_cuda;
const p7_kernel p7_substitute_kernel = {"p7_substitute", substitute, P7_IF_CUDA(p7_substitute_cuda),
                                        INT32_MAX};
