/* The hash table in which one thread adds up a row of the prolongator, and the row's truncation. */
#ifndef P7_AMG_CLASSICAL_TABLE_H
#define P7_AMG_CLASSICAL_TABLE_H

#include "solver/amg/classical/points.h"

/* Open addressing. A free slot has column -1, and one always stays free. */
typedef struct {
  int32_t *column;
  double *weight;
  uint32_t slots;
} p7_row_table;

/* At most two thirds are taken, which keeps the probes short. */
P7_INLINE int64_t p7_row_table_slots_for(int64_t columns) {
  return columns ? columns + columns / 2 + 1 : 0;
}

/* The slot that holds `column`, or the free one where it belongs. */
P7_INLINE uint32_t p7_row_table_slot(const p7_row_table *table, int32_t column) {
  uint32_t slot = (uint32_t)((uint64_t)((uint32_t)column * 0x9e3779b1U) * table->slots >> 32);
  while (table->column[slot] != column && table->column[slot] >= 0)
    slot = slot + 1 < table->slots ? slot + 1 : 0;
  return slot;
}

/* Returns the column's weight, or NULL if it is not in the table. */
P7_INLINE double *p7_row_table_find(const p7_row_table *table, int32_t column) {
  const uint32_t slot = p7_row_table_slot(table, column);
  return table->column[slot] >= 0 ? &table->weight[slot] : NULL;
}

/* Returns whether the column is new. Without weights, the table is a set. */
P7_INLINE bool p7_row_table_add(const p7_row_table *table, int32_t column, double weight) {
  const uint32_t slot = p7_row_table_slot(table, column);
  const bool fresh = table->column[slot] < 0;
  if (fresh)
    table->column[slot] = column;
  if (table->weight)
    table->weight[slot] = fresh ? weight : table->weight[slot] + weight;
  return fresh;
}

/* Ends the table's use for look-ups: moves the entries to the front, and returns their number. */
P7_INLINE int32_t p7_row_table_pack(const p7_row_table *table, double *total) {
  int32_t count = 0;
  *total = 0;
  for (uint32_t slot = 0; slot < table->slots; slot++) {
    if (table->column[slot] < 0)
      continue;
    *total += table->weight[slot];
    table->column[count] = table->column[slot];
    table->weight[count++] = table->weight[slot];
  }
  return count;
}

/* Orders a row's entries by their fraction of its sum, taken to 16 bits so that rounding errors do
 * not count, and then by a hash of the global row and column. */
P7_INLINE int64_t p7_entry_rank(double fraction, int64_t row, int64_t column) {
  const uint64_t hash = p7_hash(p7_entry_seed(row, column));
  const int64_t rounded = (p7_double_bits(fraction) + ((int64_t)1 << 35)) >> 36;
  return (rounded << 36) + (int64_t)(hash >> 28);
}

/* Moves the `kept` largest of `count` packed entries to the front, and returns their sum. */
P7_INLINE double p7_row_table_truncate(const p7_row_table *table, int32_t count, int32_t kept,
                                       double total, const p7_interpolatory_sets *sets,
                                       int64_t row) {
  const double unit = 1 / total;
  double sum = 0;
  for (int32_t place = 0; place < kept; place++) {
    int32_t best = place;
    int64_t best_rank = -1;
    for (int32_t k = place; k < count; k++) {
      const int64_t id =
          p7_column_id(table->column[k], sets->columns, sets->first, sets->foreign_id);
      const int64_t rank = p7_entry_rank(table->weight[k] * unit, row, id);
      best = rank > best_rank ? k : best;
      best_rank = P7_MAX(rank, best_rank);
    }
    const int32_t column = table->column[best];
    const double weight = table->weight[best];
    table->column[best] = table->column[place];
    table->weight[best] = table->weight[place];
    table->column[place] = column;
    table->weight[place] = weight;
    sum += weight;
  }
  return sum;
}

#endif
