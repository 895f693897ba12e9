// How one lane of a team walks its part of the terms of a row of the triple product.
//
// Every loop runs until the whole warp is done with it. Lanes left to themselves drift apart at the
// atomics and never meet again, which costs a factor of five.
#ifndef P7_BACKEND_CUDA_TRIPLE_TERMS_CUH
#define P7_BACKEND_CUDA_TRIPLE_TERMS_CUH

#include "solver/backend/cuda/triple_table.cuh"

namespace {

// Does a pass meet long rows? `none` has factors whose storage rules them out.
enum class Long { none, deferred, taken };

struct Shape {
  int team;        // threads to a row: a power of two; above 32, the whole block
  int inner_lanes; // of those, the ones that share a row of middle
  // A longer row of left or of middle would hold up its few lanes. The first pass defers it. In
  // later ones a team is a block, which takes a long row of middle as a whole.
  int longest_left, longest_middle;
};

__device__ bool any_lane(bool wish) {
  return __any_sync(~0U, wish);
}

// A row that a lane may lack: index -1 opens an empty one.
__device__ p7_row open_row(const p7_sparse &m, int index) {
  return index >= 0 ? p7_row_open(&m, index) : p7_row{};
}

__device__ p7_entry entry_or_hole(const p7_sparse &m, const p7_row &row, int k) {
  return k < row.count ? p7_row_entry(&m, &row, k) : p7_entry{-1, 0};
}

template <class Take>
__device__ void walk_csr_row(const p7_csr &m, int row, int first, int step, double factor,
                             Take &take) {
  const int64_t end = row >= 0 ? m.start[row + 1] : 0;
  for (int64_t at = row >= 0 ? m.start[row] + first : 0; any_lane(at < end); at += step)
    take(at < end ? m.column[at] : -1, at < end ? factor * p7_values_get(&m.value, at) : 0);
}

// Gives this lane's rows of middle to `inner`, with the first position that is this lane's and the
// factor from left, and its terms that come finished from other ranks to `finished`, as long as
// they are wanted.
template <class Inner, class Finished, class Wanted>
__device__ void walk_lane_terms(const p7_triple &p, int index, Shape shape, int lane, double factor,
                                Inner &inner, Finished &finished, Wanted wanted) {
  const int first = lane & (shape.inner_lanes - 1), shift = __ffs(shape.inner_lanes) - 1;
  const p7_row left = index >= 0 ? p7_triple_left_row(&p, index) : p7_row{};
  for (int l = lane >> shift; any_lane(l < left.count && wanted()); l += shape.team >> shift) {
    const p7_entry outer = l < left.count ? p7_triple_left_entry(&p, &left, l) : p7_entry{-1, 0};
    inner(outer.column < p.middle.rows ? outer.column : -1, first, factor * outer.value);
    if (p.product_ghosts.rows > 0)
      walk_csr_row(p.product_ghosts, outer.column - p.middle.rows, first, shape.inner_lanes,
                   factor * outer.value, finished);
  }
}

constexpr int least_exponent = -950; // keeps the scale finite

// 2^exponent exceeds the sum of the magnitudes of this lane's terms.
__device__ int bound_lane_terms(const p7_triple_args &a, int index, Shape shape, int lane) {
  double bound = 0;
  auto finished = [&](int, double term) { bound += fabs(term); };
  auto inner = [&](int i, int, double factor) {
    if (i >= 0)
      bound +=
          fabs(factor) * a.triple.right_max * __hiloint2double(__ldg(a.triple.middle_bound + i), 0);
  };
  walk_lane_terms(a.triple, index, shape, lane, 1, inner, finished, [] { return true; });
  return (int)((__double_as_longlong(bound) >> 52) & 0x7ff) - 1022;
}

// The ways to read rows of right. Each loads `batch` rows before it adds the first.
struct OneColumn {
  static constexpr int batch = P7_UNROLLED_DIAGONALS;
  int column;

