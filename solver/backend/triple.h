/* Rows of the sparse product left * middle * right, each summed in a hash table of its own, so that
 * middle * right is never stored. */
#ifndef P7_BACKEND_TRIPLE_H
#define P7_BACKEND_TRIPLE_H

#include "solver/backend/sparse.h"

P7_BEGIN_C

enum { P7_SHORT_ROW = 4 };

/* A row that one memory sector holds. It is padded with zeros in its first column, which is -1 if
 * the row is empty. */
typedef struct __attribute__((aligned(32))) {
  int32_t column[P7_SHORT_ROW];
  float value[P7_SHORT_ROW];
} p7_short_row;

typedef struct {
  bool has_left; /* else row k of the product is row pick[k], or k, of middle * right */
  const int32_t *pick;
  int32_t rows;
  p7_sparse left, middle, right; /* none in P7_FORM_BLOCKS */
  p7_csr right_ghosts;           /* the rows of right for the ghost columns of middle */
  p7_csr product_ghosts;         /* the rows of middle * right for the ghost columns of left */
  /* Copies of right and its ghosts that are faster to gather from, if its rows allow one. */
  const int32_t *right_column; /* a single 1 in each row, or none: -1 */
  const p7_short_row *right_rows;
  /* The GPU's bounds on a row's sums: no entry of right or its ghosts is above right_max, and
   * middle_bound has the upper word of a double above the l1 norm of each row of middle. */
  double right_max;
  const int32_t *middle_bound;
} p7_triple;

/* Where the CPU's counting pass leaves whole rows, as long as there is room, for the filling pass
 * to copy. */
typedef struct {
  int64_t *place; /* of each row, or -1; NULL: there is no stash */
  int64_t *used, room;
  int32_t *column;
  double *value;
} p7_triple_stash;

enum {
  P7_TRIPLE_SLOT_BYTES = 16,
  P7_TRIPLE_FAST_SLOTS = 2048 /* fit a block's shared memory; more lie in `workspace` */
};

/* One pass. Index t of a launch over `teams` indices takes items t, t + teams, ... Item k is row
 * list[k], or k * stride. A row that exceeds the table's capacity is appended to `deferred`. */
typedef struct {
  p7_triple triple;
  p7_csr out;    /* without columns, the pass counts into out.start; else it fills sorted rows */
  bool drafting; /* a filling pass counts too, and gives each row room for a full table */
  const int32_t *list;
  int32_t items, stride, teams;
  int32_t slots; /* a power of two */
  void *workspace;
  int32_t *deferred;
  int64_t *deferred_count;
  int64_t *misfit; /* set if a row to fill has not the length that out.start gives it */
  p7_triple_stash stash;
  int64_t first_team; /* the CPU takes a pass in pieces */
} p7_triple_args;

extern const p7_kernel p7_triple_count_kernel, p7_triple_fill_kernel;

/* A probe of a table in slow memory takes long, and a warp waits for its longest search. */
P7_INLINE int32_t p7_triple_capacity(int32_t slots) {
  return slots <= P7_TRIPLE_FAST_SLOTS ? slots - slots / 4 : slots / 4;
}

P7_INLINE int32_t p7_triple_item(const p7_triple_args *a, int64_t k) {
  return a->list ? a->list[k] : (int32_t)k * a->stride;
}

P7_INLINE void p7_triple_defer(const p7_triple_args *a, int32_t row) {
  a->deferred[p7_atomic_add(a->deferred_count, 1)] = row;
}

P7_INLINE uint32_t p7_triple_home(int32_t column, int32_t slots) {
  return (uint32_t)(((uint64_t)((uint32_t)column * 2654435769U) * (uint32_t)slots) >> 32);
}

P7_INLINE p7_row p7_triple_left_row(const p7_triple *t, int32_t row) {
  if (t->has_left)
    return p7_row_open(&t->left, row);
  const p7_row single = {0, 0, t->pick ? t->pick[row] : row, 0, 1, P7_FORM_CSR};
  return single;
}

P7_INLINE p7_entry p7_triple_left_entry(const p7_triple *t, const p7_row *row, int32_t k) {
  if (t->has_left)
    return p7_row_entry(&t->left, row, k);
  const p7_entry one = {row->index, 1};
  return one;
}

P7_END_C
#endif
