// The sparse triple product on the GPU: a team of threads to a row, its table in shared memory.
//
// Every loop runs until the whole warp is done with it. Lanes left to themselves drift apart at the
// atomics and never meet again, which costs a factor of five.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/cuda/triple_table.cuh"

namespace {

struct Shape {
  int team;        // threads to a row: a power of two; above 32, the whole block
  int inner_lanes; // of those, the ones that share a row of middle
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
// factor from left, and its terms that come finished from other ranks to `finished`.
template <class Inner, class Finished>
__device__ void walk_share(const p7_triple &p, int index, Shape shape, int lane, double factor,
                           Inner &inner, Finished &finished) {
  const int first = lane & (shape.inner_lanes - 1), shift = __ffs(shape.inner_lanes) - 1;
  const p7_row left = index >= 0 ? p7_triple_left_row(&p, index) : p7_row{};
  for (int l = lane >> shift; any_lane(l < left.count); l += shape.team >> shift) {
    const p7_entry outer = l < left.count ? p7_triple_left_entry(&p, &left, l) : p7_entry{-1, 0};
    inner(outer.column < p.middle.rows ? outer.column : -1, first, factor * outer.value);
    if (p.product_ghosts.rows > 0)
      walk_csr_row(p.product_ghosts, outer.column - p.middle.rows, first, shape.inner_lanes,
                   factor * outer.value, finished);
  }
}

constexpr int least_exponent = -950; // keeps the scale finite

// 2^exponent exceeds the sum of the magnitudes of this lane's terms.
__device__ int bound_share(const p7_triple_args &a, int index, Shape shape, int lane) {
  const p7_sparse &middle = a.triple.middle;
  double bound = 0;
  auto finished = [&](int, double term) { bound += fabs(term); };
  auto inner = [&](int i, int first, double factor) {
    double magnitude = 0;
    if (shape.inner_lanes == 1 && i >= 0) {
      magnitude = p7_row_measure(&middle, i).magnitude;
    } else {
      const p7_row row = open_row(middle, i);
      for (int k = first; k < row.count; k += shape.inner_lanes)
        magnitude += fabs(p7_row_entry(&middle, &row, k).value);
    }
    bound += fabs(factor) * a.right_max * magnitude;
  };
  walk_share(a.triple, index, shape, lane, 1, inner, finished);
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
    take(column, factor);
  }
};

struct ShortRow {
  static constexpr int batch = 2;
  int4 column;
  float4 value;

  __device__ void load(const p7_triple_args &a, int j) {
    column = j >= 0 ? __ldg((const int4 *)a.right_rows[j].column) : make_int4(-1, -1, -1, -1);
    value = j >= 0 ? __ldg((const float4 *)a.right_rows[j].value) : float4{};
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

template <int Batch>
__device__ void read_entries(const p7_sparse &m, const p7_row &row, int first, int step,
                             p7_entry (&entry)[Batch]) {
#pragma unroll
  for (int e = 0; e < Batch; e++)
    entry[e] = entry_or_hole(m, row, first + e * step);
}

template <bool Fill, class Right>
__device__ void add_share(const p7_triple_args &a, int index, Shape shape, int lane, double scale,
                          const p7_table &table) {
  p7_adder<Fill> adder{table, index};
  auto inner = [&](int i, int first, double factor) {
    const p7_sparse &middle = a.triple.middle;
    const p7_row row = open_row(middle, i);
    for (int k = first; any_lane(k < row.count); k += Right::batch * shape.inner_lanes) {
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
  adder.finish();
}

__device__ void write_sorted(const p7_table &table, const p7_csr &out, int row, Shape shape,
                             int lane, double unit) {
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
                        const p7_table &table) {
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
  if (Fill)
    atomicMax(&table.tally->exponent, bound_share(a, active ? row : -1, shape, lane));
  team_sync(shape);
  const int bits = Fill ? 62 - (__ffs(shape.team) - 1) - table.tally->exponent : 0;
  add_share<Fill, Right>(a, active ? row : -1, shape, lane, ldexp(1.0, bits), table);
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
  __shared__ p7_table_tally tallies[64];
  const int local_team = (int)threadIdx.x / shape.team, lane = (int)threadIdx.x % shape.team;
  const int teams = (int)blockDim.x / shape.team;
  int *words = Fast ? shared_words + local_team * table_words<Fill>(a.slots)
                    : (int *)a.workspace + (int64_t)blockIdx.x * 4 * a.slots;
  const p7_table table = {words,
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
  int team = a.workspace ? 512 : P7_MAX(a.slots / 8, 2);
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
