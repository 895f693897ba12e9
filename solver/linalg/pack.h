/* The steps of p7_matrix_pack. Each is local and builds `packed`, a zeroed p7_sparse with its rows
 * and columns set, from the CSR rows `csr`. Arrays are scratch until p7_matrix_pack keeps them. */
#ifndef P7_LINALG_PACK_H
#define P7_LINALG_PACK_H

#include "solver/backend/backend.h"
#include "solver/linalg/pack_layout.h"

/* These fill the main part and flag the rows with other entries in `rest_bits`. They return false,
 * having changed nothing, if the form does not suit the rows. */
bool p7_pack_dia(p7_context *ctx, const p7_csr *csr, p7_sparse *packed);
bool p7_pack_sell(p7_context *ctx, const p7_csr *csr, p7_sparse *packed);

typedef struct {
  int diagonals; /* 0 if the rows do not lie on a few diagonals */
  int32_t offset[P7_MAX_DIAGONALS];
  bool repetitive; /* few distinct rows, of which `common` is the most frequent */
  double common[P7_MAX_DIAGONALS];
} p7_dia_guess;

/* Judges by a sample of rows. A wrong guess costs speed, never correctness. */
p7_dia_guess p7_dia_guess_create(p7_context *ctx, const p7_csr *csr, int32_t columns);

#endif
