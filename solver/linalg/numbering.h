/* A local numbering of global columns that grows: the owned ones, then id[0 .. count). All calls
 * are local. */
#ifndef P7_LINALG_NUMBERING_H
#define P7_LINALG_NUMBERING_H

#include "solver/linalg/matrix.h"

enum { P7_MAX_NUMBERING_RUNS = 4 };

typedef struct {
  p7_range owned;
  int64_t *id; /* device scratch, made of ascending runs */
  int32_t count;
  int runs;
  int32_t run_end[P7_MAX_NUMBERING_RUNS];
} p7_numbering;

/* Starts as the numbering of m's columns. */
p7_numbering p7_numbering_create(p7_context *ctx, const p7_matrix *m);
/* Numbers the new columns of `global_rows` and gives those rows, which share its starts and values.
 */
p7_csr p7_numbering_adopt(p7_context *ctx, p7_numbering *numbering,
                          const p7_global_rows *global_rows);
/* The other way round. */
p7_global_rows p7_numbering_export(p7_context *ctx, const p7_numbering *numbering,
                                   const p7_csr *csr);

#endif
