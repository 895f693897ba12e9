#include "solver/structured/matrix.h"

#include "solver/structured/matrix_kernels.h"
#include "solver/structured/route.h"

/* Leaves room for the ghosts of any but a very flat box. */
enum { MOST_ROWS = INT32_MAX / 4 * 3 };

bool p7_layout_fits_matrix(const p7_layout *layout) {
  return p7_layout_largest_box(layout) <= MOST_ROWS;
}

/* The global row of each ghost, in scratch. Routes carry reals, which hold such numbers exactly. */
static int64_t *name_ghosts(p7_context *ctx, p7_route *halo, p7_range rows) {
  const int64_t count = p7_regions_items(&halo->in), own = count > 0 ? rows.count : 0;
  double *numbers = P7_SCRATCH(ctx, own, double);
  P7_LAUNCH(ctx, p7_cells_number, own, .first_row = rows.first, .numbers = numbers);
  p7_field field = p7_route_extend(ctx, halo, P7_DOUBLE, numbers, P7_USE_SCRATCH);
  int64_t *ghost_id = P7_SCRATCH(ctx, count, int64_t);
  P7_LAUNCH(ctx, p7_ghosts_name, count, .numbers = field.ghosts, .ghost_id = ghost_id);
  p7_field_destroy(ctx, &field);
  return ghost_id;
}

static void assemble(p7_context *ctx, const p7_layout *layout, p7_precision precision,
                     p7_weights_rows_args args, p7_matrix *m) {
  const int64_t mark = p7_scratch_mark(ctx), cells = p7_volume(args.weights.brick.size);
  p7_route halo =
      p7_route_halo(layout, ctx->rank, P7_ALL_AXES, p7_weights_are_stored(args.weights.kind));
  const int64_t ghosts = p7_regions_items(&halo.in);
  p7_local_count(ctx, cells + ghosts, "cells and ghosts of a grid that needs its matrix");
  args.rows = p7_range_create(ctx, p7_ok(ctx) ? (int32_t)cells : 0);
  if (!p7_ok(ctx))
    return;
  args.ghost_id = name_ghosts(ctx, &halo, args.rows);
  memcpy(args.ghost_start, halo.ghost_start, sizeof args.ghost_start);
  for (int d = 0; d < 3; d++)
    args.repeats |= layout->axes[d].boundary == P7_PERIODIC && p7_axis_cells(layout->axes[d]) <= 2;
  args.start = P7_SCRATCH(ctx, cells + 1, int64_t);
  p7_launch(ctx, P7_KERNEL_OF(p7_weights_rows, precision), cells, &args);
  p7_csr csr = p7_csr_from_counts(ctx, args.start, args.rows.count, !args.links);
  args.column = csr.column;
  args.value = csr.value.exact;
  p7_launch(ctx, P7_KERNEL_OF(p7_weights_rows, precision), cells, &args);
  p7_matrix_assemble(ctx, m, P7_USE_MATRIX, &csr, args.rows, args.ghost_id, ghosts);
  p7_scratch_rewind(ctx, mark);
}

void p7_weights_assemble(p7_context *ctx, const p7_layout *layout, const p7_weights *weights,
                         p7_precision precision, double idle, p7_matrix *m) {
  assemble(ctx, layout, precision, (p7_weights_rows_args){.weights = *weights, .idle = idle}, m);
}

void p7_weights_list_links(p7_context *ctx, const p7_layout *layout, const p7_weights *weights,
                           p7_matrix *m) {
  assemble(ctx, layout, P7_DOUBLE, (p7_weights_rows_args){.weights = *weights, .links = true}, m);
}
