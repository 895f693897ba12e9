/* Which diagonals a matrix seems to have. */
#ifndef P7_LINALG_PACK_GUESS_H
#define P7_LINALG_PACK_GUESS_H

#include "solver/backend/backend.h"
#include "solver/backend/sparse.h"

typedef struct {
  int diagonals; /* 0 if the rows do not lie on a few diagonals */
  int32_t offset[P7_MAX_DIAGONALS];
  bool repetitive; /* few distinct rows, of which `common` is the most frequent */
  double common[P7_MAX_DIAGONALS];
} p7_dia_guess;

/* Judges by a sample of rows. A wrong guess costs speed, never correctness. */
p7_dia_guess p7_dia_guess_create(p7_context *ctx, const p7_csr *csr, int32_t columns);

#endif
