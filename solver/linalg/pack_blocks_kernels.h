#include "solver/backend/blocks.h"
#include "solver/linalg/pack_layout.h"

/* A node with more neighbours stays in CSR. Quadratic hexahedra have 125. */
enum { P7_MOST_PACKED_BLOCKS = 128 };

typedef struct {
  p7_csr csr;
  p7_sparse m;
  int32_t *list;   /* each node's neighbours, from where its first row begins in csr */
  int32_t *length; /* of those lists */
} p7_pack_blocks_args;
typedef p7_pack_blocks_args p7_blocks_list_args, p7_blocks_measure_args, p7_blocks_index_args;

P7_INLINE int32_t p7_blocks_first_row(const p7_sparse *m, int64_t node) {
  return (int32_t)P7_MIN(P7_MAX(node * m->block.height - m->block.row_lead, 0), m->rows);
}

typedef struct {
  int32_t node[P7_MOST_PACKED_BLOCKS]; /* ascending */
  int length, at;                      /* at: where the last search ended */
  bool overflows;
} p7_neighbours;

P7_INLINE void p7_neighbours_add(p7_neighbours *set, int32_t node) {
  while (set->at < set->length && set->node[set->at] < node)
    set->at++;
  while (set->at > 0 && set->node[set->at - 1] >= node)
    set->at--;
  if (set->at < set->length && set->node[set->at] == node)
    return;
  set->overflows |= set->length == P7_MOST_PACKED_BLOCKS;
  if (set->overflows)
    return;
  for (int k = set->length++; k > set->at; k--)
    set->node[k] = set->node[k - 1];
  set->node[set->at] = node;
}

/* Returns true if the row has an entry that blocks do not reach. */
P7_INLINE bool p7_neighbours_add_row(p7_neighbours *set, const p7_pack_blocks_args *a,
                                     int32_t row) {
  const uint32_t width = (uint32_t)a->m.block.width;
  uint32_t last = UINT32_MAX - width; /* the first padded column of the last node */
  bool strays = false;
  set->at = 0;
  for (int64_t at = a->csr.start[row]; at < a->csr.start[row + 1] && !set->overflows; at++) {
    const uint32_t padded = (uint32_t)a->csr.column[at] + (uint32_t)a->m.block.column_lead;
    if (padded - last < width)
      continue;
    if (p7_blocks_reach(&a->m, a->csr.column[at])) {
      last = padded / width * width;
      p7_neighbours_add(set, (int32_t)(padded / width));
    } else {
      strays = true;
    }
  }
  return strays;
}

/* Over the nodes. Counts the blocks, and the rows with a rest. */
P7_SUM_KERNEL(p7_blocks_list, 2) {
  const int32_t first = p7_blocks_first_row(&a->m, i), end = p7_blocks_first_row(&a->m, i + 1);
  p7_neighbours set;
  set.length = 0;
  set.overflows = false;
  uint32_t strays = 0;
  for (int32_t row = first; row < end; row++)
    strays |= (uint32_t)p7_neighbours_add_row(&set, a, row) << (row - first);
  for (int32_t row = first; row < end; row++)
    if (set.overflows || ((strays >> (row - first)) & 1)) {
      p7_rest_flag(&a->m, row);
      sum[1] += 1;
    }
  const int length = set.overflows ? 0 : set.length;
  for (int k = 0; k < length; k++)
    a->list[a->csr.start[first] + k] = set.node[k];
  a->length[i] = length;
  sum[0] += length;
}

/* Over the slices: the positions that each takes. They are added up in the third sum. */
P7_SUM_KERNEL(p7_blocks_measure, 3) {
  const int bits = a->m.block.slice_bits;
  int64_t longest = 0;
  for (int64_t node = i << bits; node < P7_MIN((i + 1) << bits, a->m.block.rows); node++)
    longest = P7_MAX(longest, a->length[node]);
  a->m.slice_start[i] = longest << bits;
  sum[2] += (double)(longest << bits);
}

/* Over the nodes, rounded up to whole slices. */
P7_KERNEL(p7_blocks_index) {
  const p7_blocks m = p7_sparse_blocks(&a->m);
  const p7_block_row row = p7_blocks_row(&m, (int32_t)i);
  const int32_t length = i < m.shape.rows ? a->length[i] : 0;
  const int32_t *list = a->list + a->csr.start[p7_blocks_first_row(&a->m, i)];
  for (int32_t slot = 0; slot < row.count; slot++)
    m.column[p7_blocks_position(&m, row, slot)] = slot < length ? list[slot] : -1;
}

typedef struct {
  p7_sparse from;
  p7_blocks to; /* zeroed */
  const int32_t *ghost_place;
  int lane_bits; /* 2^this threads share a row */
} p7_blocks_fill_args;

P7_INLINE void p7_blocks_fill_row(const p7_blocks_fill_args *a, const p7_row *from, int lane) {
  const p7_block_shape *shape = &a->to.shape;
  const int32_t node = (from->index + shape->row_lead) / shape->height;
  const int r = from->index + shape->row_lead - node * shape->height;
  const p7_block_row to = p7_blocks_row(&a->to, node);
  const uint32_t width = (uint32_t)shape->width;
  uint32_t last = UINT32_MAX - width; /* the first padded column of the block in `slot` */
  const float slots_per_entry = (float)to.count / (float)(from->count + 1);
  int32_t slot = 0;
  for (int32_t k = lane; k < from->count; k += 1 << a->lane_bits) {
    const p7_entry entry = p7_row_entry(&a->from, from, k);
    const int32_t ghost = entry.column - a->from.columns;
    if (entry.column < 0 || (ghost >= 0 && !a->ghost_place))
      continue;
    const uint32_t padded =
        (uint32_t)(ghost < 0 ? entry.column + shape->column_lead : a->ghost_place[ghost]);
    if (padded - last >= width) {
      const int32_t near =
          a->lane_bits ? P7_MIN((int32_t)((float)k * slots_per_entry), to.count - 1) : slot;
      const int32_t found = p7_blocks_find(&a->to, to, (int32_t)(padded / width), near);
      if (found < 0)
        continue;
      slot = found;
      last = padded / width * width;
    }
    const int64_t position = p7_blocks_position(&a->to, to, slot);
    a->to.value.exact[p7_blocks_place(&a->to, position, r, (int)(padded - last))] = entry.value;
  }
}

/* Over the rows' lanes. Copies the entries whose block there is. */
P7_KERNEL(p7_blocks_fill) {
  const int lane = (int)(i & ((1 << a->lane_bits) - 1));
  p7_row row = p7_row_open(&a->from, (int32_t)(i >> a->lane_bits));
  P7_WITH_OTHER_ROW(row, p7_blocks_fill_row(a, &row, lane))
}
