/* One rank's part of a sparse product. */
#ifndef P7_LINALG_TRIPLE_PRODUCT_H
#define P7_LINALG_TRIPLE_PRODUCT_H

#include "solver/backend/triple.h"
#include "solver/base/settings.h"

/* Local. The result is scratch, has values and sorted rows; `columns` bounds its columns. */
p7_csr p7_triple_product(p7_context *ctx, p7_spgemm spgemm, const p7_triple *triple,
                         int32_t columns);

#endif
