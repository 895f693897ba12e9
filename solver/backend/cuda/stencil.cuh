// Turns a box kernel into CUDA kernels. A block takes a tile of the x-y plane and marches along z,
// so lateral neighbours come from its L1 cache. solver/backend/stencil.h includes this.
#ifndef P7_BACKEND_CUDA_STENCIL_CUH
#define P7_BACKEND_CUDA_STENCIL_CUH

struct p7_tiling {
  int width_bits, height_bits; // threads of a block along x and y; the others go along z
  int depth;                   // cells along z for each thread
  unsigned tiles[3];
};

inline int p7_bits_to_cover(int count, int most) {
  int bits = 0;
  while (bits < most && (1 << bits) < count)
    bits++;
  return bits;
}

// Marches as far as leaves several waves of blocks; a small box gets a thread for each cell. Tiles
// begin at x = 0 even if the bulk does not, which keeps their loads aligned.
inline p7_tiling p7_tiling_choose(const p7_device *device, const p7_walk &walk, int group) {
  constexpr int block_bits = 8, warp_bits = 5; // a warp along x, unless the box is flat in y
  constexpr int flat = 4, fewest_groups = 2;
  // A march is up to `deep` cells in two waves of blocks, and deeper only if that leaves many.
  constexpr int few_blocks = 6, deep = 16, many_blocks = 64, deepest = 32; // per multiprocessor
  static_assert(1 << block_bits == p7_block_threads, "a tile is a block");
  p7_tiling tiling;
  tiling.width_bits =
      p7_bits_to_cover(walk.count[0], walk.count[1] < flat ? block_bits : warp_bits);
  tiling.height_bits = p7_bits_to_cover(walk.count[1], block_bits - tiling.width_bits);
  const int layers = p7_block_threads >> (tiling.width_bits + tiling.height_bits);
  const int64_t turns = p7_volume(walk.count) / p7_block_threads / device->multiprocessors;
  const int64_t depth =
      P7_MAX(P7_MIN(turns / few_blocks, deep), P7_MIN(turns / many_blocks, deepest));
  tiling.depth = turns < fewest_groups * group ? 1 : group * (int)P7_MAX(depth / group, 1);
  tiling.tiles[0] = (unsigned)p7_divide_up(walk.first[0] + walk.count[0], 1 << tiling.width_bits);
  tiling.tiles[1] = (unsigned)p7_divide_up(walk.count[1], 1 << tiling.height_bits);
  tiling.tiles[2] = (unsigned)p7_divide_up(walk.count[2], (int64_t)layers * tiling.depth);
  return tiling;
}

template <class Body, int Variant, int Group>
__device__ __forceinline__ double p7_march(const typename Body::args &a, int i, int j, int k,
                                           int end) {
  const int *size = a.walk.size;
  constexpr int inner = 1 << 2;
  const int limit = P7_MIN(end, size[2] - 1);
  double total = 0;
  for (;; k++) {
#pragma unroll 1
    for (; Group > 1 && k > 0 && k + Group <= limit; k += Group) {
      typename Body::value found[Group];
#pragma unroll
      for (int g = 0; g < Group; g++)
        found[g] = Body::find(&a, p7_cell_at(size, i, j, k + g, Variant, inner));
#pragma unroll
      for (int g = 0; g < Group; g++)
        total += Body::put(&a, p7_cell_at(size, i, j, k + g, Variant, inner), found[g]);
    }
    if (k >= end)
      return total;
    const p7_cell cell = p7_cell_at(size, i, j, k, Variant, 0);
    total += Body::put(&a, cell, Body::find(&a, cell));
  }
}

template <class Args> constexpr bool p7_is_lean = false; // see P7_LEAN_BOX

template <class Body, int Variant, int Group> constexpr int p7_walk_blocks() {
  return p7_is_lean<typename Body::args> && Variant == 0 ? 4 : Group > 1 ? 3 : 2;
}

template <class Body, int Variant, int Group>
__global__ void __launch_bounds__(p7_block_threads, p7_walk_blocks<Body, Variant, Group>())
    p7_walk_bulk(const __grid_constant__ typename Body::args a, p7_tiling t, p7_device_sums *sums) {
  p7_await_turn();
  const p7_walk &walk = a.walk;
  const int thread = (int)threadIdx.x, plane_bits = t.width_bits + t.height_bits;
  double total = 0;
  for (unsigned tile = blockIdx.x; tile < t.tiles[0] * t.tiles[1] * t.tiles[2]; tile += gridDim.x) {
    const unsigned row = tile / t.tiles[0], slab = row / t.tiles[1];
    const int i =
        ((int)(tile - row * t.tiles[0]) << t.width_bits) + (thread & ((1 << t.width_bits) - 1));
    const int j = ((int)(row - slab * t.tiles[1]) << t.height_bits) +
                  ((thread & ((1 << plane_bits) - 1)) >> t.width_bits);
    const int k = ((int)slab * (p7_block_threads >> plane_bits) + (thread >> plane_bits)) * t.depth;
    if (i >= walk.first[0] && i < walk.first[0] + walk.count[0] && j < walk.count[1])
      total += p7_march<Body, Variant, Group>(a, i, walk.first[1] + j, walk.first[2] + k,
                                              walk.first[2] + P7_MIN(k + t.depth, walk.count[2]));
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
  const p7_tiling tiling = p7_tiling_choose(device, a.walk, group);
  const int tile = p7_tile_size(device, n);
  const int64_t tiles = a.walk.shell ? p7_divide_up(n, tile)
                                     : (int64_t)tiling.tiles[0] * tiling.tiles[1] * tiling.tiles[2];
  const int blocks = (int)P7_MIN(tiles, a.walk.sum ? p7_max_sum_blocks : INT32_MAX);
  if (a.walk.shell)
    p7_queue(device, p7_walk_shell<Body, Variant>, blocks, p7_block_threads, a, n, tile,
             device->sums);
  else
    p7_queue(device, p7_walk_bulk<Body, Variant, group>, blocks, p7_block_threads, a, tiling,
             device->sums);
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
