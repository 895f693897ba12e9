/* The sparse triple product on the CPU. */
#include "solver/backend/triple.h"

#include "solver/backend/prefetch.h"

#include <stdlib.h>

enum {
  GRAIN = 16,                                 /* rows per task: each is hundreds of terms */
  PENDING_CAPACITY = P7_TRIPLE_FAST_SLOTS / 4 /* so sparse a table seldom collides */
};

typedef struct {
  double *sum;    /* 0 in a free slot */
  int32_t *key;   /* -1: free */
  int32_t *found; /* the slots taken, in order of arrival */
  int32_t slots, count, capacity;
} table;

/* The column's slot, or the free one that it would take. The test is written as one comparison,
 * since only that is easy to predict. */
P7_INLINE uint32_t find(const table *t, int32_t column) {
  uint32_t slot = p7_triple_home(column, t->slots);
  while (__builtin_expect((t->key[slot] ^ column) > 0, 0))
    slot = (slot + 1) & (uint32_t)(t->slots - 1);
  return slot;
}

/* No branch asks whether the column is new. A table that is over capacity takes no more. */
P7_INLINE void add(table *t, int32_t column, double value, bool filling) {
  if (__builtin_expect(t->count > t->capacity, 0))
    return;
  const uint32_t slot = find(t, column);
  const bool is_new = t->key[slot] < 0;
  t->found[t->count] = (int32_t)slot;
  t->count += is_new;
  t->key[slot] = column;
  if (filling)
    t->sum[slot] += value;
}

P7_INLINE void vacate(const table *t, int32_t slot) {
  t->key[slot] = -1;
  t->sum[slot] = 0;
}

P7_INLINE void add_csr_row(table *t, const p7_csr *m, int32_t row, double factor, bool filling) {
  for (int64_t at = m->start[row]; at < m->start[row + 1]; at++)
    add(t, m->column[at], filling ? factor * p7_values_get(&m->value, at) : 0, filling);
}

P7_INLINE void add_right_row(table *t, const p7_triple_args *a, int32_t j, double factor,
                             bool filling) {
  const p7_triple *p = &a->triple;
  if (a->triple.right_rows) {
    const p7_short_row *right = &a->triple.right_rows[j];
    if (right->column[0] < 0)
      return;
#pragma GCC unroll P7_SHORT_ROW
    for (int e = 0; e < P7_SHORT_ROW; e++)
      add(t, right->column[e], factor * right->value[e], filling);
  } else if (j >= p->right.rows) {
    add_csr_row(t, &p->right_ghosts, j - p->right.rows, factor, filling);
  } else {
    const p7_row row = p7_row_open(&p->right, j);
    for (int32_t k = 0; k < row.count; k++) {
      const p7_entry entry = p7_row_entry(&p->right, &row, k);
      if (entry.column >= 0)
        add(t, entry.column, factor * entry.value, filling);
    }
  }
}

/* Returns t's new count. The tables are copies, so that they stay in registers. */
static int32_t add_pending(table t, table pending, const p7_triple_args *a, bool filling) {
  for (int32_t k = 0; k < pending.count; k++) {
    const int32_t slot = pending.found[k];
    if (filling)
      add_right_row(&t, a, pending.key[slot], pending.sum[slot], true);
    else
      add_right_row(&t, a, pending.key[slot], 0, false);
    vacate(&pending, slot);
  }
  return t.count;
}

/* t += pending * right, which leaves `pending` empty. */
P7_INLINE void settle(table *t, table *pending, const p7_triple_args *a, bool filling) {
  t->count = add_pending(*t, *pending, a, filling);
  pending->count = 0;
}

/* A row of left * middle meets most of its columns several times. They are summed in `pending`
 * first, unless right only renames them. */
P7_INLINE void add_middle_row(table *t, table *pending, const p7_triple_args *a, const p7_row *row,
                              double outer, bool filling) {
  if (row->form == P7_FORM_SELL && a->triple.right_column)
    p7_prefetch_slices(&a->triple.middle, row->index);
  for (int32_t k = 0; k < row->count; k++) {
    const p7_entry entry = p7_row_entry(&a->triple.middle, row, k);
    if (entry.column < 0)
      continue;
    if (a->triple.right_column) {
      if (a->triple.right_column[entry.column] >= 0)
        add(t, a->triple.right_column[entry.column], outer * entry.value, filling);
    } else {
      if (pending->count == pending->capacity)
        settle(t, pending, a, filling);
      add(pending, entry.column, outer * entry.value, filling);
    }
  }
}

