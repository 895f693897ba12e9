#include "solver/backend/sparse.h"

typedef struct {
  int64_t *node;
  int64_t first;
  int block_size;
} p7_node_of_row_args;

P7_KERNEL(p7_node_of_row) {
  a->node[i] = (a->first + i) / a->block_size;
}

typedef struct {
  p7_csr csr;
  const double *scaling;
} p7_node_squares_args;
typedef p7_node_squares_args p7_node_norms_args;

P7_KERNEL(p7_node_squares) {
  for (int64_t at = a->csr.start[i]; at < a->csr.start[i + 1]; at++) {
    const double scaled = a->csr.value.exact[at] * a->scaling[i] * a->scaling[a->csr.column[at]];
    a->csr.value.exact[at] = scaled * scaled;
  }
}

P7_KERNEL(p7_node_norms) {
  for (int64_t at = a->csr.start[i]; at < a->csr.start[i + 1]; at++)
    a->csr.value.exact[at] = (a->csr.column[at] == i ? 1 : -1) * sqrt(a->csr.value.exact[at]);
}
