// Turns a box kernel into CUDA kernels. A block takes a tile, which is a run of consecutive cells
// of the x-y plane, and marches along z. solver/backend/stencil.h includes this.
#ifndef P7_BACKEND_CUDA_STENCIL_CUH
#define P7_BACKEND_CUDA_STENCIL_CUH

template <class Args> constexpr bool p7_is_lean = false;     // see P7_LEAN_BOX
template <class Args> constexpr bool p7_is_in_place = false; // see P7_IN_PLACE_BOX

constexpr int p7_line_cells = 32; // at least a cache line, in either precision

struct p7_tiling {
  int plane_bits; // threads of a block within the plane; the others go along z
  int depth;      // cells along z for each thread
  unsigned first; // cell of the plane, at the start of a line
  unsigned tiles, slabs;
  bool shifts; // from plane to plane, so that tiles begin with cache lines
};

// Marches as far as leaves several waves of blocks; a small box gets a thread for each cell.
inline p7_tiling p7_tiling_choose(const p7_device *device, const p7_walk &walk, int group,
                                  bool in_place) {
  constexpr int fewest_groups = 2;
  // A march is up to `deep` cells in two waves of blocks, and deeper only if that leaves many.
  constexpr int few_blocks = 6, deep = 16, many_blocks = 64, deepest = 32; // per multiprocessor
  const int64_t turns = p7_volume(walk.count) / p7_block_threads / device->multiprocessors;
  const int64_t depth =
      P7_MAX(P7_MIN(turns / few_blocks, deep), P7_MIN(turns / many_blocks, deepest));
  p7_tiling tiling = {};
  tiling.depth = turns < fewest_groups * group ? 1 : group * (int)P7_MAX(depth / group, 1);
  tiling.shifts = in_place && depth >= deep && walk.size[0] >= p7_line_cells &&
                  walk.size[0] * walk.size[1] % p7_line_cells != 0;
  tiling.first = walk.first[1] * walk.size[0] / p7_line_cells * p7_line_cells;
  const int64_t cells = (int64_t)(walk.first[1] + walk.count[1]) * walk.size[0] - tiling.first +
                        tiling.shifts * (p7_line_cells - 1);
  while (1 << tiling.plane_bits < P7_MIN(cells, p7_block_threads))
    tiling.plane_bits++;
  tiling.tiles = (unsigned)p7_divide_up(cells, 1 << tiling.plane_bits);
  tiling.slabs =
      (unsigned)p7_divide_up(walk.count[2], (p7_block_threads >> tiling.plane_bits) * tiling.depth);
  return tiling;
}

__device__ inline bool p7_is_in_bulk(const p7_walk &walk, int i, int j) {
  return (unsigned)(i - walk.first[0]) < (unsigned)walk.count[0] &&
         (unsigned)(j - walk.first[1]) < (unsigned)walk.count[1];
}

// A thread's cell in plane k. One that has shifted out of the bulk is read, but is not the
// thread's.
template <int Variant, bool Shifts>
__device__ __forceinline__ p7_cell p7_march_cell(const p7_walk &walk, int i, int j, int k,
                                                 int inner, bool &mine) {
  mine = true;
  if (Shifts) {
    i -= (int)((unsigned)k * (unsigned)(walk.size[0] * walk.size[1]) % p7_line_cells);
    j -= i < 0;
    i += i < 0 ? walk.size[0] : 0;
    mine = p7_is_in_bulk(walk, i, j);
    j = mine ? j : 0;
  }
  return p7_cell_at(walk.size, i, j, k, Variant, inner);
}

template <class Body, int Variant, int Group, bool Shifts>
__device__ __forceinline__ double p7_march(const typename Body::args &a, int i, int j, int k,
                                           int end) {
  constexpr int inner = 1 << 2;
  const int limit = P7_MIN(end, a.walk.size[2] - 1);
  double total = 0;
  bool mine[Group];
  for (;; k++) {
#pragma unroll 1
    for (; Group > 1 && k > 0 && k + Group <= limit; k += Group) {
      p7_cell cells[Group];
      typename Body::value found[Group];
#pragma unroll
      for (int g = 0; g < Group; g++) {
        cells[g] = p7_march_cell<Variant, Shifts>(a.walk, i, j, k + g, inner, mine[g]);
        found[g] = Body::find(&a, cells[g]);
      }
#pragma unroll
      for (int g = 0; g < Group; g++)
        if (mine[g])
          total += Body::put(&a, cells[g], found[g]);
    }
    if (k >= end)
      return total;
    const p7_cell cell = p7_march_cell<Variant, Shifts>(a.walk, i, j, k, 0, mine[0]);
    if (mine[0])
      total += Body::put(&a, cell, Body::find(&a, cell));
  }
}