  __device__ void load(const p7_triple_args &a, int j) {
    column = j >= 0 ? __ldg(a.triple.right_column + j) : -1;
  }
  template <class Take>
  __device__ void give(const p7_triple_args &, double factor, Take &take) const {
    take(column, factor);
  }
};

struct ShortRow {
  static constexpr int batch = 2;
  int4 column;
  float4 value;

  __device__ void load(const p7_triple_args &a, int j) {
    column =
        j >= 0 ? __ldg((const int4 *)a.triple.right_rows[j].column) : make_int4(-1, -1, -1, -1);
    value = j >= 0 ? __ldg((const float4 *)a.triple.right_rows[j].value) : float4{};
  }
  template <class Take>
  __device__ void give(const p7_triple_args &, double factor, Take &take) const {
    take(column.x, factor * value.x);
    take(column.y != column.x ? column.y : -1, factor * value.y);
    take(column.z != column.x ? column.z : -1, factor * value.z);
    take(column.w != column.x ? column.w : -1, factor * value.w);
  }
};

struct AnyRow {
  static constexpr int batch = 1;
  int index;

  __device__ void load(const p7_triple_args &, int j) {
    index = j;
  }
  template <class Take>
  __device__ void give(const p7_triple_args &a, double factor, Take &take) const {
    const p7_triple &p = a.triple;
    const p7_row row = open_row(p.right, index < p.right.rows ? index : -1);
    for (int k = 0; any_lane(k < row.count); k++) {
      const p7_entry entry = entry_or_hole(p.right, row, k);
      take(entry.column, factor * entry.value);
    }
    if (p.right_ghosts.rows > 0)
      walk_csr_row(p.right_ghosts, index - p.right.rows, 0, 1, factor, take);
  }
};

// Adds factor * (entries of middle) * right, where read(e) gives entry e of a batch.
template <class Right, class Read, class Take>
__device__ void add_batch(const p7_triple_args &a, Read read, double factor, Take &take) {
  p7_entry entry[Right::batch];
  Right right[Right::batch];
#pragma unroll
  for (int e = 0; e < Right::batch; e++)
    entry[e] = read(e);
#pragma unroll
  for (int e = 0; e < Right::batch; e++)
    right[e].load(a, entry[e].column);
#pragma unroll
  for (int e = 0; e < Right::batch; e++)
    right[e].give(a, factor * entry[e].value, take);
}

// The ways to read the main part of a row of middle without the general cursor, whose branches
// would cost more than the sums. Each returns the first position that it leaves to the cursor.
struct AnyMain {
  template <class Right, class Take>
  static __device__ int add(const p7_triple_args &, const p7_row &, int first, int, double,
                            Take &) {
    return first;
  }
};

// For one lane to a row, and a batch that takes all diagonals.
struct DiaMain {
  template <class Right, class Take>
  static __device__ int add(const p7_triple_args &a, const p7_row &row, int, int, double factor,
                            Take &take) {
    const p7_sparse &m = a.triple.middle;
    const bool coded = m.form == P7_FORM_CODED;
    const double *values = m.value.exact + (coded ? row.main : row.index);
    auto read = [&](int k) {
      const double value = row.count > 0 ? __ldg(values + (coded ? k : m.shift[k])) : 0;
      return p7_entry{value != 0 ? row.index + m.offset[k] : -1, value};
    };
    add_batch<Right>(a, read, factor, take);
    return row.main_count;
  }
};

template <p7_form Form> struct SlicedMain {
  template <class Right, class Take>
  static __device__ int add(const p7_triple_args &a, const p7_row &row, int first, int step,
                            double factor, Take &take) {
    const p7_sparse &m = a.triple.middle;
    const int32_t *columns = m.column + row.main;
    const double *values = m.value.exact + row.main;
    const uint16_t *before = m.jagged.before + (int64_t)(row.index / P7_SLICE) * m.jagged.width;
    // Holes come last, so a lane is done at its first.
    int end = row.main_count;
    for (int k = first; any_lane(k < end); k += Right::batch * step) {
      auto read = [&](int e) {
        const int at = k + e * step;
        const int place = Form == P7_FORM_SELL ? at * P7_SLICE : at < end ? __ldg(before + at) : 0;
        const p7_entry entry = {at < end ? __ldg(columns + place) : -1,
                                at < end ? __ldg(values + place) : 0};
        if (e == Right::batch - 1 && entry.column < 0)
          end = 0;
        return entry;
      };
      add_batch<Right>(a, read, factor, take);
    }
    return row.main_count + first;
  }
};

// The team is a block. Each long row of middle goes to a warp, or if it is very long, to all lanes.
template <class Right, class Take>
__device__ void add_long_rows(const p7_triple_args &a, int index, Shape shape, int lane,
                              double scale, const p7_sum_table &table, Take &take) {
  constexpr int longest_for_a_warp = 1024;
  __shared__ unsigned is_very_long[32];
  const p7_triple &p = a.triple;
  const p7_row left = p7_triple_left_row(&p, index);
  auto add_each = [&](unsigned bits, int first, int own, int lanes) {
    for (; bits; bits &= bits - 1) {
      const p7_entry outer = p7_triple_left_entry(&p, &left, first + __ffs(bits) - 1);
      const p7_row row = p7_row_open(&p.middle, outer.column);
      for (int k = own; any_lane(k < row.count && !table.overflows()); k += Right::batch * lanes)
        add_batch<Right>(
            a, [&](int e) { return entry_or_hole(p.middle, row, k + e * lanes); },
            scale * outer.value, take);
    }
  };
  for (int first = 0; first < left.count; first += shape.team) {
    const int l = first + lane;
    const int i = l < left.count ? p7_triple_left_entry(&p, &left, l).column : -1;
    const int length = open_row(p.middle, i < p.middle.rows ? i : -1).count;
    const bool is_long = length > shape.longest_middle, for_all = length > longest_for_a_warp;
    add_each(__ballot_sync(~0U, is_long && !for_all), l - lane % 32, lane % 32, 32);
    if (__syncthreads_or(table.overflows()))
      return;
    const unsigned found = __ballot_sync(~0U, is_long && for_all);
    if (lane % 32 == 0)
      is_very_long[lane / 32] = found;
    __syncthreads();
    for (int warp = 0; warp < shape.team / 32; warp++)
      add_each(is_very_long[warp], first + 32 * warp, lane, shape.team);
  }
}

template <bool Fill, class Main, class Right, Long Rows>
__device__ void add_lane_terms(const p7_triple_args &a, int index, Shape shape, int lane,
                               double scale, const p7_sum_table &table) {
  constexpr bool listed = Rows == Long::taken;
  p7_adder<Fill> adder{table, index};
  auto inner = [&](int i, int first, double factor) {
    const p7_sparse &middle = a.triple.middle;
    p7_row row = open_row(middle, i);
    if (Rows != Long::none && row.count > shape.longest_middle) {
      table.tally->has_long_row = true;
      row.count = row.main_count = 0;
    }
    const int step = shape.inner_lanes;
    for (int k = Main::template add<Right>(a, row, first, step, factor, adder);
         any_lane(k < row.count); k += Right::batch * step)
      add_batch<Right>(
          a, [&](int e) { return entry_or_hole(middle, row, k + e * step); }, factor, adder);
  };
  walk_lane_terms(a.triple, index, shape, lane, scale, inner, adder,
                  [&] { return !listed || !table.overflows(); });
  if constexpr (listed) {
    __syncthreads();
    if (table.tally->has_long_row)
      add_long_rows<Right>(a, index, shape, lane, scale, table, adder);
  }
  adder.finish();
}

} // namespace

#endif
