// A block takes a tile of the x-y plane and marches along z. Each sweep lags one plane behind the
// one before, so that all of them work from registers: a thread holds two planes of its patch of
// cells for each sweep. Neighbours along x come from the lanes beside it, and along y through
// shared memory. Each sweep spoils one more layer at the tile's rim, so tiles overlap.
//
// Nguyen, Satish, Chhugani, Kim and Dubey, "3.5-D blocking optimization for stencil computations on
// modern CPUs and GPUs", SC 2010.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/cuda/sweeps_operators.cuh"

namespace {

constexpr int threads = lanes * warps, rim = P7_SWEEPS;
constexpr int tile_x = lanes * columns - 2 * rim, tile_y = warps * rows - 2 * rim;
static_assert(tile_x + rim == P7_SWEEPS_LEAST_X && tile_y + rim == P7_SWEEPS_LEAST_Y);

struct tiling {
  unsigned tiles[3];
  int depth;
};

// A tile's cells along one axis. It stores those from `fresh` on: the tile before has the others.
struct span {
  int first, fresh, end;

  __device__ bool stores(int at) const {
    return at >= fresh && at < end;
  }
};

// The last tile ends with the box, and no other tile's rim reaches beyond that.
__device__ span lateral_span(unsigned tile, unsigned tiles, int length, int size) {
  const auto first_of = [=](unsigned t) {
    return t + 1 == tiles ? size - length : min((int)t * length, size - length - rim);
  };
  return {first_of(tile), tile == 0 ? 0 : first_of(tile - 1) + length, first_of(tile) + length};
}

__device__ float column_of(float2 pair, int c) {
  return c ? pair.y : pair.x;
}

// Copies a thread's patch of a vector to shared memory, plane after plane, without waiting. With
// `Paired`, a row of it is one access.
template <bool Paired> struct reader {
  const char *next;
  int row, plane; // row is in bytes; plane is 0 beyond a wall

  __device__ void seek(const p7_sweeps_part *parts, const int size[3], int i, int j, int k) {
    p7_sweeps_part part;
    next = (const char *)p7_sweeps_find(parts, size, i, j, k, &part);
    row = part.row * (int)sizeof(float);
    plane = next ? part.plane : 0;
  }

  // Steady steps find a wall's zeros in place.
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

// Steps take two of these in turn.
template <class Operator> struct __align__(16) shared_plane {
  float2 borders[P7_SWEEPS][warps - 1][2][lanes]; // the rows on the two sides of each warp's end
  float2 f[warps][rows][lanes], u[warps][rows][lanes];
  typename Operator::slot weights[warps];
};

// One thread's way through a tile. Step k takes plane k of u, and sweep s then works on plane
// k - s - 1. The top plane of f and of the operator is the highest that the step needs.
template <class Operator, bool FromZero, bool Paired> struct march {
  static constexpr int top_lag = FromZero ? 0 : 1;

  const p7_sweeps_args &a;
  shared_plane<Operator> *shared;
  const int lane = (int)threadIdx.x % lanes, warp = (int)threadIdx.x / lanes;
  const int i, j, first, last; // the patch, and the planes that are read
  Operator op;
  unsigned stored = 0; // a bit for each cell of the patch
  reader<Paired> f_reader = {}, u_reader = {};
  patch carried[P7_SWEEPS] = {}, here[P7_SWEEPS] = {}; // of the u that each sweep starts from
  patch f[P7_SWEEPS + 1] = {};                         // from the top plane down
  int64_t place;                                       // of the last sweep's patch in the results
  double total = 0;

  __device__ march(const p7_sweeps_args &args, shared_plane<Operator> *memory, const span s[3])
      : a(args), shared(memory), i(s[0].first - rim + columns * lane),
        j(s[1].first - rim + rows * warp), first(s[2].first - rim), last(s[2].end + rim - 1),
        op(a, i, j),
        place((int64_t)(first - P7_SWEEPS) * (a.size[0] * a.size[1]) + (j * a.size[0] + i)) {
    FOR_PATCH(r, c) {
      stored |= (unsigned)(s[0].stores(i + c) && s[1].stores(j + r)) << (r * columns + c);
    }
  }

  template <bool Steady> __device__ bool reads(int k) const {
    return Steady || (k >= first && k <= last);
  }

  template <bool Steady>
  __device__ void load(reader<Paired> &from, const p7_sweeps_part *parts, int k, float2 *to) const {
    if (!Steady && (k == first || k == 0 || k == a.size[2]))
      from.seek(parts, a.size, i, j, k);
    if (reads<Steady>(k))
      from.template read<Steady>(to);
  }

  // Asks for what step k takes.
  template <bool Steady> __device__ void request(int k, shared_plane<Operator> &to) {
    load<Steady>(f_reader, a.f, k - top_lag, &to.f[warp][0][lane]);
    if (!FromZero)
      load<Steady>(u_reader, a.u, k, &to.u[warp][0][lane]);
    if (reads<Steady>(k - top_lag))
      op.request(k - top_lag, to.weights[warp]);
    __pipeline_commit();
  }

  // Returns plane k of u, which is the first sweep's result if that starts from 0.
  template <bool Steady> __device__ patch take(int k, const shared_plane<Operator> &from) {
    patch u;
    __pipeline_wait_prior(1);
    op.template rise<Steady>(k - top_lag, from.weights[warp]);
    FOR_PATCH(r, c) {
#pragma unroll
      for (int lag = P7_SWEEPS; lag > 0; lag--)
        f[lag].at[r][c] = f[lag - 1].at[r][c];
      f[0].at[r][c] = op.per_mass(0, r, c) * column_of(from.f[warp][r][lane], c);
      u.at[r][c] = FromZero ? op.factor(a.step[0], 0, r, c) * f[0].at[r][c]
                            : column_of(from.u[warp][r][lane], c);
    }
    return u;
  }

  // From the next plane of sweep s's u, makes the next plane of its result.
  __device__ patch sweep(int s, const patch &above, const shared_plane<Operator> &now,
                         shared_plane<Operator> &next) {
    const int lag = s + 1 - top_lag, south = max(warp - 1, 0), north = min(warp, warps - 2);
    if (warp > 0)
      next.borders[s][south][1][lane] = {above.at[0][0], above.at[0][1]};
    if (warp < warps - 1)
      next.borders[s][north][0][lane] = {above.at[rows - 1][0], above.at[rows - 1][1]};
    band u;
    FOR_PATCH(r, c) {
      u.at[r + 1][c] = here[s].at[r][c];
      u.at[0][c] = column_of(now.borders[s][south][0][lane], c);
      u.at[rows + 1][c] = column_of(now.borders[s][north][1][lane], c);
    }
    patch result = op.residual(lag, f[lag], carried[s], u, above);
    FOR_PATCH(r, c) {
      const float residual = result.at[r][c];
      result.at[r][c] =
          s + FromZero == P7_SWEEPS
              ? op.mass(lag, r, c) * residual
              : here[s].at[r][c] +
                    op.factor(a.step[(s + FromZero) % P7_SWEEPS], lag, r, c) * residual;
    }
    here[s] = above;
    return result;
  }

  __device__ bool stores(int r, int c) const {
    return stored >> (r * columns + (Paired ? 0 : c)) & 1;
  }

  __device__ void store(float *vector, const patch &values) const {
    FOR_PATCH(r, c) {
      float *to = vector + place + (int64_t)r * a.size[0] + c;
      if (stores(r, c) && !Paired)
        *to = values.at[r][c];
      if (stores(r, c) && Paired && c == 0)
        *(float2 *)to = {values.at[r][0], values.at[r][1]};
    }
  }

  __device__ void finish(const patch &result) {
    store(FromZero ? a.residual : a.out, result);
    float sum = 0;
    FOR_PATCH(r, c) {
      if (stores(r, c))
        sum += f[P7_SWEEPS - top_lag].at[r][c] * result.at[r][c];
    }
    if (Operator::sums && !FromZero)
      total += sum;
  }

  // A steady step also has a result to store.
  template <bool Steady> __device__ __forceinline__ void step(int k, int turn) {
    const bool has_result = Steady || k >= first + 2 * rim;
    if (FromZero && has_result)
      store(a.out, here[P7_SWEEPS - 1]);
    patch u = take<Steady>(k, shared[turn]);
    request<Steady>(k + 2, shared[turn]);
#pragma unroll
    for (int s = 0; s < P7_SWEEPS; s++)
      u = sweep(s, u, shared[turn], shared[!turn]);
    if (has_result)
      finish(u);
    place += a.size[0] * a.size[1];
    __syncthreads();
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

template <class Operator, bool FromZero, bool Paired>
__global__ void __launch_bounds__(threads, 1)
    sweeps(const __grid_constant__ p7_sweeps_args a, tiling t, p7_device_sums *sums) {
  extern __shared__ uint4 memory[];
  auto *shared = (shared_plane<Operator> *)memory;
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
      total += march<Operator, FromZero, Paired>(a, shared, spans).run();
  }
  if (Operator::sums && !FromZero && a.sum)
    p7_store_block_sums<1>(&total, sums);
}

// A multiprocessor holds one block, whose march begins with planes that it does not store. This
// takes the depth for which the waves of blocks end soonest.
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

template <class Operator> void launch(p7_device *device, const p7_sweeps_args &a) {
  constexpr int bytes = 2 * sizeof(shared_plane<Operator>);
  static_assert(bytes < P7_SWEEPS_SHARED_BYTES);
  const decltype(&sweeps<Operator, false, false>) kernels[2][2] = {
      {sweeps<Operator, false, false>, sweeps<Operator, false, true>},
      {sweeps<Operator, true, false>, sweeps<Operator, true, true>}};
  const auto kernel = kernels[a.residual != NULL][is_paired(a)];
  const tiling t = choose_tiling(device, a.size);
  const int blocks = (int)P7_MIN((int64_t)t.tiles[0] * t.tiles[1] * t.tiles[2], p7_max_sum_blocks);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  p7_queue_sharing(device, kernel, blocks, threads, bytes, a, t, device->sums);
  if (a.sum)
    p7_finish_sums(device, 1, blocks);
}

} // namespace

extern "C" void p7_sweeps_cuda(p7_device *device, const void *args, int64_t) {
  const p7_sweeps_args &a = *(const p7_sweeps_args *)args;
  if (a.kind == P7_SWEEPS_FACES)
    launch<faces>(device, a);
  else if (a.kind == P7_SWEEPS_UNIFORM)
    launch<separable<true>>(device, a);
  else
    launch<separable<false>>(device, a);
}
