/* A rank's diagonal block. All calls are local, and their results are device scratch. */
#ifndef P7_ILU_BLOCK_H
#define P7_ILU_BLOCK_H

#include "solver/backend/backend.h"
#include "solver/backend/sparse.h"
#include "solver/ilu/rows.h"

/* Absent diagonal entries become zeros. */
p7_ilu_block p7_ilu_block_extract(p7_context *ctx, const p7_sparse *a);

/* Scans the row lengths in start[0 .. rows) and allocates for that many entries. */
p7_ilu_rows p7_ilu_rows_from_counts(p7_context *ctx, int64_t *start, int32_t rows);
/* The pattern of m, with values yet to be set. */
p7_ilu_rows p7_ilu_rows_like(p7_context *ctx, const p7_ilu_rows *m);
void p7_ilu_rows_free(p7_context *ctx, p7_ilu_rows *m);

#endif
