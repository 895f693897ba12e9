/* The values of a product of blocks, as the CPU computes them. */
#ifndef P7_LINALG_BLOCK_PRODUCT_ROWS_H
#define P7_LINALG_BLOCK_PRODUCT_ROWS_H

#include "solver/backend/kernel.h"

/* Over the rows, with p7_block_product_args. */
extern const p7_kernel p7_block_product_rows_kernel;

#endif