/* The same for DIA, where right only renames columns. All loads come before the first sum. */
P7_INLINE bool add_dia_row(table *t, const p7_triple *p, int32_t i, double outer, bool filling) {
  enum { PREFETCH_ROWS = 16 }; /* two cache lines ahead */
  double value[P7_UNROLLED_DIAGONALS];
  int32_t column[P7_UNROLLED_DIAGONALS];
  if (!p->right_column || !p7_dia_row_read(&p->middle, i, value))
    return false;
  /* The next rows of left go on along these lines, which are too many for the CPU to follow. */
  for (int k = 0; k < P7_UNROLLED_DIAGONALS && p->middle.form == P7_FORM_DIA; k++)
    __builtin_prefetch(p->middle.value.exact + p->middle.shift[k] + i + PREFETCH_ROWS);
  for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++)
    column[k] = value[k] != 0 ? p->right_column[i + p->middle.offset[k]] : -1;
  P7_UNROLL_DIA
  for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++)
    if (column[k] >= 0)
      add(t, column[k], outer * value[k], filling);
  return true;
}

P7_INLINE void add_product_row(table *t, table *pending, const p7_triple_args *a, int32_t index,
                               bool filling) {
  const p7_triple *p = &a->triple;
  const p7_row left = p7_triple_left_row(p, index);
  for (int32_t l = 0; l < left.count && t->count <= t->capacity; l++) {
    const p7_entry outer = p7_triple_left_entry(p, &left, l);
    if (outer.column >= p->middle.rows)
      add_csr_row(t, &p->product_ghosts, outer.column - p->middle.rows, outer.value, filling);
    else if (outer.column >= 0 && !add_dia_row(t, p, outer.column, outer.value, filling))
      P7_WITH_ROW(&p->middle, outer.column, row,
                  add_middle_row(t, pending, a, &row, outer.value, filling));
  }
  settle(t, pending, a, filling);
}

