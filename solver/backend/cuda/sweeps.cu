// A block takes a tile of the x-y plane and marches along z. Each sweep lags one plane behind the
// one before, so that all of them work from registers: a thread holds two planes of its patch of
// cells for each sweep. Neighbours along x come from the lanes beside it, and along y through
// shared memory. Each sweep spoils one more layer at the tile's rim, so tiles overlap. Nguyen,
// Satish, Chhugani, Kim and Dubey, "3.5-D blocking optimization for stencil computations on modern
// CPUs and GPUs", SC 2010.
#include "solver/backend/sweeps.h"

#include "solver/backend/cuda/device.cuh"

#include <cuda_pipeline.h>

namespace {

constexpr int lanes = 32, warps = 8, threads = lanes * warps;
// A patch is no larger than the rim, so that all of it lies in one part of a vector.
constexpr int columns = 2, rows = 4, rim = P7_SWEEPS;
constexpr int tile_x = lanes * columns - 2 * rim, tile_y = warps * rows - 2 * rim;
static_assert(tile_x + rim == P7_SWEEPS_LEAST_X && tile_y + rim == P7_SWEEPS_LEAST_Y);

struct patch {
  float at[rows][columns];
};

struct tiling {
  unsigned tiles[3];
  int depth;
};

// A tile's cells along one axis. It stores those from `fresh` on: the tile before has the others.
struct span {
  int first, fresh, end;
};

// The last tile ends with the box, and no other tile's rim reaches beyond that.
__device__ span lateral_span(unsigned tile, unsigned tiles, int length, int size) {
  const auto first_of = [=](unsigned t) {
    return t + 1 == tiles ? size - length : min((int)t * length, size - length - rim);
  };
  return {first_of(tile), tile == 0 ? 0 : first_of(tile - 1) + length, first_of(tile) + length};
}

#define FOR_PATCH(r, c)                                                                            \
  _Pragma("unroll") for (int r = 0; r < rows; r++)                                                 \
      _Pragma("unroll") for (int c = 0; c < columns; c++)

// Copies a thread's patch of a vector to shared memory, plane after plane, without waiting.
template <bool Paired> struct reader {
  const char *next;
  int row, plane; // row is in bytes; plane is 0 beyond a wall

  __device__ void seek(const p7_sweeps_part *parts, const int size[3], int i, int j, int k) {
    p7_sweeps_part part;
    next = (const char *)p7_sweeps_find(parts, size, i, j, k, &part);
    row = part.row * (int)sizeof(float);
    plane = next ? part.plane : 0;
  }

  // Zeros need storing only before and after the steady steps.
  template <bool Steady> __device__ void read(float2 *to) {
    constexpr size_t bytes = Paired ? sizeof(float2) : sizeof(float);
#pragma unroll
    for (int r = 0; r < rows; r++) {
#pragma unroll
      for (size_t at = 0; at < sizeof(float2); at += bytes)
        if (plane != 0)
          __pipeline_memcpy_async((char *)&to[r * lanes] + at, next + (int64_t)r * row + at, bytes);
      if (!Steady && plane == 0)
        to[r * lanes] = {0, 0};
    }
    next += (int64_t)plane * sizeof(float);
  }
};

__device__ p7_sweeps_point point_at(const p7_sweeps_point *points, int at) {
  const float4 point = __ldg((const float4 *)(points + at));
  return {point.x, point.y, point.z, point.w};
}

__device__ float inverse(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

// The operator's rows on a thread's patch, divided by their masses.
template <bool Uniform> struct patch_rows {
  p7_sweeps_point x[columns], y[rows];
  float live; // 0 beyond a wall, else 1

  __device__ patch_rows(const p7_sweeps_args &a, int i, int j) {
#pragma unroll
    for (int c = 0; c < columns; c++)
      x[c] = point_at(a.points[0], i + c);
#pragma unroll
    for (int r = 0; r < rows; r++)
      y[r] = point_at(a.points[1], j + r);
    live = x[0].per_mass > 0 && y[0].per_mass > 0;
  }

  // Of uniform weights, only the first and last row of a patch can lie at a wall.
  __device__ float diagonal(int r, int c, p7_sweeps_point z) const {
    return x[c].diagonal + z.diagonal + y[Uniform && r == 2 ? 1 : r].diagonal;
  }

  __device__ float per_mass(int r, int c, p7_sweeps_point z) const {
    return Uniform ? 1 : x[c].per_mass * z.per_mass * y[r].per_mass;
  }

  // What a sweep multiplies the residual by.
  __device__ float factor(float step, int r, int c, p7_sweeps_point z) const {
    const float masked = z.per_mass > 0 ? live * step : 0;
    return Uniform ? masked : masked * inverse(diagonal(r, c, z));
  }

  // f - A u on the plane `here`. `south` and `north` are the rows of the warps beside.
  __device__ patch residual(const p7_sweeps_args &a, p7_sweeps_point z, const patch &f,
                            const patch &below, const patch &here, const patch &above, float2 south,
                            float2 north) const {
    patch out;
#pragma unroll
    for (int r = 0; r < rows; r++) {
      const float line[columns + 2] = {__shfl_up_sync(~0U, here.at[r][1], 1), here.at[r][0],
                                       here.at[r][1], __shfl_down_sync(~0U, here.at[r][0], 1)};
#pragma unroll
      for (int c = 0; c < columns; c++) {
        float t = f.at[r][c] + (Uniform ? a.weight[2] : z.below) * below.at[r][c];
        t -= diagonal(r, c, z) * here.at[r][c];
        t += (Uniform ? a.weight[1] : y[r].below) * (r > 0 ? here.at[r - (r > 0)][c]
                                                     : c   ? south.y
                                                           : south.x);
        t += (Uniform ? a.weight[1] : y[r].above) * (r < rows - 1 ? here.at[(r + 1) % rows][c]
                                                     : c          ? north.y
                                                                  : north.x);
        t += (Uniform ? a.weight[0] : x[c].below) * line[c];
        t += (Uniform ? a.weight[0] : x[c].above) * line[c + 2];
        out.at[r][c] = t + (Uniform ? a.weight[2] : z.above) * above.at[r][c];
      }
    }
    return out;
  }
};

// Each of the two is for every other plane.
struct shared_plane {
  float2 borders[P7_SWEEPS][warps - 1][2][lanes]; // the rows on the two sides of each warp's end
  float2 f[warps][rows][lanes], u[warps][rows][lanes];
};

// One thread's way through a tile.
template <bool Uniform, bool FromZero, bool Paired> struct march {
  const p7_sweeps_args &a;
  shared_plane *shared;
  const int lane = (int)threadIdx.x % lanes, warp = (int)threadIdx.x / lanes;
  const int i, j, first, last; // the patch, and the planes that are read
  const patch_rows<Uniform> op;
  unsigned kept = 0; // a bit for each cell of the patch that the tile stores
  reader<Paired> f_reader = {}, u_reader = {};
  // When plane k arrives, sweep s works on plane k - s - 1, of which it has here[s] and f[s].
  patch below[P7_SWEEPS] = {}, here[P7_SWEEPS] = {}, f[P7_SWEEPS] = {};
  int64_t place; // of the patch in plane k - P7_SWEEPS of the results
  double total = 0;

  __device__ march(const p7_sweeps_args &args, shared_plane *memory, const span s[3])
      : a(args), shared(memory), i(s[0].first - rim + columns * lane),
        j(s[1].first - rim + rows * warp), first(s[2].first - rim), last(s[2].end + rim - 1),
        op(a, i, j),
        place((int64_t)(first - P7_SWEEPS) * (a.size[0] * a.size[1]) + (j * a.size[0] + i)) {
    FOR_PATCH(r, c)
    kept |= (unsigned)(i + c >= s[0].fresh && i + c < s[0].end && j + r >= s[1].fresh &&
                       j + r < s[1].end)
            << (r * columns + c);
  }

  template <bool Steady>
  __device__ void load(reader<Paired> &from, const p7_sweeps_part *parts, int k, float2 *to) const {
    if (!Steady && (k == first || k == 0 || k == a.size[2]))
      from.seek(parts, a.size, i, j, k);
    if (Steady || (k >= first && k <= last))
      from.template read<Steady>(to);
  }

  // Asks for what step k takes.
  template <bool Steady> __device__ void request(int k, shared_plane &to) {
    load<Steady>(f_reader, a.f, k - !FromZero, &to.f[warp][0][lane]);
    if (!FromZero)
      load<Steady>(u_reader, a.u, k, &to.u[warp][0][lane]);
    __pipeline_commit();
  }

  __device__ bool keeps(int r, int c) const {
    return kept >> (r * columns + (Paired ? 0 : c)) & 1;
  }

  __device__ void store(float *vector, const patch &values) const {
    FOR_PATCH(r, c) {
      float *to = vector + place + (int64_t)r * a.size[0] + c;
      if (keeps(r, c) && !Paired)
        *to = values.at[r][c];
      if (keeps(r, c) && Paired && c == 0)
        *(float2 *)to = {values.at[r][0], values.at[r][1]};
    }
  }

  template <bool Steady> __device__ p7_sweeps_point plane_row(int k) const {
    return Steady && Uniform ? p7_sweeps_point{0, 0, 2 * a.weight[2], 1} : point_at(a.points[2], k);
  }

  // A steady step has a result to store, and all its planes lie well inside the box.
  template <bool Steady> __device__ __forceinline__ void step(int k, int parity) {
    const p7_sweeps_point top = plane_row<Steady>(k - !FromZero);
    shared_plane &now = shared[parity], &next = shared[!parity];
    patch top_f, above;
    __pipeline_wait_prior(1);
    FOR_PATCH(r, c) {
      const float2 f_pair = now.f[warp][r][lane], u_pair = now.u[warp][r][lane];
      top_f.at[r][c] = op.per_mass(r, c, top) * (c ? f_pair.y : f_pair.x);
      above.at[r][c] = FromZero ? op.factor(a.step[0], r, c, top) * top_f.at[r][c]
                       : c      ? u_pair.y
                                : u_pair.x;
    }
    if (!FromZero)
      shift_f(top_f);
    request<Steady>(k + 2, now);
    const int south = max(warp - 1, 0), north = min(warp, warps - 2);
#pragma unroll
    for (int s = 0; s < P7_SWEEPS; s++) {
      if (warp > 0)
        next.borders[s][south][1][lane] = {above.at[0][0], above.at[0][1]};
      if (warp < warps - 1)
        next.borders[s][north][0][lane] = {above.at[rows - 1][0], above.at[rows - 1][1]};
      const p7_sweeps_point z = plane_row<Steady>(k - s - 1);
      const patch t = op.residual(a, z, f[s], below[s], here[s], above,
                                  now.borders[s][south][0][lane], now.borders[s][north][1][lane]);
      below[s] = here[s];
      here[s] = above;
      FOR_PATCH(r, c)
      above.at[r][c] =
          s + FromZero == P7_SWEEPS
              ? t.at[r][c] * (Uniform ? 1 : inverse(op.per_mass(r, c, z)))
              : below[s].at[r][c] +
                    op.factor(a.step[(s + FromZero) % P7_SWEEPS], r, c, z) * t.at[r][c];
    }
    if (Steady || k >= first + 2 * rim)
      finish(above);
    if (FromZero)
      shift_f(top_f);
    place += a.size[0] * a.size[1];
    __syncthreads();
  }

  __device__ void shift_f(const patch &top) {
#pragma unroll
    for (int s = P7_SWEEPS - 1; s >= 0; s--)
      f[s] = s > 0 ? f[s - (s > 0)] : top;
  }

  __device__ void finish(const patch &result) {
    store(a.out, FromZero ? below[P7_SWEEPS - 1] : result);
    if (FromZero)
      store(a.residual, result);
    float sum = 0;
    FOR_PATCH(r, c)
    if (keeps(r, c))
      sum += f[P7_SWEEPS - 1].at[r][c] * result.at[r][c];
    if (Uniform && !FromZero)
      total += sum;
  }

  // Returns the thread's part of f . out.
  __device__ __forceinline__ double run() {
    request<false>(first, shared[0]);
    request<false>(first + 1, shared[1]);
    const int steady_end = min(last, a.size[2] - 1) - 1;
#pragma unroll 1
    for (int k = first; k <= last; k++) {
#pragma unroll 1
      for (; k >= first + 2 * rim + 2 && k + 2 <= steady_end; k += 2) {
        step<true>(k, 0);
        step<true>(k + 1, 1);
      }
      step<false>(k, (k - first) & 1);
    }
    __pipeline_wait_prior(0);
    return total;
  }
};

template <bool Uniform, bool FromZero, bool Paired>
__global__ void __launch_bounds__(threads, 1)
    sweeps(const __grid_constant__ p7_sweeps_args a, tiling t, p7_device_sums *sums) {
  extern __shared__ shared_plane shared[];
  p7_await_turn();
  double total = 0;
  for (unsigned tile = blockIdx.x; tile < t.tiles[0] * t.tiles[1] * t.tiles[2]; tile += gridDim.x) {
    const unsigned row = tile / t.tiles[0], slab = row / t.tiles[1];
    const int bottom = (int)slab * t.depth;
    const span spans[3] = {lateral_span(tile % t.tiles[0], t.tiles[0], tile_x, a.size[0]),
                           lateral_span(row % t.tiles[1], t.tiles[1], tile_y, a.size[1]),
                           {bottom, bottom, min(bottom + t.depth, a.size[2])}};
    bool inner = true;
#pragma unroll
    for (int d = 0; d < 3; d++)
      inner &= spans[d].first >= rim && spans[d].end + rim <= a.size[d];
    if (a.tiles != (inner ? P7_OUTER_TILES : P7_INNER_TILES))
      total += march<Uniform, FromZero, Paired>(a, shared, spans).run();
  }
  if (Uniform && !FromZero && a.sum)
    p7_store_block_sums<1>(&total, sums);
}

// A multiprocessor holds one block, whose march begins with 2 rim planes that it does not store.
// This takes the depth for which the waves of blocks end soonest.
tiling choose_tiling(const p7_device *device, const int size[3]) {
  constexpr int start_planes = 2 * rim + 3, most_slabs = 64;
  tiling best = {
      {(unsigned)p7_divide_up(size[0], tile_x), (unsigned)p7_divide_up(size[1], tile_y), 0}, 0};
  int64_t soonest = INT64_MAX;
  for (int wanted = 1; wanted <= most_slabs; wanted++) {
    const int64_t depth = p7_divide_up(size[2], wanted), slabs = p7_divide_up(size[2], depth);
    const int64_t waves =
        p7_divide_up(slabs * best.tiles[0] * best.tiles[1], device->multiprocessors);
    if (waves * (depth + start_planes) < soonest) {
      soonest = waves * (depth + start_planes);
      best.tiles[2] = (unsigned)slabs;
      best.depth = (int)depth;
    }
  }
  return best;
}

// Whether two neighbours along x can always be moved as one.
bool is_paired(const p7_sweeps_args &a) {
  uintptr_t odd = (uintptr_t)a.out | (uintptr_t)a.residual | a.size[0] * sizeof(float);
  for (int direction = 0; direction < 27; direction++)
    odd |= (uintptr_t)a.f[direction].first | (uintptr_t)a.u[direction].first;
  return odd % sizeof(float2) == 0;
}

template <bool... Chosen> auto choose_kernel(const bool *wishes) {
  if constexpr (sizeof...(Chosen) == 3)
    return sweeps<Chosen...>;
  else
    return *wishes ? choose_kernel<Chosen..., true>(wishes + 1)
                   : choose_kernel<Chosen..., false>(wishes + 1);
}

} // namespace

extern "C" void p7_sweeps_cuda(p7_device *device, const void *args, int64_t) {
  const p7_sweeps_args &a = *(const p7_sweeps_args *)args;
  const tiling t = choose_tiling(device, a.size);
  const int blocks = (int)P7_MIN((int64_t)t.tiles[0] * t.tiles[1] * t.tiles[2], p7_max_sum_blocks);
  const bool variant[] = {a.uniform, a.residual != NULL, is_paired(a)};
  const auto kernel = choose_kernel<>(variant);
  constexpr int bytes = 2 * sizeof(shared_plane);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  p7_queue_sharing(device, kernel, blocks, threads, bytes, a, t, device->sums);
  if (a.sum)
    p7_finish_sums(device, 1, blocks);
}
