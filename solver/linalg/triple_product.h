/* One rank's part of a sparse product. */
#ifndef P7_LINALG_TRIPLE_PRODUCT_H
#define P7_LINALG_TRIPLE_PRODUCT_H

#include "solver/backend/triple.h"
#include "solver/base/settings.h"

/* The row lengths of an earlier product, which spare a later one with the same pattern its counting
 * pass. They are checked. Starts zeroed; the owner frees `start`. */
typedef struct {
  int64_t *start;
  int64_t entries;
  int32_t slots;
} p7_product_shape;

/* Local. Sets the members that speed products up, in scratch, once middle, right and right_ghosts
 * stand. p7_triple_release frees them. */
void p7_triple_prepare(p7_context *ctx, p7_triple *triple);
void p7_triple_release(p7_context *ctx, const p7_triple *triple);

/* Local. The result is scratch, has values and sorted rows; `columns` bounds its columns. `shape`
 * may be NULL. */
p7_csr p7_triple_product(p7_context *ctx, p7_spgemm spgemm, const p7_triple *triple,
                         int32_t columns, p7_product_shape *shape);

#endif
