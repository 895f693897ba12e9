// The product of block matrices on the GPU. A team of lanes within a warp sums some columns of one
// row's blocks in shared memory. For each block of the left row, a lane takes one column of one
// block of the right row. So the loads are together, and no two lanes add to one sum at once.
#include "solver/backend/block_product.h"
#include "solver/backend/cuda/device.cuh"

namespace {

constexpr int threads = 64, smallest_team = 8;
constexpr int staged_per_lane = 9; // values of the left factor; more would lower the occupancy
constexpr int sums_per_lane = 64;  // at most, which keeps a block within 48 kB
constexpr double longer_row = 1.4; // than the mean still fits one window
constexpr unsigned whole_warp = ~0U;

struct Plan {
  int team;        // lanes
  int span, parts; // a team takes so many columns of the blocks, and a row has so many teams
  int batch;       // blocks of the left row that are staged at a time
  int window;      // blocks of the product's row
  int table_bits;
  int doubles; // of a team's shared memory
};

struct Team {
  int lane, first_column, columns;
  double *staged, *sum;
  int *column; // of the window's blocks
  int *table;  // their slots by hash, or -1
};

// A row of the right factor. Positions from right.positions on are those of its ghosts.
struct RightRow {
  int64_t first;
  int count;
};

__device__ void open_window(const Plan &plan, const Team &t, const int32_t *column, int count,
                            int height) {
  const int mask = (1 << plan.table_bits) - 1;
  for (int k = t.lane; k <= mask; k += plan.team)
    t.table[k] = -1;
  for (int k = t.lane; k < count * plan.span * height; k += plan.team)
    t.sum[k] = 0;
  __syncwarp();
  for (int slot = t.lane; slot < count; slot += plan.team) {
    int at = (int)p7_block_hash(t.column[slot] = column[slot], plan.table_bits);
    while (atomicCAS(t.table + at, -1, slot) != -1)
      at = (at + 1) & mask;
  }
}

// -1 if the column is not in the window.
__device__ int find_slot(const Plan &plan, const Team &t, int column) {
  int at = (int)p7_block_hash(column, plan.table_bits), slot;
  while ((slot = t.table[at]) >= 0 && t.column[slot] != column)
    at = (at + 1) & ((1 << plan.table_bits) - 1);
  return slot;
}

// Copies a block of the left factor, and finds the row that it multiplies.
__device__ RightRow stage(const p7_block_product_args &a, int64_t position, int area, double *to) {
  const int node = __ldg(a.left.column + position), ghost = node - a.right.shape.rows;
  if (node < 0)
    return {0, 0};
  const int64_t *start = ghost < 0 ? a.right.start + node : a.right_ghosts.start + ghost;
  const int64_t first = __ldg(start), end = __ldg(start + 1);
  const int64_t from = p7_block_element(&a.left.shape, position, 0);
  const int bits = a.left.shape.slice_bits;
  if (a.left.value.exact) {
#pragma unroll 9
    for (int e = 0; e < area; e++)
      to[e] = __ldg(a.left.value.exact + from + (e << bits));
  } else {
#pragma unroll 9
    for (int e = 0; e < area; e++)
      to[e] = __ldg(a.left.value.narrow + from + (e << bits));
  }
  return {first + (ghost < 0 ? 0 : a.right.positions), (int)(end - first)};
}

// Adds u times column c of the right factor's block at a position.
template <int Height, int Inner>
__device__ void add_term(const p7_block_product_args &a, const Plan &plan, const Team &t,
                         const double *u, int64_t position, int c) {
  const int height = Height ? Height : a.left.shape.height,
            inner = Inner ? Inner : a.left.shape.width;
  const bool own = position < a.right.positions;
  const int64_t at = own ? position : position - a.right.positions;
  const int64_t from = (at * a.out.shape.width + t.first_column + c) * inner;
  const double *exact = own ? a.right.value.exact : a.right_ghosts.value.exact;
  const int column = __ldg((own ? a.right.column : a.right_ghosts.column) + at);
  double v[Inner ? Inner : P7_MAX_MODES];
  if (exact)
    for (int k = 0; k < inner; k++)
      v[k] = __ldg(exact + from + k);
  else
    for (int k = 0; k < inner; k++)
      v[k] = __ldg(a.right.value.narrow + from + k);
  const int slot = find_slot(plan, t, column);
  if (slot < 0)
    return;
  double *sum = t.sum + (slot * plan.span + c) * height;
  double total[Height ? Height : P7_MAX_MODES];
  for (int r = 0; r < height; r++)
    total[r] = sum[r];
  for (int k = 0; k < inner; k++)
    for (int r = 0; r < height; r++)
      total[r] += u[k * height + r] * v[k];
  for (int r = 0; r < height; r++)
    sum[r] = total[r];
}

// The loops are alike for the whole warp, so that its teams stay in step.
template <int Height, int Inner>
__device__ void sum_window(const p7_block_product_args &a, const Plan &plan, const Team &t,
                           p7_block_row row) {
  const int area = Height ? Height * Inner : p7_block_area(&a.left.shape);
  const int step = plan.team / plan.span, c = t.lane % plan.span;
  const int first = t.lane / plan.span < step && c < t.columns ? t.lane / plan.span : INT32_MAX;
  for (int slot = 0; __any_sync(whole_warp, slot < row.count); slot += plan.batch) {
    RightRow staged = {0, 0};
    if (t.lane < plan.batch && slot + t.lane < row.count)
      staged =
          stage(a, p7_blocks_position(&a.left, row, slot + t.lane), area, t.staged + t.lane * area);
    __syncwarp();
    for (int k = 0; k < plan.batch && __any_sync(whole_warp, slot + k < row.count); k++) {
      const int64_t begin = __shfl_sync(whole_warp, staged.first, k, plan.team);
      const int count = __shfl_sync(whole_warp, staged.count, k, plan.team);
      for (int j = first; j < count; j += step)
        add_term<Height, Inner>(a, plan, t, t.staged + k * area, begin + j, c);
      __syncwarp();
    }
  }
}

// Height and Inner are the left blocks' shape, or 0 for any.
template <int Height, int Inner>
__global__ void __launch_bounds__(threads)
    block_product(const __grid_constant__ p7_block_product_args a, const Plan plan) {
  extern __shared__ double shared[];
  const int height = Height ? Height : a.out.shape.height, width = a.out.shape.width;
  const int64_t item = ((int64_t)blockIdx.x * threads + threadIdx.x) / plan.team;
  const int64_t node = item / plan.parts;
  Team t;
  t.lane = (int)threadIdx.x % plan.team;
  t.first_column = (int)(item - node * plan.parts) * plan.span;
  t.columns = min(plan.span, width - t.first_column);
  t.staged = shared + threadIdx.x / plan.team * plan.doubles;
  t.sum = t.staged + plan.batch * p7_block_area(&a.left.shape);
  t.column = reinterpret_cast<int *>(t.sum + plan.window * plan.span * height);
  t.table = t.column + plan.window;
  const bool works = node < a.out.shape.rows;
  const p7_block_row out = works ? p7_blocks_row(&a.out, (int)node) : p7_block_row{0, 0};
  const p7_block_row left = works ? p7_blocks_row(&a.left, (int)node) : p7_block_row{0, 0};
  for (int first = 0; __any_sync(whole_warp, first < out.count); first += plan.window) {
    const int count = min(max(out.count - first, 0), plan.window), each = plan.span * height;
    open_window(plan, t, a.out.column + out.first + first, count, height);
    sum_window<Height, Inner>(a, plan, t, {left.first, count > 0 ? left.count : 0});
    double *to = a.out.value.exact + ((out.first + first) * width + t.first_column) * height;
    for (int k = t.lane; k < count * each; k += plan.team)
      if (k % each < t.columns * height)
        to[k / each * width * height + k % each] = t.sum[k];
    __syncwarp();
  }
}

double mean_length(const p7_blocks &m) {
  return fmax((double)m.positions / P7_MAX(m.shape.rows, 1), 1);
}

// A team's lanes take about one right row at a time.
Plan make_plan(const p7_block_product_args &a) {
  const int height = a.out.shape.height, width = a.out.shape.width,
            area = p7_block_area(&a.left.shape);
  const double lanes = mean_length(a.right) * width;
  Plan plan;
  plan.span = (int)p7_divide_up(width, (int64_t)fmin(fmax(round(lanes / 32), 1), width));
  plan.parts = (int)p7_divide_up(width, plan.span);
  for (plan.team = smallest_team; plan.team < 32 && (plan.team < mean_length(a.right) * plan.span ||
                                                     plan.team * staged_per_lane < 4 * area);)
    plan.team *= 2;
  plan.batch = P7_MIN(plan.team * staged_per_lane / area, plan.team);
  // A slot also has a column and up to four places in the table.
  const int most = plan.team * sums_per_lane / (plan.span * height + 3);
  plan.window = (int)fmin(longer_row * mean_length(a.out) + 4, most);
  for (plan.table_bits = 1; 1 << plan.table_bits < 2 * plan.window;)
    plan.table_bits++;
  plan.doubles = plan.batch * area + plan.window * plan.span * height +
                 (plan.window + (1 << plan.table_bits) + 1) / 2;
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
  const int teams = threads / plan.team;
  choose_kernel(a.left.shape)<<<(unsigned)p7_divide_up(rows * plan.parts, teams), threads,
                                sizeof(double) * teams * plan.doubles, device->stream>>>(a, plan);
}
