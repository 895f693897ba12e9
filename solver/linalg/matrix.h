/* A distributed sparse matrix: consecutive rows on each rank. It has values on all ranks, or on
 * none. Calls are collective unless marked.
 */
#ifndef P7_LINALG_MATRIX_H
#define P7_LINALG_MATRIX_H

#include "solver/backend/sparse.h"
#include "solver/linalg/halo.h"

typedef struct p7_matrix {
  p7_sparse local;
  p7_range rows, columns;
  int64_t nonzeros; /* on all ranks */
  p7_halo halo;     /* local column columns.count + g is halo.ghost_id[g] */
  p7_use use;
} p7_matrix;

/* Rows with global columns, in device scratch memory. value is NULL if all are 1. */
typedef struct {
  int32_t rows;
  int64_t entries;
  int64_t *start;
  int64_t *column;
  double *value;
} p7_global_rows;

/* Local. Scans the row lengths in start[0 .. rows) and allocates scratch for that many entries. */
p7_csr p7_csr_from_counts(p7_context *ctx, int64_t *start, int32_t rows, bool with_values);
p7_global_rows p7_global_rows_from_counts(p7_context *ctx, int64_t *start, int32_t rows,
                                          bool with_values);
/* Local. */
void p7_csr_free(p7_context *ctx, p7_csr *csr);
void p7_csr_keep(p7_context *ctx, const p7_csr *csr, p7_use use);
/* Local. A view of all rows of `csr`. */
p7_sparse p7_sparse_from_csr(const p7_csr *csr, int32_t owned_columns);

/* Takes over the arrays of `csr`, which has no holes, even on failure. Its column columns.count + k
 * stands for candidate_id[k]; that device array may repeat ids and hold unused or owned ones. */
void p7_matrix_assemble(p7_context *ctx, p7_matrix *m, p7_use use, p7_csr *csr, p7_range columns,
                        const int64_t *candidate_id, int64_t candidates);
/* The same if the candidates are just the ghosts, in ascending order. */
void p7_matrix_assemble_ordered(p7_context *ctx, p7_matrix *m, p7_use use, p7_csr *csr,
                                p7_range columns, const int64_t *ghost_id, int32_t ghosts);
/* Local. Accepts a zeroed or half-built matrix, and zeroes it. */
void p7_matrix_destroy(p7_context *ctx, p7_matrix *m);

/* Local. Scratch copies without holes: the listed rows (the first `count` if `row` is NULL) with
 * global columns, and all rows with local columns and exact values. */
p7_global_rows p7_matrix_export(p7_context *ctx, const p7_matrix *m, const int32_t *row,
                                int32_t count);
p7_csr p7_sparse_to_csr(p7_context *ctx, const p7_sparse *m);
/* Local. m with such a copy of all rows. It borrows m's halo, so it is not destroyed. */
p7_matrix p7_matrix_scratch_copy(p7_context *ctx, const p7_matrix *m);

/* Local. Scratch for a subset of m's entries, to be filled with p7_pattern_set. The result shares
 * m's layout: position k of a row is the same entry in both. */
p7_sparse p7_pattern_create(p7_context *ctx, const p7_sparse *m);

/* Local. Replaces CSR by the storage that the entries allow, without changing a value. */
void p7_matrix_pack(p7_context *ctx, p7_matrix *m);
/* Local. The same for a system, whose entries it avoids holding twice. */
void p7_matrix_pack_system(p7_context *ctx, p7_matrix *m);
/* Local. Replaces CSR by `packed`, a main part in scratch. Its rest_bits, if it has any, flag the
 * rows with other entries. */
void p7_matrix_take_packed(p7_context *ctx, p7_matrix *m, p7_sparse *packed);
/* Local. Makes rest_row and rest_before from rest_bits, and returns how many rows are flagged. */
int32_t p7_sparse_list_rest(p7_context *ctx, p7_sparse *m, p7_use use);

/* Local. Replaces exact values by those of scale * m in single precision. */
void p7_matrix_narrow(p7_context *ctx, p7_matrix *m, double scale);
/* Local. Adds such values beside the exact ones. */
void p7_sparse_add_narrow(p7_context *ctx, p7_sparse *m, p7_use use, double scale);

/* A word for the form of a rank's storage. */
const char *p7_sparse_form_name(const p7_sparse *m);

/* Rows without a nonzero entry, such as those of inactive cells, count only in has_empty_rows. */
typedef struct {
  double diagonal_min, diagonal_max;   /* signed */
  double magnitude_min, magnitude_max; /* of the diagonal; the least is over nonzero ones */
  double gershgorin;                   /* the largest sum of |a_ij / a_ii| over a row */
  double row_sum;                      /* the largest |sum of a_ij| / sum of |a_ij| */
  int64_t zero_diagonal_row;           /* the first such global row, or -1 */
  int64_t not_finite_row;
  bool has_empty_rows;
} p7_matrix_facts;

/* Local. Set-up asks for the rows' sums many times. The first call keeps them beside a matrix whose
 * rows are not all short diagonals, until the second, so its values must not change in between. */
void p7_matrix_keep_sums(p7_context *ctx, p7_matrix *m);
void p7_matrix_drop_sums(p7_context *ctx, p7_matrix *m);

p7_matrix_facts p7_matrix_survey(p7_context *ctx, const p7_matrix *m);
/* Collective. Refuses the system's matrix, because its global row `row` has that fault. */
void p7_matrix_refuse_row(p7_context *ctx, const p7_matrix *m, int64_t row, const char *fault);

#endif
