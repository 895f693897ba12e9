#include "mesh/neighbours.h"

#include "mesh/neighbours_kernels.h"
#include "solver/backend/backend.h"
#include "solver/base/comm.h"

enum { MESSAGE_VALUES = 1 << 27 };

int p7_cells_rank_beyond(const p7_grid *grid, int rank, int side) {
  const int axis = side / 2;
  const int *parts = grid->parts;
  if (rank >= parts[0] * parts[1] * parts[2] || parts[axis] == 1)
    return MPI_PROC_NULL;
  const int stride = (int[]){1, parts[0], parts[0] * parts[1]}[axis];
  const int part = rank / stride % parts[axis];
  const int next = side % 2 ? part + 1 : part - 1;
  const bool wraps = grid->boundary[axis] == P7_PERIODIC && grid->cells[axis] > 2;
  if (!wraps && (next < 0 || next == parts[axis]))
    return MPI_PROC_NULL;
  return rank + ((next + parts[axis]) % parts[axis] - part) * stride;
}

p7_cells p7_cells_describe(const p7_grid *grid, int rank) {
  const p7_box box = p7_grid_box(grid, rank);
  p7_cells cells = {.grid = *grid,
                    .box = box,
                    .rows = p7_box_cells(&box),
                    .stride = {1, box.size[0], box.size[0] * box.size[1]}};
  for (int side = 0; side < P7_SIDES; side++) {
    const bool shared = p7_cells_rank_beyond(grid, rank, side) != MPI_PROC_NULL;
    const int64_t face = box.size[(side / 2 + 1) % 3] * box.size[(side / 2 + 2) % 3];
    cells.ghost_start[side + 1] = cells.ghost_start[side] + (shared ? face : 0);
  }
  return cells;
}

/* Every rank sends its cells on `side` and receives the ghosts on the opposite one. */
static void shift_side(p7_context *ctx, const p7_cells *cells, int side, const double *sent,
                       double *received) {
  const int opposite = side ^ 1;
  const int to = p7_cells_rank_beyond(&cells->grid, ctx->rank, side);
  const int from = p7_cells_rank_beyond(&cells->grid, ctx->rank, opposite);
  const int64_t *start = cells->ghost_start;
  const int64_t out = start[side + 1] - start[side];
  const int64_t in = start[opposite + 1] - start[opposite];
  for (int64_t done = 0; done < P7_MAX(out, in); done += MESSAGE_VALUES) {
    const int count = (int)P7_MIN(P7_MAX(out, in) - done, MESSAGE_VALUES);
    MPI_Sendrecv(sent + (out ? start[side] + done : 0), out ? count : 0, MPI_DOUBLE, to,
                 P7_TAG_SIDE + side, received + (in ? start[opposite] + done : 0), in ? count : 0,
                 MPI_DOUBLE, from, P7_TAG_SIDE + side, ctx->comm, MPI_STATUS_IGNORE);
  }
}

void p7_cells_attach_medium(p7_context *ctx, p7_cells *cells, const p7_medium *medium) {
  const double *k = medium->k;
  cells->medium = *medium;
  if (!k)
    return;
  const int64_t *start = cells->ghost_start;
  const size_t bytes = (size_t)start[P7_SIDES] * sizeof(double);
  double *ghost_k = P7_SCRATCH(ctx, start[P7_SIDES], double);
  double *sent = P7_SCRATCH_HOST(ctx, start[P7_SIDES], double);
  double *received = P7_SCRATCH_HOST(ctx, start[P7_SIDES], double);
  for (int side = 0; side < P7_SIDES && p7_ok(ctx); side++)
    P7_LAUNCH(ctx, p7_pack_side, start[side + 1] - start[side], .box = cells->box, .side = side,
              .k = k, .face = ghost_k + start[side]);
  p7_download(ctx, sent, ghost_k, bytes);
  if (p7_agree(ctx))
    for (int side = 0; side < P7_SIDES; side++)
      shift_side(ctx, cells, side, sent, received);
  p7_upload(ctx, ghost_k, received, bytes);
  p7_free(ctx, sent);
  p7_free(ctx, received);
  cells->ghost_k = ghost_k;
}
