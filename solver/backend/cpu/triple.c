/* The sparse triple product on the CPU. */
#include "solver/backend/triple.h"

#include <stdlib.h>

typedef struct {
  double *sum;
  int32_t *key;   /* -1: free */
  int32_t *found; /* the keys, in order of arrival */
  int32_t slots, count;
} table;

P7_INLINE uint32_t find_slot(const table *t, int32_t column) {
  uint32_t slot = p7_triple_home(column, t->slots);
  while (t->key[slot] != column && t->key[slot] >= 0)
    slot = (slot + 1) & (uint32_t)(t->slots - 1);
  return slot;
}

/* A table that is over capacity takes no more keys. */
P7_INLINE void add(table *t, int32_t column, double value, bool filling) {
  const uint32_t slot = find_slot(t, column);
  if (t->key[slot] < 0) {
    if (t->count > p7_triple_capacity(t->slots))
      return;
    t->key[slot] = t->found[t->count++] = column;
    t->sum[slot] = 0;
  }
  if (filling)
    t->sum[slot] += value;
}

P7_INLINE void add_csr_row(table *t, const p7_csr *m, int32_t row, double factor, bool filling) {
  for (int64_t at = m->start[row]; at < m->start[row + 1]; at++)
    add(t, m->column[at], filling ? factor * p7_values_get(&m->value, at) : 0, filling);
}

P7_INLINE void add_right_row(table *t, const p7_triple *p, int32_t j, double factor, bool filling) {
  if (j >= p->right.rows) {
    add_csr_row(t, &p->right_ghosts, j - p->right.rows, factor, filling);
  } else if (p->right.form == P7_FORM_CSR) {
    add_csr_row(t, &p->right.rest, j, factor, filling);
  } else {
    const p7_row row = p7_row_open(&p->right, j);
    for (int32_t k = 0; k < row.count; k++) {
      const p7_entry entry = p7_row_entry(&p->right, &row, k);
      if (entry.column >= 0)
        add(t, entry.column, factor * entry.value, filling);
    }
  }
}

P7_INLINE void add_product_row(table *t, const p7_triple *p, int32_t index, bool filling) {
  const p7_row left = p7_triple_left_row(p, index);
  for (int32_t l = 0; l < left.count && t->count <= p7_triple_capacity(t->slots); l++) {
    const p7_entry outer = p7_triple_left_entry(p, &left, l);
    if (outer.column >= p->middle.rows) {
      add_csr_row(t, &p->product_ghosts, outer.column - p->middle.rows, outer.value, filling);
    } else if (outer.column >= 0) {
      const p7_row middle = p7_row_open(&p->middle, outer.column);
      for (int32_t k = 0; k < middle.count; k++) {
        const p7_entry inner = p7_row_entry(&p->middle, &middle, k);
        if (inner.column >= 0)
          add_right_row(t, p, inner.column, outer.value * inner.value, filling);
      }
    }
  }
}

static int compare_columns(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

/* Short rows are ranked by counting, which vectorises and does not branch. */
P7_INLINE void write_sorted(table *t, const p7_csr *out, int64_t start) {
  const bool is_long = t->count > 256;
  if (is_long)
    qsort(t->found, (size_t)t->count, sizeof *t->found, compare_columns);
  for (int32_t k = 0; k < t->count; k++) {
    const int32_t column = t->found[k];
    int32_t rank = is_long ? k : 0;
    for (int32_t other = 0; other < (is_long ? 0 : t->count); other++)
      rank += t->found[other] < column;
    out->column[start + rank] = column;
    out->value.exact[start + rank] = t->sum[find_slot(t, column)];
  }
}

P7_INLINE void run_row(const p7_triple_args *a, table *t, int32_t row, bool filling) {
  const int32_t capacity = p7_triple_capacity(a->slots);
  t->count = 0;
  if (filling && a->out.start[row + 1] - a->out.start[row] > capacity) {
    p7_triple_defer(a, row);
    return;
  }
  memset(t->key, 0xff, (size_t)t->slots * sizeof *t->key);
  add_product_row(t, &a->triple, row, filling);
  if (filling)
    write_sorted(t, &a->out, a->out.start[row]);
  else
    a->out.start[row] = t->count;
  if (t->count > capacity)
    p7_triple_defer(a, row);
}

P7_INLINE void run(const p7_triple_args *args, int64_t begin, int64_t end, bool filling) {
  const p7_triple_args a = *args;
  double sums[P7_TRIPLE_FAST_SLOTS];
  int32_t keys[2 * P7_TRIPLE_FAST_SLOTS];
  for (int64_t team = begin; team < end; team++) {
    table t = {sums, keys, keys + P7_TRIPLE_FAST_SLOTS, a.slots, 0};
    if (a.workspace) {
      t.sum = (double *)((char *)a.workspace + team * a.slots * P7_TRIPLE_SLOT_BYTES);
      t.key = (int32_t *)(t.sum + a.slots);
      t.found = t.key + a.slots;
    }
    for (int64_t item = team; item < a.items; item += a.teams)
      run_row(&a, &t, p7_triple_item(&a, item), filling);
  }
}

P7_VECTORISED static void count_rows(const void *args, int64_t begin, int64_t end, double *sum) {
  (void)sum;
  run(args, begin, end, false);
}

P7_VECTORISED static void fill_rows(const void *args, int64_t begin, int64_t end, double *sum) {
  (void)sum;
  run(args, begin, end, true);
}

p7_cuda_entry p7_triple_count_cuda, p7_triple_fill_cuda;
const p7_kernel p7_triple_count_kernel = {"p7_triple_count", count_rows,
                                          P7_IF_CUDA(p7_triple_count_cuda), 16};
const p7_kernel p7_triple_fill_kernel = {"p7_triple_fill", fill_rows,
                                         P7_IF_CUDA(p7_triple_fill_cuda), 16};
