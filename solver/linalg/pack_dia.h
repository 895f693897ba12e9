/* The step of p7_matrix_pack that tries DIA storage. */
#ifndef P7_LINALG_PACK_DIA_H
#define P7_LINALG_PACK_DIA_H

#include "solver/backend/backend.h"
#include "solver/linalg/pack_layout.h"

/* Local. Fills the main part of `packed`, a zeroed p7_sparse with its rows and columns set, in
 * scratch, and flags the rows with other entries in `rest_bits`. Returns false, having changed
 * nothing, if the form does not suit the rows. */
bool p7_pack_dia(p7_context *ctx, const p7_csr *csr, p7_sparse *packed);

#endif
