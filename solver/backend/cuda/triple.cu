// The sparse triple product on the GPU: a team of threads to a row, its table in shared memory.
#define P7_WITHOUT_BLOCKS
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/cuda/triple_terms.cuh"

namespace {

constexpr int largest_team = 512, smallest_team = 2;
constexpr int small_block = 128;       // teams within a warp share a block of this size
constexpr int slots_per_lane = 8;      // more would let shared memory limit the occupancy
constexpr int pairs_per_lane = 32;     // of entries of left and middle; with more a team grows
constexpr int resident_threads = 2048; // of a multiprocessor
constexpr int outer_per_lane = 3; // lanes divide a row of left while each gets half as many entries
constexpr int longest_ranked = 384;
constexpr int smallest_listed_team = 64;
// A row of a factor is long if it has so many times the mean, and so many entries for each lane.
constexpr int long_per_mean = 6, long_per_lane = 24;

// Batcher's bitonic sort of the keys found, by a team that is a block.
__device__ void sort_found(const p7_sum_table &table, int count, Shape shape, int lane) {
  const int padded = 1 << (32 - __clz(count - 1));
  for (int k = count + lane; k < padded; k += shape.team)
    table.found[k] = INT_MAX;
  __syncthreads();
  for (int run = 2; run <= padded; run *= 2)
    for (int gap = run / 2; gap > 0; gap /= 2) {
      for (int pair = lane; pair < padded / 2; pair += shape.team) {
        const int low = 2 * pair - (pair & (gap - 1));
        const int one = table.found[low], other = table.found[low + gap];
        const bool ascends = !(low & run);
        table.found[low] = ascends ? min(one, other) : max(one, other);
        table.found[low + gap] = ascends ? max(one, other) : min(one, other);
      }
      __syncthreads();
    }
}

// A short row is ranked by counting.
__device__ void write_sorted(const p7_sum_table &table, const p7_csr &out, int64_t start,
                             Shape shape, int lane, double unit, bool may_sort) {
  const int count = table.tally->count;
  const bool sorts = may_sort && shape.team > 32 && count > longest_ranked;
  if (sorts)
    sort_found(table, count, shape, lane);
  for (int k = lane; k < count; k += shape.team) {
    const int column = table.found[k];
    int rank = sorts ? k : 0;
    for (int other = 0; other < count && !sorts; other++)
      rank += table.found[other] < column;
    out.column[start + rank] = column;
    out.value.exact[start + rank] = unit * (double)table.sum(column);
  }
}

__device__ void team_sync(Shape shape) {
  if (shape.team > 32)
    __syncthreads();
  else
    __syncwarp();
}

// All threads of a block pass every barrier; `row` is -1 for a team without work.
template <bool Fill, class Main, class Right, Long Rows>
__device__ void run_row(const p7_triple_args &a, int row, Shape shape, int lane,
                        const p7_sum_table &table) {
  if (Rows == Long::taken && row >= 0 && p7_triple_left_row(&a.triple, row).count > shape.team) {
    shape.longest_middle -= long_per_lane * (shape.inner_lanes - 1);
    shape.inner_lanes = 1; // every lane has rows of middle of its own
  }
  const int capacity = p7_triple_capacity(a.slots);
  const bool counts = !Fill || a.drafting;
  const int64_t length = !counts && row >= 0 ? a.out.start[row + 1] - a.out.start[row] : 0;
  const bool too_long = length > capacity;
  const bool long_left = Rows == Long::deferred && row >= 0 &&
                         p7_triple_left_row(&a.triple, row).count > shape.longest_left;
  const bool active = row >= 0 && !too_long && !long_left;
  for (int slot = lane; slot < a.slots; slot += shape.team) {
    table.key[slot] = -1;
    if (Fill)
      table.low[slot] = table.high[slot] = 0;
  }
  if (lane == 0)
    *table.tally = {0, least_exponent, long_left};
  team_sync(shape);
  if (Fill)
    atomicMax(&table.tally->exponent, bound_lane_terms(a, active ? row : -1, shape, lane));
  team_sync(shape);
  const int bits = Fill ? 62 - (__ffs(shape.team) - 1) - table.tally->exponent : 0;
  add_lane_terms<Fill, Main, Right, Rows>(a, active ? row : -1, shape, lane, ldexp(1.0, bits),
                                          table);
  team_sync(shape);
  const bool postponed = Rows == Long::deferred && table.tally->has_long_row;
  const int count = postponed ? capacity + 1 : table.tally->count;
  if (!counts && active && !postponed && count != length)
    p7_atomic_max(a.misfit, 1);
  else if (Fill && active && count <= capacity)
    write_sorted(table, a.out, counts ? (int64_t)row * capacity : a.out.start[row], shape, lane,
                 ldexp(1.0, -bits), Rows != Long::none);
  else if (Fill && counts && postponed && row >= 0 && lane == 0)
    a.out.column[(int64_t)row * capacity] = -1;
  if (counts && row >= 0 && lane == 0)
    a.out.start[row] = count;
  if (lane == 0 && (counts ? count > capacity : too_long || postponed))
    p7_triple_defer(&a, row);
  team_sync(shape);
}

// The padding puts the tables of a warp's teams in different banks.
template <bool Fill> __host__ __device__ int64_t table_words(int slots) {
  return (Fill ? 4 : 2) * (int64_t)slots + 1;
}

template <bool Fill, bool Fast, class Main, class Right, Long Rows = Long::deferred>
__global__ void __launch_bounds__(largest_team, 2)
    triple(const __grid_constant__ p7_triple_args a, Shape shape) {
  extern __shared__ int shared_words[];
  __shared__ p7_sum_table_tally tallies[small_block / smallest_team];
  const int local_team = (int)threadIdx.x / shape.team, lane = (int)threadIdx.x % shape.team;
  const int teams = (int)blockDim.x / shape.team;
  int *words = Fast ? shared_words + local_team * table_words<Fill>(a.slots)
                    : (int *)a.workspace + (int64_t)blockIdx.x * 4 * a.slots;
  const p7_sum_table table = {words,
                              words + a.slots,
                              (unsigned *)words + 2 * (int64_t)a.slots,
                              (unsigned *)words + 3 * (int64_t)a.slots,
                              &tallies[local_team],
                              a.slots,
                              Rows == Long::taken};
  for (int64_t first = (int64_t)blockIdx.x * teams; first < a.items;
       first += (int64_t)gridDim.x * teams) {
    const int64_t item = first + local_team;
    run_row<Fill, Main, Right, Rows>(a, item < a.items ? p7_triple_item(&a, item) : -1, shape, lane,
                                     table);
  }
}

bool is_listed(const p7_triple_args &a) {
  return a.list || a.workspace;
}

// A team is large enough to keep shared memory from limiting occupancy, and to fill the card. The
// rows that an earlier pass has listed are far longer than the mean.
Shape choose_shape(const p7_device *device, const p7_triple_args &a) {
  const double outer = a.triple.has_left ? p7_sparse_mean_length(&a.triple.left) : 1;
  const double inner = p7_sparse_mean_length(&a.triple.middle);
  const double pairs = outer * inner;
  const bool listed = is_listed(a);
  int team = a.workspace
                 ? largest_team
                 : P7_MAX(a.slots / slots_per_lane, listed ? smallest_listed_team : smallest_team);
  while (team < largest_team && (listed || team < pairs) &&
         (pairs > (double)pairs_per_lane * team ||
          (int64_t)a.items * team < device->multiprocessors * resident_threads))
    team *= 2;
  int outer_lanes = 1;
  while (outer_lanes < team && (outer_per_lane * outer_lanes <= outer ||
                                (listed && a.triple.has_left && team > outer_lanes * inner)))
    outer_lanes *= 2;
  auto longest = [](double mean, int lanes) {
    return (int)fmin(long_per_mean * mean + long_per_lane * lanes, INT_MAX);
  };
  return {team, team / outer_lanes, longest(outer, outer_lanes),
          longest(inner, team / outer_lanes)};
}

template <bool Fill, bool Fast> auto choose_listed_kernel(const p7_triple_args &a) {
  if (a.triple.right_column)
    return triple<Fill, Fast, AnyMain, OneColumn, Long::taken>;
  return a.triple.right_rows ? triple<Fill, Fast, AnyMain, ShortRow, Long::taken>
                             : triple<Fill, Fast, AnyMain, AnyRow, Long::taken>;
}

template <bool Fill, class Right> auto choose_main(const p7_sparse &middle) {
  if (!middle.value.exact || !p7_is_sliced(middle.form))
    return triple<Fill, true, AnyMain, Right>;
  return middle.form == P7_FORM_SELL ? triple<Fill, true, SlicedMain<P7_FORM_SELL>, Right>
                                     : triple<Fill, true, SlicedMain<P7_FORM_JAGGED>, Right>;
}

template <bool Fill> auto choose_kernel(const p7_triple_args &a, Shape shape) {
  const p7_sparse &middle = a.triple.middle;
  const bool dia =
      middle.value.exact && middle.diagonals == OneColumn::batch && shape.inner_lanes == 1;
  if (is_listed(a))
    return choose_listed_kernel<Fill, true>(a);
  const bool even = a.triple.has_left && a.triple.left.rest.rows == 0 && middle.rest.rows == 0;
  if (even && dia && a.triple.right_column)
    return triple<Fill, true, DiaMain, OneColumn, Long::none>;
  if (even && middle.value.exact && middle.form == P7_FORM_SELL && a.triple.right_rows)
    return triple<Fill, true, SlicedMain<P7_FORM_SELL>, ShortRow, Long::none>;
  if (a.triple.right_column)
    return dia ? triple<Fill, true, DiaMain, OneColumn> : choose_main<Fill, OneColumn>(middle);
  if (a.triple.right_rows)
    return choose_main<Fill, ShortRow>(middle);
  return triple<Fill, true, AnyMain, AnyRow>;
}

template <bool Fill> void launch(p7_device *device, const p7_triple_args &a) {
  const Shape shape = choose_shape(device, a);
  if (a.workspace) {
    choose_listed_kernel<Fill, false>(a)<<<a.teams, shape.team, 0, device->stream>>>(a, shape);
    return;
  }
  const int teams = shape.team > 32 ? 1 : small_block / shape.team;
  const size_t bytes = sizeof(int) * teams * table_words<Fill>(a.slots);
  choose_kernel<Fill>(
      a,
      shape)<<<(unsigned)p7_divide_up(a.items, teams), teams * shape.team, bytes, device->stream>>>(
      a, shape);
}

} // namespace

extern "C" void p7_triple_count_cuda(p7_device *device, const void *args, int64_t) {
  launch<false>(device, *static_cast<const p7_triple_args *>(args));
}

extern "C" void p7_triple_fill_cuda(p7_device *device, const void *args, int64_t) {
  launch<true>(device, *static_cast<const p7_triple_args *>(args));
}
