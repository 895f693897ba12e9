// The operators of sweeps.cu, as one thread sees them on its patch of cells.
//
// At each step an operator moves up by one plane, to a new top. `lag` counts the planes below that.
// A `Steady` step is one whose planes all lie well inside the box. `residual` gives f - A u
// on a plane, and leaves in `carried` what it needs of that plane for the next.
#ifndef P7_BACKEND_CUDA_SWEEPS_OPERATORS_CUH
#define P7_BACKEND_CUDA_SWEEPS_OPERATORS_CUH

#include "solver/backend/sweeps.h"

#include <cuda_pipeline.h>

namespace {

constexpr int lanes = 32, warps = 8;
// A patch is no larger than the layers around a box, so all of it lies in one part of a vector.
constexpr int columns = 2, rows = 4;

#define FOR_PATCH(r, c)                                                                            \
  _Pragma("unroll") for (int r = 0; r < rows; r++)                                                 \
      _Pragma("unroll") for (int c = 0; c < columns; c++)

struct patch {
  float at[rows][columns];
};

// A plane of u on the patch, with the rows of the warps south and north of it.
struct band {
  float at[rows + 2][columns];
};

// From the lanes west and east of this one.
__device__ float from_west(float value) {
  return __shfl_up_sync(~0U, value, 1);
}

__device__ float from_east(float value) {
  return __shfl_down_sync(~0U, value, 1);
}

__device__ float inverse(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

// Its rows are divided by their masses.
template <bool Uniform> struct separable {
  static constexpr bool sums = Uniform;
  struct slot {}; // it needs no shared memory

  const p7_sweeps_args &a;
  p7_sweeps_point x[columns], y[rows], z[P7_SWEEPS + 1];
  float live; // 0 beyond a wall, else 1

  __device__ separable(const p7_sweeps_args &args, int i, int j) : a(args) {
    FOR_PATCH(r, c) {
      x[c] = point_at(0, i + c);
      y[r] = point_at(1, j + r);
    }
    live = x[0].per_mass > 0 && y[0].per_mass > 0;
  }

  __device__ p7_sweeps_point point_at(int axis, int at) const {
    const float4 point = __ldg((const float4 *)(a.points[axis] + at));
    return {point.x, point.y, point.z, point.w};
  }

  __device__ void request(int, slot &) const {}

  template <bool Steady> __device__ void rise(int top, const slot &) {
#pragma unroll
    for (int lag = 0; lag <= P7_SWEEPS; lag++)
      z[lag] = Steady && Uniform ? p7_sweeps_point{0, 0, 2 * a.weight[2], 1}
                                 : point_at(2, P7_MAX(top - lag, -P7_SWEEPS_MARGIN));
  }

  // Of uniform weights, only the first and last row of a patch can lie at a wall.
  __device__ float diagonal(int lag, int r, int c) const {
    return x[c].diagonal + z[lag].diagonal + y[Uniform && r == 2 ? 1 : r].diagonal;
  }

  __device__ float per_mass(int lag, int r, int c) const {
    return Uniform ? 1 : x[c].per_mass * z[lag].per_mass * y[r].per_mass;
  }

  __device__ float mass(int lag, int r, int c) const {
    return Uniform ? 1 : inverse(per_mass(lag, r, c));
  }

  // step / D, or 0 beyond a wall.
  __device__ float factor(float step, int lag, int r, int c) const {
    const float masked = z[lag].per_mass > 0 ? live * step : 0;
    return Uniform ? masked : masked * inverse(diagonal(lag, r, c));
  }

  // `carried` is the plane below. The one above has only just been computed, so it comes last.
  __device__ patch residual(int lag, const patch &f, patch &carried, const band &u,
                            const patch &above) const {
    patch result;
    FOR_PATCH(r, c) {
      const float *line = u.at[r + 1];
      const float beside[3][2] = {
          {c ? line[0] : from_west(line[1]), c ? from_east(line[0]) : line[1]},
          {u.at[r][c], u.at[r + 2][c]},
          {carried.at[r][c], above.at[r][c]}};
      const p7_sweeps_point row[3] = {x[c], y[r], z[lag]};
      const auto term = [&](int d, int side) {
        return (Uniform ? a.weight[d] : side ? row[d].above : row[d].below) * beside[d][side];
      };
      result.at[r][c] = f.at[r][c] + term(2, 0) - diagonal(lag, r, c) * line[c] + term(1, 0) +
                        term(1, 1) + term(0, 0) + term(0, 1) + term(2, 1);
      carried.at[r][c] = line[c];
    }
    return result;
  }
};

struct faces {
  static constexpr bool sums = true;
  struct slot {
    p7_sweeps_cell cells[rows][lanes][columns];
    uint32_t south[lanes][columns];
  };
  // The cells of the patch, and the words with the y weights of the row south of it.
  struct plane {
    p7_sweeps_cell cells[rows][columns];
    uint32_t south[columns];
  };

  const p7_sweeps_args &a;
  const int lane = (int)threadIdx.x % lanes;
  const p7_sweeps_cell *next;
  const int south; // the distance to that row; the rim of a tile needs none
  plane planes[P7_SWEEPS + 1] = {};

  __device__ faces(const p7_sweeps_args &args, int i, int j)
      : a(args), next(a.cells + p7_sweeps_cell_index(a.size, i, j, 0)),
        south(threadIdx.x < lanes ? 0 : -(a.size[0] + 2 * P7_SWEEPS)) {}

  __device__ void request(int k, slot &to) const {
    const int row = a.size[0] + 2 * P7_SWEEPS;
    const p7_sweeps_cell *from = next + (int64_t)k * (row * (a.size[1] + 2 * P7_SWEEPS));
    FOR_PATCH(r, c) {
      __pipeline_memcpy_async(&to.cells[r][lane][c], from + r * row + c, sizeof *from);
      if (r == 0)
        __pipeline_memcpy_async(&to.south[lane][c], &from[south + c].x_y, sizeof(uint32_t));
    }
  }

  template <bool Steady> __device__ void rise(int, const slot &from) {
#pragma unroll
    for (int lag = P7_SWEEPS; lag > 0; lag--)
      planes[lag] = planes[lag - 1];
    FOR_PATCH(r, c) {
      const uint4 pair = *(const uint4 *)from.cells[r][lane];
      const uint2 below = *(const uint2 *)from.south[lane];
      planes[0].cells[r][c] = {c ? pair.z : pair.x, c ? pair.w : pair.y};
      planes[0].south[c] = c ? below.y : below.x;
    }
  }

  __device__ float per_mass(int, int, int) const {
    return 1;
  }

  __device__ float mass(int, int, int) const {
    return 1;
  }

  __device__ float factor(float step, int lag, int r, int c) const {
    return step * p7_sweeps_half(planes[lag].cells[r][c].z_inverse, 1);
  }

  // Each face's flux is computed once. `carried` is that of the lower faces across z.
  __device__ patch residual(int lag, const patch &f, patch &carried, const band &u,
                            const patch &above) const {
    const plane &here = planes[lag];
    const auto flux = [&](int r, int c, int axis, float beyond) {
      const p7_sweeps_cell cell =
          r < 0 ? p7_sweeps_cell{here.south[c], 0} : here.cells[max(r, 0)][c];
      return p7_sweeps_weight(cell, axis) * (beyond - u.at[r + 1][c]);
    };
    patch result;
#pragma unroll
    for (int r = 0; r < rows; r++) {
      const float east = flux(r, 1, 0, from_east(u.at[r + 1][0]));
      const float across_x[columns + 1] = {from_west(east), flux(r, 0, 0, u.at[r + 1][1]), east};
#pragma unroll
      for (int c = 0; c < columns; c++) {
        const float up = flux(r, c, 2, above.at[r][c]);
        result.at[r][c] = f.at[r][c] - carried.at[r][c] - flux(r - 1, c, 1, u.at[r + 1][c]) +
                          flux(r, c, 1, u.at[r + 2][c]) + across_x[c + 1] - across_x[c] + up;
        carried.at[r][c] = up;
      }
    }
    return result;
  }
};

} // namespace

#endif
