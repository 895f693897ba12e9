// The sparse triple product on the GPU: a team of threads to a row, its table in shared memory.
//
// Sums are kept in 64-bit fixed point, scaled by a bound on the row. Integer additions commute, so
// the team may add in any order and the result still repeats bit for bit.
#include "solver/amg/tune.h"
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/triple.h"

namespace {

struct Shape {
  int team;        // threads to a row: a power of two; above 32, the whole block
  int inner_lanes; // of those, the ones that share a row of middle
};

struct Tally {
  int count, exponent;
};

struct Table {
  int *key, *found;
  unsigned *low, *high;
  Tally *tally;
  int slots;

  // Returns the column's slot, or -1 if the table is full.
  __device__ int insert(int column) const {
    unsigned slot = p7_triple_home(column, slots);
    for (int probe = 0; probe < slots; probe++, slot = (slot + 1) & (slots - 1)) {
      int seen = *(volatile int *)&key[slot];
      if (seen < 0)
        seen = atomicCAS(&key[slot], -1, column);
      if (seen < 0)
        found[atomicAdd(&tally->count, 1)] = column;
      if (seen < 0 || seen == column)
        return (int)slot;
    }
    return -1;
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

// One thread's way into the table. Most terms of a Galerkin product fall on the diagonal: those are
// added up in a register first.
template <bool Fill> struct Adder {
  const Table &table;
  int diagonal;
  double diagonal_sum = 0;
  bool has_diagonal = false, full = false;

  __device__ void deposit(int column, double term) {
    const int slot = full ? -1 : table.insert(column);
    full = slot < 0;
    if (Fill && !full)
      table.add(slot, __double2ll_rn(term));
  }

  __device__ void operator()(int column, double term) {
    if (column != diagonal) {
      deposit(column, term);
    } else {
      has_diagonal = true;
      diagonal_sum += term;
    }
  }
};

template <class Take>
__device__ void walk_csr_row(const p7_csr &m, int row, int first, int step, double factor,
                             Take &take) {
  const int64_t end = m.start[row + 1];
  for (int64_t at = m.start[row] + first; at < end; at += step)
    take(m.column[at], factor * p7_values_get(&m.value, at));
}

template <class Take>
__device__ void walk_row(const p7_sparse &m, int index, int first, int step, double factor,
                         Take &take) {
  const p7_row row = p7_row_open(&m, index);
  for (int k = first; k < row.count; k += step) {
    const p7_entry entry = p7_row_entry(&m, &row, k);
    if (entry.column >= 0)
      take(entry.column, factor * entry.value);
  }
}

// Gives this lane's rows of middle to `inner`, with their factors from left and the first position
// that is this lane's, and its terms that come finished from other ranks to `finished`.
template <class Inner, class Finished>
__device__ void walk_share(const p7_triple &p, int index, Shape shape, int lane, double factor,
                           Inner &inner, Finished &finished) {
  const int first = lane & (shape.inner_lanes - 1), shift = __ffs(shape.inner_lanes) - 1;
  const p7_row left = p7_triple_left_row(&p, index);
  for (int l = lane >> shift; l < left.count; l += shape.team >> shift) {
    const p7_entry outer = p7_triple_left_entry(&p, &left, l);
    if (outer.column >= p.middle.rows)
      walk_csr_row(p.product_ghosts, outer.column - p.middle.rows, first, shape.inner_lanes,
                   factor * outer.value, finished);
    else if (outer.column >= 0)
      inner(outer.column, first, factor * outer.value);
  }
}

constexpr int least_exponent = -950; // keeps the scale finite

// 2^exponent exceeds the sum of the magnitudes of this lane's terms.
__device__ int bound_share(const p7_triple_args &a, int row, Shape shape, int lane) {
  double bound = 0;
  auto finished = [&](int, double term) { bound += fabs(term); };
  auto inner = [&](int i, int first, double factor) {
    if (shape.inner_lanes == 1)
      bound += fabs(factor) * a.right_max * p7_row_measure(&a.triple.middle, i).magnitude;
    else
      walk_row(a.triple.middle, i, first, shape.inner_lanes, factor * a.right_max, finished);
  };
  walk_share(a.triple, row, shape, lane, 1, inner, finished);
  return (int)((__double_as_longlong(bound) >> 52) & 0x7ff) - 1022;
}

// The ways to read rows of right. Each loads `batch` rows before it adds the first.
struct OneColumn {
  static constexpr int batch = P7_UNROLLED_DIAGONALS;
  int column;

  __device__ void load(const p7_triple_args &a, int j) {
    column = j >= 0 ? __ldg(a.right_column + j) : -1;
  }
  template <class Take>
  __device__ void give(const p7_triple_args &, double factor, Take &take) const {
    if (column >= 0)
      take(column, factor);
  }
};

struct ShortRow {
  static constexpr int batch = 2;
  int4 column;
  float4 value;

  __device__ void load(const p7_triple_args &a, int j) {
    column = j >= 0 ? __ldg((const int4 *)a.right_rows[j].column) : make_int4(-1, -1, -1, -1);
    value = __ldg((const float4 *)a.right_rows[max(j, 0)].value);
  }
  template <class Take>
  __device__ void give(const p7_triple_args &, double factor, Take &take) const {
    if (column.x >= 0)
      take(column.x, factor * value.x);
    if (column.y != column.x)
      take(column.y, factor * value.y);
    if (column.z != column.x)
      take(column.z, factor * value.z);
    if (column.w != column.x)
      take(column.w, factor * value.w);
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
    if (index >= a.triple.right.rows)
      walk_csr_row(a.triple.right_ghosts, index - a.triple.right.rows, 0, 1, factor, take);
    else if (index >= 0)
      walk_row(a.triple.right, index, 0, 1, factor, take);
  }
};

template <int Batch>
__device__ void read_entries(const p7_sparse &m, const p7_row &row, int first, int step,
                             p7_entry (&entry)[Batch]) {
#pragma unroll
  for (int e = 0; e < Batch; e++)
    entry[e] =
        first + e * step < row.count ? p7_row_entry(&m, &row, first + e * step) : p7_entry{-1, 0};
}

template <bool Fill, class Right>
__device__ void add_share(const p7_triple_args &a, int index, Shape shape, int lane, double scale,
                          const Table &table) {
  Adder<Fill> adder{table, index};
  auto inner = [&](int i, int first, double factor) {
    const p7_sparse &middle = a.triple.middle;
    const p7_row row = p7_row_open(&middle, i);
    for (int k = first; k < row.count; k += Right::batch * shape.inner_lanes) {
      p7_entry entry[Right::batch];
      Right right[Right::batch];
      read_entries(middle, row, k, shape.inner_lanes, entry);
#pragma unroll
      for (int e = 0; e < Right::batch; e++)
        right[e].load(a, entry[e].column);
#pragma unroll
      for (int e = 0; e < Right::batch; e++)
        right[e].give(a, factor * entry[e].value, adder);
    }
  };
  walk_share(a.triple, index, shape, lane, scale, inner, adder);
  if (adder.has_diagonal)
    adder.deposit(index, adder.diagonal_sum);
}

__device__ void write_sorted(const Table &table, const p7_csr &out, int row, Shape shape, int lane,
                             double unit) {
  const int count = table.tally->count;
  for (int k = lane; k < count; k += shape.team) {
    const int column = table.found[k];
    int rank = 0;
    for (int other = 0; other < count; other++)
      rank += table.found[other] < column;
    out.column[out.start[row] + rank] = column;
    out.value.exact[out.start[row] + rank] = unit * (double)table.sum(column);
  }
}

__device__ void team_sync(Shape shape) {
  if (shape.team > 32)
    __syncthreads();
  else
    __syncwarp();
}

// All threads of a block pass every barrier; `row` is -1 for a team without work.
template <bool Fill, class Right>
__device__ void run_row(const p7_triple_args &a, int row, Shape shape, int lane,
                        const Table &table) {
  const int capacity = p7_triple_capacity(a.slots);
  const int64_t length = Fill && row >= 0 ? a.out.start[row + 1] - a.out.start[row] : 0;
  const bool too_long = length > capacity;
  const bool active = row >= 0 && !too_long;
  for (int slot = lane; slot < a.slots; slot += shape.team) {
    table.key[slot] = -1;
    if (Fill)
      table.low[slot] = table.high[slot] = 0;
  }
  if (lane == 0)
    *table.tally = {0, least_exponent};
  team_sync(shape);
  if (Fill && active)
    atomicMax(&table.tally->exponent, bound_share(a, row, shape, lane));
  team_sync(shape);
  const int bits = Fill ? 62 - (__ffs(shape.team) - 1) - table.tally->exponent : 0;
  if (active)
    add_share<Fill, Right>(a, row, shape, lane, ldexp(1.0, bits), table);
  team_sync(shape);
  if (Fill && active && table.tally->count != length)
    p7_atomic_max(a.misfit, 1);
  else if (Fill && active)
    write_sorted(table, a.out, row, shape, lane, ldexp(1.0, -bits));
  if (!Fill && active && lane == 0)
    a.out.start[row] = table.tally->count;
  if (lane == 0 && (Fill ? too_long : table.tally->count > capacity))
    p7_triple_defer(&a, row);
  team_sync(shape);
}

// The padding puts the tables of a warp's teams in different banks.
template <bool Fill> __host__ __device__ int64_t table_words(int slots) {
  return (Fill ? 4 : 2) * (int64_t)slots + 1;
}

template <bool Fill, bool Fast, class Right>
__global__ void __launch_bounds__(512, 2)
    triple(const __grid_constant__ p7_triple_args a, Shape shape) {
  extern __shared__ int shared_words[];
  __shared__ Tally tallies[64];
  const int local_team = (int)threadIdx.x / shape.team, lane = (int)threadIdx.x % shape.team;
  const int teams = (int)blockDim.x / shape.team;
  int *words = Fast ? shared_words + local_team * table_words<Fill>(a.slots)
                    : (int *)a.workspace + (int64_t)blockIdx.x * 4 * a.slots;
  const Table table = {words,
                       words + a.slots,
                       (unsigned *)words + 2 * (int64_t)a.slots,
                       (unsigned *)words + 3 * (int64_t)a.slots,
                       &tallies[local_team],
                       a.slots};
  for (int64_t first = (int64_t)blockIdx.x * teams; first < a.items;
       first += (int64_t)gridDim.x * teams) {
    const int64_t item = first + local_team;
    run_row<Fill, Right>(a, item < a.items ? p7_triple_item(&a, item) : -1, shape, lane, table);
  }
}

double mean_length(const p7_sparse &m) {
  const double main = m.form == P7_FORM_SLICED ? (double)m.stored : (double)m.diagonals * m.rows;
  return (main + (double)m.rest.entries) / P7_MAX(m.rows, 1);
}

// A team is large enough to keep shared memory from limiting occupancy, and to fill the card.
Shape choose_shape(const p7_device *device, const p7_triple_args &a) {
  const double outer = a.triple.has_left ? mean_length(a.triple.left) : 1;
  const double pairs = outer * mean_length(a.triple.middle);
  int team = a.workspace ? 512 : P7_MAX(a.slots / (int)TUNE("TEAM", 8), 2);
  while (team < 512 && team < pairs &&
         (pairs > 32.0 * team || (int64_t)a.items * team < device->multiprocessors * 2048))
    team *= 2;
  int outer_lanes = 1;
  while (outer_lanes < team && 3 * outer_lanes <= outer)
    outer_lanes *= 2;
  return {team, team / outer_lanes};
}

template <bool Fill> void launch(p7_device *device, const p7_triple_args &a) {
  const Shape shape = choose_shape(device, a);
  if (a.workspace) {
    triple<Fill, false, AnyRow><<<a.teams, shape.team, 0, device->stream>>>(a, shape);
    return;
  }
  const int teams = shape.team > 32 ? 1 : 128 / shape.team;
  const size_t bytes = sizeof(int) * teams * table_words<Fill>(a.slots);
  const auto kernel = a.right_column ? triple<Fill, true, OneColumn>
                      : a.right_rows ? triple<Fill, true, ShortRow>
                                     : triple<Fill, true, AnyRow>;
  kernel<<<(unsigned)p7_divide_up(a.items, teams), teams * shape.team, bytes, device->stream>>>(
      a, shape);
}

} // namespace

extern "C" void p7_triple_count_cuda(p7_device *device, const void *args, int64_t) {
  launch<false>(device, *static_cast<const p7_triple_args *>(args));
}

extern "C" void p7_triple_fill_cuda(p7_device *device, const void *args, int64_t) {
  launch<true>(device, *static_cast<const p7_triple_args *>(args));
}
