// The product of block matrices on the GPU. A team of threads takes a row, and each thread sums two
// columns of one of its blocks in registers. The left row goes through shared memory in batches.
// For each batch the team first lists every block's terms, so no load waits for a sum.
#include "solver/backend/block_product.h"
#include "solver/backend/cuda/device.cuh"

namespace {

constexpr int threads = 256, smallest_team = 32;
constexpr int span = 2;             // columns of a thread
constexpr int most_batch = 32;      // the bits of a word
constexpr int staged_values = 2560; // of all teams together, which with the lists stay below 48 kB
constexpr int least_lanes = 3;      // for each block of the window, which bounds the lists
constexpr double longer_row = 1.6;  // than the mean still fits one window

struct Plan {
  int team, teams; // threads of a team, and teams of a block
  int lanes;       // for each block of the product
  int window;      // blocks of the product's row that are summed at a time
  int batch;
  int pitch; // of the staged blocks: odd, so that they lie in different banks
  int table_bits;
  int doubles; // of a team's shared memory
};

struct Shared {
  double *staged;
  int *term;      // by slot and left block: the right block's position, ghosts after right's own
  unsigned *hits; // by slot: the left blocks that have a term
  int *column;    // by slot
  int *table;     // the slots by hash, or -1

  __device__ Shared(const Plan &plan, int team) {
    extern __shared__ double shared[];
    staged = shared + team * plan.doubles;
    term = reinterpret_cast<int *>(staged + plan.batch * plan.pitch);
    hits = reinterpret_cast<unsigned *>(term + plan.window * (most_batch + 1));
    column = reinterpret_cast<int *>(hits + plan.window);
    table = column + plan.window;
  }
};

__device__ p7_block_row row_of_team(const p7_blocks &m, const Plan &plan, int team) {
  const int64_t node = (int64_t)blockIdx.x * plan.teams + team;
  return node < m.shape.rows ? p7_blocks_row(&m, (int)node) : p7_block_row{0, 0};
}

__device__ void open_window(const Plan &plan, const Shared &s, int lane, const int32_t *column,
                            int count) {
  const int mask = (1 << plan.table_bits) - 1;
  for (int k = lane; k <= mask; k += plan.team)
    s.table[k] = -1;
  if (lane < count)
    s.column[lane] = __ldg(column + lane);
  __syncthreads();
  if (lane < count)
    for (int at = (int)p7_block_hash(s.column[lane], plan.table_bits);
         atomicCAS(s.table + at, -1, lane) != -1;)
      at = (at + 1) & mask;
}

// -1 if the column is not in the window.
__device__ int find_slot(const Plan &plan, const Shared &s, int column) {
  int at = (int)p7_block_hash(column, plan.table_bits), slot;
  while ((slot = s.table[at]) >= 0 && s.column[slot] != column)
    at = (at + 1) & ((1 << plan.table_bits) - 1);
  return slot;
}

// Copies each team's batch. In slices, neighbouring threads read for neighbouring teams.
__device__ void stage(const p7_blocks &left, const Plan &plan, int area, int first) {
  const int thread = (int)threadIdx.x, bits = left.shape.slice_bits;
  const int team = bits ? thread % plan.teams : thread / plan.team;
  const p7_block_row row = row_of_team(left, plan, team);
  const int64_t from = p7_block_element(&left.shape, row.first, (int64_t)first * area);
  const int count = min(row.count - first, plan.batch) * area;
  double *staged = Shared(plan, team).staged;
#pragma unroll 4
  for (int e = bits ? thread / plan.teams : thread % plan.team; e < count; e += plan.team)
    staged[e / area * plan.pitch + e % area] = left.value.exact
                                                   ? __ldg(left.value.exact + from + (e << bits))
                                                   : __ldg(left.value.narrow + from + (e << bits));
}

__device__ void list_terms(const p7_block_product_args &a, const Plan &plan, const Shared &s,
                           int lane, p7_block_row row, int first) {
  const int k = lane % plan.batch, step = plan.team / plan.batch;
  const bool works = first + k < row.count && lane / plan.batch < step;
  const int node = works ? __ldg(a.left.column + p7_blocks_position(&a.left, row, first + k)) : -1;
  if (node < 0)
    return;
  const int ghost = node - a.right.shape.rows, before = ghost < 0 ? 0 : (int)a.right.positions;
  const int64_t *start = ghost < 0 ? a.right.start + node : a.right_ghosts.start + ghost;
  const int32_t *column = ghost < 0 ? a.right.column : a.right_ghosts.column;
  for (int at = (int)__ldg(start) + lane / plan.batch, end = (int)__ldg(start + 1); at < end;
       at += step) {
    const int slot = find_slot(plan, s, __ldg(column + at));
    if (slot >= 0) {
      s.term[slot * (most_batch + 1) + k] = before + at;
      atomicOr(s.hits + slot, 1U << k);
    }
  }
}

// Two columns of a block, from column c on. With an even width they are aligned for loads in pairs;
// else the last column may repeat.
template <class Pair, class Real>
__device__ __forceinline__ void load_columns(const Real *from, int inner, int width, int c,
                                             double *v) {
  if (width % span == 0) {
    for (int k = 0; k < inner; k++) {
      const Pair pair = __ldg(reinterpret_cast<const Pair *>(from) + k);
      v[2 * k] = pair.x;
      v[2 * k + 1] = pair.y;
    }
    return;
  }
  for (int k = 0; k < inner; k++) {
    v[k] = __ldg(from + k);
    v[inner + k] = __ldg(from + (c + 1 < width ? inner : 0) + k);
  }
}

// Height and Inner are the left blocks' shape, or 0 for any.
template <int Height, int Inner> struct Sums {
  double sum[span * (Height ? Height : P7_MAX_MODES)] = {};

  // Adds u times the columns from c on of a right block.
  __device__ void add(const p7_block_product_args &a, const double *u, int position, int c) {
    const int height = Height ? Height : a.left.shape.height,
              inner = Inner ? Inner : a.left.shape.width;
    const int ghost = position - (int)a.right.positions, width = a.out.shape.width;
    const int64_t from = ((int64_t)(ghost < 0 ? position : ghost) * width + c) * inner;
    const double *exact = ghost < 0 ? a.right.value.exact : a.right_ghosts.value.exact;
    double v[span * (Inner ? Inner : P7_MAX_MODES)];
    if (exact)
      load_columns<double2>(exact + from, inner, width, c, v);
    else
      load_columns<float2>(a.right.value.narrow + from, inner, width, c, v);
    for (int k = 0; k < inner; k++)
      for (int r = 0; r < height; r++)
        for (int j = 0; j < span; j++)
          sum[j * height + r] += u[k * height + r] * v[j * inner + k];
  }

  __device__ void store(const p7_blocks &out, int64_t position, int c) const {
    const int height = Height ? Height : out.shape.height;
    double *to = out.value.exact + (position * out.shape.width + c) * height;
    if (out.shape.width % span == 0)
      for (int k = 0; k < height; k++)
        reinterpret_cast<double2 *>(to)[k] = {sum[2 * k], sum[2 * k + 1]};
    else
      for (int k = 0; k < span * height; k++)
        if (k < height || c + 1 < out.shape.width)
          to[k] = sum[k];
  }
};

// All threads of a block pass every barrier.
template <int Height, int Inner>
__global__ void __launch_bounds__(threads)
    block_product(const __grid_constant__ p7_block_product_args a,
                  const __grid_constant__ Plan plan) {
  const int team = (int)threadIdx.x / plan.team, lane = (int)threadIdx.x % plan.team;
  const int slot = lane / plan.lanes, c = lane % plan.lanes * span;
  const int area = Height ? Height * Inner : p7_block_area(&a.left.shape);
  const Shared s(plan, team);
  const p7_block_row out = row_of_team(a.out, plan, team), left = row_of_team(a.left, plan, team);
  for (int done = 0; __syncthreads_or(done < out.count); done += plan.window) {
    const int count = min(out.count - done, plan.window);
    open_window(plan, s, lane, a.out.column + out.first + done, count);
    Sums<Height, Inner> sums;
    if (lane < count)
      s.hits[lane] = 0;
    for (int first = 0; __syncthreads_or(count > 0 && first < left.count); first += plan.batch) {
      stage(a.left, plan, area, first);
      if (count > 0)
        list_terms(a, plan, s, lane, left, first);
      __syncthreads();
      unsigned hits = slot < count ? s.hits[slot] : 0;
      __syncthreads();
      if (lane < count)
        s.hits[lane] = 0;
      for (; hits; hits &= hits - 1) {
        const int k = __ffs((int)hits) - 1;
        sums.add(a, s.staged + k * plan.pitch, s.term[slot * (most_batch + 1) + k], c);
      }
    }
    if (slot < count)
      sums.store(a.out, out.first + done + slot, c);
  }
}

Plan make_plan(const p7_block_product_args &a) {
  const double longest = longer_row * (double)a.out.positions / a.out.shape.rows;
  Plan plan;
  plan.lanes = (int)p7_divide_up(a.out.shape.width, span);
  const int room = P7_MAX(plan.lanes, least_lanes);
  for (plan.team = smallest_team; plan.team < threads && plan.team < longest * room;)
    plan.team *= 2;
  plan.teams = threads / plan.team;
  plan.window = plan.team / room;
  plan.pitch = p7_block_area(&a.left.shape) | 1;
  plan.batch = P7_MIN(staged_values / plan.teams / plan.pitch, most_batch);
  for (plan.table_bits = 1; 1 << plan.table_bits < 2 * plan.window;)
    plan.table_bits++;
  plan.doubles =
      plan.batch * plan.pitch + (plan.window * (most_batch + 3) + (1 << plan.table_bits) + 1) / 2;
  return plan;
}

auto choose_kernel(const p7_block_shape &left) {
#define P7_TAKE_SHAPE(h, w)                                                                        \
  if (left.height == (h) && left.width == (w))                                                     \
    return block_product<h, w>;
  P7_FOR_BLOCK_SHAPES(P7_TAKE_SHAPE)
  return block_product<0, 0>;
}

} // namespace

extern "C" void p7_block_product_cuda(p7_device *device, const void *args, int64_t rows) {
  const auto &a = *static_cast<const p7_block_product_args *>(args);
  const Plan plan = make_plan(a);
  choose_kernel(a.left.shape)<<<(unsigned)p7_divide_up(rows, plan.teams), threads,
                                sizeof(double) * plan.teams * plan.doubles, device->stream>>>(a,
                                                                                              plan);
}
