/* A model of the memory that hierarchy.c takes. For variable coefficients it assumes that the axes
 * are halved as the axis weights alone would have it. */
#include "solver/structured/chebyshev.h"
#include "solver/structured/fused.h"

typedef struct {
  double held, peak; /* reals */
  int stages;
} tally;

static double halo_reals(const p7_layout *layout, int rank, int axes) {
  const p7_route halo = p7_route_halo(layout, rank, axes, false);
  return (double)p7_regions_items(&halo.in);
}

/* Each stage after the first has a vector, and a level two and an overlap. */
static tally walk_linear(const p7_grid *grid, p7_layout layout, int rank, double index_reals,
                         bool faces) {
  const int ranks = p7_layout_holders(&layout);
  p7_brick own = p7_layout_brick(&layout, rank);
  double held = (1 + faces) * (double)p7_volume(own.size) +
                (4 + faces) * halo_reals(&layout, rank, P7_ALL_AXES);
  int stages = 1;
  for (int axes; (axes = p7_layout_uniform_axes(&layout, grid->weight)) != 0;) {
    for (int move;
         (move = p7_layout_advance_together(&layout, &axes, ranks, faces)) != P7_MOVE_NONE;
         stages++) {
      const double before = (double)p7_volume(own.size);
      own = p7_layout_brick(&layout, rank);
      const double cells = (double)p7_volume(own.size);
      if (move == P7_MOVE_HALVE_TOGETHER)
        held += (P7_SHARE_ROWS + P7_INDEX_ROWS * index_reals) *
                ((double)own.size[0] + own.size[1] + own.size[2]);
      else
        held +=
            move == P7_MOVE_GATHER ? 3 * before + 2 * cells : before + (1 + index_reals) * cells;
    }
    const p7_brick box = p7_brick_overlapping(own, P7_OVERLAP(P7_TENSOR_DEGREE, faces));
    held += (double)(4 * p7_volume(box.size) - 2 * p7_volume(own.size) +
                     p7_tensor_start(box.size, 3) + faces * p7_faces_count(box.size));
  }
  return (tally){held, held, stages};
}

/* The weights of the stages between levels pass; the vectors come when those are gone. */
static tally walk_galerkin(const p7_grid *grid, p7_layout layout, int rank) {
  p7_brick brick = p7_layout_brick(&layout, rank);
  double lasting = (double)p7_volume(brick.size), peak = 0;
  double vectors = (double)p7_volume(brick.size) + 2 * halo_reals(&layout, rank, P7_ALL_AXES);
  int stages = 1;
  for (int axes; (axes = p7_layout_uniform_axes(&layout, grid->weight)) != 0;) {
    double passing = 0;
    for (int move; (move = p7_layout_advance(&layout, &axes)) != P7_MOVE_NONE; stages++) {
      const double before = (double)p7_volume(brick.size);
      if (move != P7_MOVE_GATHER)
        lasting += before;
      else
        vectors += 2 * before;
      brick = p7_layout_brick(&layout, rank);
      const double cells = (double)p7_volume(brick.size);
      const double weights = (double)p7_stored_count(brick.size);
      vectors +=
          (move == P7_MOVE_GATHER ? 3 : 1) * cells + 2 * halo_reals(&layout, rank, P7_ALL_AXES);
      /* Whole rows of the stencil are sent and received: all of a gathered box, else one layer. */
      const double moved =
          move == P7_MOVE_GATHER ? before + cells : 2 * halo_reals(&layout, rank, 1 << move);
      peak = fmax(peak, lasting + passing + weights + P7_DIRECTIONS * moved);
      passing = weights;
    }
    lasting += passing;
    vectors += (double)p7_volume(brick.size);
  }
  return (tally){lasting + vectors, fmax(peak, lasting + vectors), stages};
}

/* The first rank gathers, and the last has the largest box. */
p7_structured_bytes p7_structured_predict(const p7_grid *grid, bool self_halos, bool variable,
                                          const char *coarse_storage, p7_precision precision,
                                          bool on_gpu) {
  p7_grid within = *grid;
  double excess = 1;
  for (int d = 0; d < 3; d++) {
    within.cells[d] = P7_MIN(grid->cells[d], P7_MAX_AXIS_CELLS);
    excess *= (double)grid->cells[d] / (double)within.cells[d];
  }
  const p7_layout layout = p7_layout_of(&within, self_halos);
  const double size = (double)p7_precision_size(precision);
  const bool faces =
      coarse_storage && strcmp(coarse_storage, p7_weights_storage(P7_WEIGHTS_FACES)) == 0;
  const int ranks[2] = {0, p7_layout_holders(&layout) - 1};
  p7_structured_bytes most = {0, 0};
  for (int k = 0; k < 2; k++) {
    const p7_brick brick = p7_layout_brick(&layout, ranks[k]);
    const double ghosts = halo_reals(&layout, ranks[k], P7_ALL_AXES);
    const bool fused =
        on_gpu && precision == P7_SINGLE && (faces || !variable) && p7_fused_suits_finest(&layout);
    const double stencil = 2 * ghosts * (sizeof(float) + sizeof(double)) +
                           (fused ? p7_fused_finest_bytes(&layout, ranks[k], variable) : 0) +
                           (variable ? (double)p7_volume(brick.size) + ghosts : 0) * sizeof(double);
    const tally cycle = variable && !faces
                            ? walk_galerkin(&within, layout, ranks[k])
                            : walk_linear(&within, layout, ranks[k], sizeof(int) / size, faces);
    const size_t records = on_gpu ? 0
                                  : sizeof(p7_stencil) + sizeof(p7_structured) +
                                        (size_t)cycle.stages * sizeof(p7_grid_stage);
    most.setup = fmax(most.setup, (double)records + excess * (stencil + size * cycle.peak));
    most.held = fmax(most.held, (double)records + excess * (stencil + size * cycle.held));
  }
  return most;
}