static int compare_columns(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

/* Short rows are ranked by counting, which vectorises and does not branch, but is quadratic. */
P7_INLINE void write_sorted(table *t, int32_t *column, double *value) {
  enum { LONGEST_RANKED = 256, LANES = 16 };
  if (t->count > LONGEST_RANKED) {
    for (int32_t k = 0; k < t->count; k++)
      column[k] = t->key[t->found[k]];
    qsort(column, (size_t)t->count, sizeof *column, compare_columns);
    for (int32_t k = 0; k < t->count; k++)
      value[k] = t->sum[find(t, column[k])];
    return;
  }
  int32_t keys[LONGEST_RANKED];
  for (int32_t k = 0; k < t->count; k++)
    keys[k] = t->key[t->found[k]];
  for (int32_t first = 0; first < t->count; first += LANES) {
    int32_t mine[LANES] = {0};
    int32_t rank[LANES] = {0};
    const int32_t lanes = P7_MIN(LANES, t->count - first);
    memcpy(mine, keys + first, (size_t)lanes * sizeof *keys);
    for (int32_t other = 0; other < t->count; other++)
#pragma omp simd
      for (int l = 0; l < LANES; l++)
        rank[l] += keys[other] < mine[l];
    for (int32_t l = 0; l < lanes; l++) {
      column[rank[l]] = mine[l];
      value[rank[l]] = t->sum[t->found[first + l]];
    }
  }
}

P7_INLINE void count_row(const p7_triple_args *a, table *t, table *pending, int32_t row,
                         bool stashing) {
  const p7_triple_stash *stash = &a->stash;
  add_product_row(t, pending, a, row, stashing);
  a->out.start[row] = t->count;
  if (t->count > t->capacity) {
    p7_triple_defer(a, row);
  } else if (stashing) {
    const int64_t place = p7_atomic_add(stash->used, t->count);
    stash->place[row] = place + t->count <= stash->room ? place : -1;
    if (stash->place[row] >= 0)
      write_sorted(t, stash->column + place, stash->value + place);
  }
}

P7_INLINE void fill_row(const p7_triple_args *a, table *t, table *pending, int32_t row) {
  const int64_t start = a->out.start[row];
  const int64_t length = a->out.start[row + 1] - start;
  int32_t *column = a->out.column + start;
  double *value = a->out.value.exact + start;
  if (a->stash.place && a->stash.place[row] >= 0) {
    memcpy(column, a->stash.column + a->stash.place[row], (size_t)length * sizeof *column);
    memcpy(value, a->stash.value + a->stash.place[row], (size_t)length * sizeof *value);
  } else if (length > t->capacity) {
    p7_triple_defer(a, row);
  } else {
    add_product_row(t, pending, a, row, true);
    if (t->count == length)
      write_sorted(t, column, value);
    else
      p7_atomic_max(a->misfit, 1);
  }
}

P7_INLINE void draft_row(const p7_triple_args *a, table *t, table *pending, int32_t row) {
  const int64_t room = p7_triple_capacity(a->slots);
  add_product_row(t, pending, a, row, true);
  a->out.start[row] = t->count;
  if (t->count > room)
    p7_triple_defer(a, row);
  else
    write_sorted(t, a->out.column + row * room, a->out.value.exact + row * room);
}

/* `memory` has P7_TRIPLE_SLOT_BYTES for each slot. */
static table table_in(double *memory, int32_t slots, int32_t capacity) {
  memset(memory, 0, (size_t)slots * sizeof *memory);
  int32_t *key = memset(memory + slots, 0xff, (size_t)slots * sizeof *key);
  return (table){memory, key, key + slots, slots, 0, capacity};
}

typedef enum { COUNTING, STASHING, DRAFTING, FILLING } pass;

/* A table on the stack has all the slots that there may be, since sparse tables seldom collide. */
P7_INLINE void run(const p7_triple_args *args, int64_t begin, int64_t end, pass kind) {
  enum { SLOT_WORDS = P7_TRIPLE_SLOT_BYTES / sizeof(double), FAST = P7_TRIPLE_FAST_SLOTS };
  const p7_triple_args a = *args;
  union {
    double sums[SLOT_WORDS * FAST];
    int32_t keys[2 * SLOT_WORDS * FAST];
  } stack[2];
  const int32_t slots = a.workspace ? a.slots : FAST;
  double *memory = a.workspace ? (double *)a.workspace + begin * slots * SLOT_WORDS : stack[0].sums;
  table t = table_in(memory, slots, p7_triple_capacity(slots));
  table pending = table_in(stack[1].sums, FAST, PENDING_CAPACITY);
  for (int64_t team = begin; team < end; team++)
    for (int64_t item = a.first_team + team; item < a.items; item += a.teams) {
      if (kind == FILLING)
        fill_row(&a, &t, &pending, p7_triple_item(&a, item));
      else if (kind == DRAFTING)
        draft_row(&a, &t, &pending, p7_triple_item(&a, item));
      else
        count_row(&a, &t, &pending, p7_triple_item(&a, item), kind == STASHING);
      while (t.count > 0)
        vacate(&t, t.found[--t.count]);
    }
}

P7_VECTORISED static void count_rows(const void *args, int64_t begin, int64_t end, double *sum) {
  (void)sum;
  if (((const p7_triple_args *)args)->stash.place)
    run(args, begin, end, STASHING);
  else
    run(args, begin, end, COUNTING);
}

P7_VECTORISED static void fill_rows(const void *args, int64_t begin, int64_t end, double *sum) {
  (void)sum;
  if (((const p7_triple_args *)args)->drafting)
    run(args, begin, end, DRAFTING);
  else
    run(args, begin, end, FILLING);
}

p7_cuda_entry p7_triple_count_cuda, p7_triple_fill_cuda;
const p7_kernel p7_triple_count_kernel = {"p7_triple_count", count_rows,
                                          P7_IF_CUDA(p7_triple_count_cuda), GRAIN};
const p7_kernel p7_triple_fill_kernel = {"p7_triple_fill", fill_rows,
                                         P7_IF_CUDA(p7_triple_fill_cuda), GRAIN};
