// The hash table in which a team of threads sums one row of a product.
//
// Sums are kept in 64-bit fixed point, scaled by a bound on the row. Integer additions commute, so
// the team may add in any order and the result still repeats bit for bit.
#ifndef P7_BACKEND_CUDA_TRIPLE_TABLE_CUH
#define P7_BACKEND_CUDA_TRIPLE_TABLE_CUH

#include "solver/backend/triple.h"

struct p7_sum_table_tally {
  int count, exponent;
  bool has_long_row; // of left or of middle
};

struct p7_sum_table {
  int *key, *found; // found: the keys, in order of arrival
  unsigned *low, *high;
  p7_sum_table_tally *tally;
  int slots;
  bool is_large; // so that searching it to the end would take long

  // The row then goes to a larger table, so its other terms do not matter.
  __device__ bool overflows() const {
    return *(volatile int *)&tally->count > p7_triple_capacity(slots);
  }

  // The whole warp calls this; a lane with nothing to insert passes -1. Returns the column's slot,
  // or -1 if there is none.
  __device__ int insert(int column) const {
    unsigned slot = p7_triple_home(column, slots);
    bool searching = column >= 0 && key[slot] != column;
    for (int probe = 0; __any_sync(~0U, searching && !(is_large && overflows())) && probe < slots;
         probe++) {
      if (searching) {
        const int seen = atomicCAS(&key[slot], -1, column);
        if (seen < 0)
          found[atomicAdd(&tally->count, 1)] = column;
        searching = seen >= 0 && seen != column;
        slot = (slot + searching) & (slots - 1);
      }
    }
    return column >= 0 && !searching ? (int)slot : -1;
  }

  __device__ void add(int slot, long long term) const {
    const unsigned bottom = (unsigned)term;
    const unsigned carry = atomicAdd(&low[slot], bottom) > ~bottom;
    atomicAdd(&high[slot], (unsigned)(term >> 32) + carry);
  }

  __device__ long long sum(int column) const {
    unsigned slot = p7_triple_home(column, slots);
    while (key[slot] != column)
      slot = (slot + 1) & (slots - 1);
    return (long long)((unsigned long long)high[slot] << 32 | low[slot]);
  }
};

// One thread's way into the table; the whole warp calls it together. Most terms of a Galerkin
// product fall on the diagonal: those are added up in a register first.
template <bool Fill> struct p7_adder {
  const p7_sum_table &table;
  int diagonal;
  double diagonal_sum = 0;
  bool has_diagonal = false, full = false;

  __device__ void deposit(int column, double term) {
    const int slot = table.insert(full ? -1 : column);
    full |= column >= 0 && slot < 0;
    if (Fill && slot >= 0)
      table.add(slot, __double2ll_rn(term));
  }

  __device__ void operator()(int column, double term) {
    const bool on_diagonal = column == diagonal;
    has_diagonal |= on_diagonal;
    diagonal_sum += on_diagonal ? term : 0;
    deposit(on_diagonal ? -1 : column, term);
  }

  __device__ void finish() {
    deposit(has_diagonal ? diagonal : -1, diagonal_sum);
  }
};

#endif
