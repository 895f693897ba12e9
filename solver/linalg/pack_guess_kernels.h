#include "solver/backend/sparse.h"

enum { P7_SAMPLE_WIDTH = 32 }; /* more than P7_MAX_DIAGONALS */

typedef struct {
  int32_t length;
  int32_t offset[P7_SAMPLE_WIDTH];
  double value[P7_SAMPLE_WIDTH];
} p7_sample;

typedef struct {
  p7_csr csr;
  int32_t columns;
  p7_sample *sample;
} p7_sample_rows_args;

/* The first owned entries of a random row. */
P7_KERNEL(p7_sample_rows) {
  const int32_t row = (int32_t)(p7_hash((uint64_t)i) % (uint64_t)a->csr.rows);
  p7_sample *sample = &a->sample[i];
  int32_t length = 0;
  for (int64_t at = a->csr.start[row]; at < a->csr.start[row + 1]; at++) {
    if (length == P7_SAMPLE_WIDTH)
      break;
    if (a->csr.column[at] < a->columns) {
      sample->offset[length] = a->csr.column[at] - row;
      sample->value[length++] = a->csr.value.exact[at];
    }
  }
  sample->length = length;
}
