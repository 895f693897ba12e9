/* A vector: this rank's rows, in double precision in every mode. Calls are local. */
#ifndef P7_ADAPTERS_AMGX_VECTOR_H
#define P7_ADAPTERS_AMGX_VECTOR_H

#include "solver/adapters/amgx/resources.h"

enum { P7X_LARGEST_BLOCK = 1024 };

typedef struct {
  p7x_member member;
  int rows, block;
  double *value;
} p7x_vector;

static inline int64_t p7x_vector_length(const p7x_vector *vector) {
  return (int64_t)vector->rows * vector->block;
}

/* The values are lost if the length changes. False after a failure. */
bool p7x_vector_resize(p7x_call *call, p7x_vector *vector, int rows, int block);
/* These accept a vector that is NULL. */
void p7x_vector_fill(p7x_call *call, p7x_vector *vector, int rows, int block, double value);
void p7x_vector_import(p7x_call *call, p7x_vector *vector, int rows, int block, const void *value);

#endif
