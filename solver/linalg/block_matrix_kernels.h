#include "solver/backend/blocks.h"

typedef struct {
  p7_csr csr;
  int size, lead;
} p7_nodes_of_rows_args;

/* Over the rows and one past them: a 1 in the column of each row's node. */
P7_KERNEL(p7_nodes_of_rows) {
  a->csr.start[i] = i;
  if (i < a->csr.rows)
    a->csr.column[i] = (int32_t)((i + a->lead) / a->size);
}

typedef struct {
  p7_sparse m; /* in blocks */
  p7_csr thin;
} p7_blocks_thin_args;

/* Over the rows. A node's first row gets an entry for each block, and every row keeps its rest. The
 * first pass has no columns to write, and counts. */
P7_KERNEL(p7_blocks_thin) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  const bool first = i == 0 || (i + a->m.block.row_lead) % a->m.block.height == 0;
  int64_t to = a->thin.column ? a->thin.start[i] : 0;
  for (int32_t k = first ? 0 : row.main_count; k < row.count;
       k += k < row.main_count ? a->m.block.width : 1) {
    const int32_t column = k < row.main_count ? p7_block_row_column(&a->m, &row, k)
                                              : p7_row_entry(&a->m, &row, k).column;
    if (a->thin.column && column >= 0)
      a->thin.column[to] = column;
    to += column >= 0;
  }
  if (!a->thin.column)
    a->thin.start[i] = to;
}

typedef struct {
  int64_t *id;
  int64_t first;
} p7_padded_ids_args;

P7_KERNEL(p7_padded_ids) {
  a->id[i] = a->first + i;
}

typedef struct {
  int32_t *place;
  const int64_t *padded_id; /* of the ghost columns */
  const int64_t *node_id;   /* of the ghost nodes */
  int32_t owned, ghosts;    /* nodes */
  int width;
} p7_ghost_places_args;

P7_KERNEL(p7_ghost_places) {
  const int64_t node = a->owned + p7_lower_bound(a->node_id, a->ghosts, a->padded_id[i] / a->width);
  a->place[i] = (int32_t)(node * a->width + a->padded_id[i] % a->width);
}

typedef struct {
  int64_t *id;
  const int64_t *node_id;
  int width;
} p7_unknown_ids_args;

P7_KERNEL(p7_unknown_ids) {
  a->id[i] = a->node_id[i / a->width] * a->width + i % a->width;
}