template <class Body, int Variant, int Group> constexpr int p7_walk_blocks() {
  return p7_is_lean<typename Body::args> && Variant == 0 ? 4 : Group > 1 ? 3 : 2;
}

template <class Body, int Variant, int Group, bool Shifts>
__global__ void __launch_bounds__(p7_block_threads, p7_walk_blocks<Body, Variant, Group>())
    p7_walk_bulk(const __grid_constant__ typename Body::args a, p7_tiling t, p7_device_sums *sums) {
  p7_await_turn();
  const p7_walk &walk = a.walk;
  double total = 0;
  for (unsigned tile = blockIdx.x; tile < t.tiles * t.slabs; tile += gridDim.x) {
    const unsigned slab = tile / t.tiles;
    const unsigned cell = t.first + ((tile - slab * t.tiles) << t.plane_bits) +
                          (threadIdx.x & ((1U << t.plane_bits) - 1));
    const int j = (int)(cell / (unsigned)walk.size[0]),
              i = (int)(cell - (unsigned)j * (unsigned)walk.size[0]);
    const int k =
        (int)(slab * (p7_block_threads >> t.plane_bits) + (threadIdx.x >> t.plane_bits)) * t.depth;
    if (Shifts || p7_is_in_bulk(walk, i, j))
      total += p7_march<Body, Variant, Group, Shifts>(
          a, i, j, walk.first[2] + k, walk.first[2] + P7_MIN(k + t.depth, walk.count[2]));
  }
  if (walk.sum)
    p7_store_block_sums<1>(&total, sums);
}

template <class Body, int Variant>
__global__ void __launch_bounds__(p7_block_threads)
    p7_walk_shell(const __grid_constant__ typename Body::args a, int64_t n, int tile,
                  p7_device_sums *sums) {
  p7_await_turn();
  double total = 0;
  P7_FOR_TILES(n, tile, i) {
    const p7_cell cell = p7_shell_cell(&a.walk, i, Variant);
    total += Body::put(&a, cell, Body::find(&a, cell));
  }
  if (a.walk.sum)
    p7_store_block_sums<1>(&total, sums);
}

// Tries the variants from Variant down.
template <class Body, int Variant>
void p7_walk_launch(p7_device *device, const typename Body::args &a, int64_t n) {
  if constexpr (Variant > 0)
    if (a.walk.variant != Variant)
      return p7_walk_launch<Body, Variant - 1>(device, a, n);
  constexpr int group = Body::group_of(Variant);
  constexpr bool in_place = p7_is_in_place<typename Body::args>;
  const p7_tiling tiling = p7_tiling_choose(device, a.walk, group, in_place);
  const int tile = p7_tile_size(device, n);
  const int64_t tiles = a.walk.shell ? p7_divide_up(n, tile) : (int64_t)tiling.tiles * tiling.slabs;
  const int blocks = (int)P7_MIN(tiles, a.walk.sum ? p7_max_sum_blocks : INT32_MAX);
  if (a.walk.shell)
    p7_queue(device, p7_walk_shell<Body, Variant>, blocks, p7_block_threads, a, n, tile,
             device->sums);
  else
    p7_queue(device,
             tiling.shifts ? p7_walk_bulk<Body, Variant, group, in_place>
                           : p7_walk_bulk<Body, Variant, group, false>,
             blocks, p7_block_threads, a, tiling, device->sums);
  if (a.walk.sum)
    p7_finish_sums(device, 1, blocks);
}

#define P7_EMIT_BOX(name, suffix, variants, group, begin_row)                                      \
  struct name##_body##suffix {                                                                     \
    using args = name##_args;                                                                      \
    using value = decltype(name##_find(nullptr, p7_cell{}));                                       \
    static constexpr int group_of([[maybe_unused]] int variant) {                                  \
      return group;                                                                                \
    }                                                                                              \
    static __device__ __forceinline__ value find(const args *a, p7_cell cell) {                    \
      return name##_find(a, cell);                                                                 \
    }                                                                                              \
    static __device__ __forceinline__ double put(const args *a, p7_cell cell, value found) {       \
      return name##_put(a, cell, found);                                                           \
    }                                                                                              \
  };                                                                                               \
  extern "C" void name##_cuda##suffix(p7_device *device, const void *args, int64_t n) {            \
    p7_walk_launch<name##_body##suffix, (variants)-1>(device, *(const name##_args *)args, n);      \
  }

#endif
