/* For constant k, interpolation is linear and the masses of the Galerkin product are lumped, which
 * keeps 7 points. Every rank can work out any part of such a level, so a rank's box may overlap its
 * neighbours', or be the whole grid, without any exchange in set-up. */
#include "solver/structured/tensor.h"

#include "solver/linalg/vector.h"
#include "solver/structured/cycle_kernels.h"
#include "solver/structured/tensor_kernels.h"

void p7_tensor_follow(p7_weights *coarse, const p7_weights *fine) {
  const bool constant = fine->kind == P7_WEIGHTS_UNIFORM || fine->kind == P7_WEIGHTS_TENSOR;
  coarse->kind = constant ? P7_WEIGHTS_TENSOR : P7_WEIGHTS_FACES;
  memcpy(coarse->axis, fine->axis, sizeof coarse->axis);
}

/* A level that every rank holds is interpolated as it lies. */
static const p7_grid_stage *interpolated_stage(const p7_grid_stage *stage) {
  return stage->next->move == P7_MOVE_REPLICATE ? stage->next->next : stage->next;
}

static void tabulate_weights(p7_context *ctx, p7_precision precision, p7_grid_stage *level) {
  const p7_axis *axes = level->layout.axes;
  const int64_t count = p7_tensor_start(level->weights.brick.size, 3);
  level->weights.values = p7_vector_new(ctx, P7_USE_MATRIX, precision, count);
  P7_LAUNCH_REAL(ctx, precision, p7_tensor_fill, count, .axes = {axes[0], axes[1], axes[2]},
                 .weights = level->weights);
}

static void allocate_tables(p7_context *ctx, p7_precision precision, p7_tensor_tables *tables) {
  const int64_t entries = tables->start[3];
  tables->index = P7_NEW(ctx, P7_USE_TRANSFER, P7_INDEX_ROWS * entries, int);
  tables->share = p7_vector_new(ctx, P7_USE_TRANSFER, precision, P7_SHARE_ROWS * entries);
}

static void tabulate_transfers(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  const p7_axis *axes = stage->layout.axes;
  p7_tensor_tables *tables = &stage->tables;
  for (int d = 0; d < 3; d++) {
    const bool halved = stage->next->layout.axes[d].halvings > axes[d].halvings;
    tables->halved |= halved << d;
    const bool ends_dropped =
        halved && !p7_axis_keeps(axes[d], stage->own.first[d] + stage->own.size[d] - 1);
    tables->start[d + 1] = tables->start[d] + stage->next->own.size[d] + ends_dropped;
  }
  allocate_tables(ctx, precision, tables);
  P7_LAUNCH_REAL(ctx, precision, p7_tensor_tabulate, tables->start[3],
                 .axes = {axes[0], axes[1], axes[2]}, .own = stage->own,
                 .fine = stage->weights.brick, .coarse = interpolated_stage(stage)->weights.brick,
                 .tables = *tables);
  if (stage->overlap == 0)
    stage->border = p7_route_border(&stage->layout, ctx->rank, tables->halved);
}

static void tabulate_overlap(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  const p7_axis *axes = stage->layout.axes;
  p7_tensor_tables *tables = &stage->overlap_tables;
  tables->halved = stage->tables.halved;
  for (int d = 0; d < 3; d++)
    tables->start[d + 1] = tables->start[d] + stage->weights.brick.size[d];
  allocate_tables(ctx, precision, tables);
  P7_LAUNCH_REAL(ctx, precision, p7_tensor_tabulate_points, tables->start[3],
                 .axes = {axes[0], axes[1], axes[2]}, .fine = stage->weights.brick,
                 .coarse = interpolated_stage(stage)->weights.brick, .tables = *tables);
}

static void prepare_replication(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  const p7_axis *axes = stage->layout.axes;
  const int64_t slot = p7_layout_largest_box(&stage->layout);
  const int32_t items = p7_local_count(ctx, slot * ctx->ranks, "cells of a level on every rank");
  p7_channel_create_to_all(ctx, &stage->replicas, (size_t)slot * p7_precision_size(precision));
  stage->replica_source = P7_NEW(ctx, P7_USE_HALO, p7_layout_cells(&stage->layout), int32_t);
  P7_LAUNCH(ctx, p7_tensor_map_boxes, items, .axes = {axes[0], axes[1], axes[2]}, .slot = (int)slot,
            .source = stage->replica_source);
}

void p7_tensor_equip(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  if (p7_volume(stage->own.size) == 0)
    return;
  if (stage->degree > 0 && p7_weights_are_lumped(stage->weights.kind))
    tabulate_weights(ctx, precision, stage);
  if (stage->move == P7_MOVE_HALVE_TOGETHER)
    tabulate_transfers(ctx, precision, stage);
  if (ctx->gpu_layout && stage->overlap > 0 && stage->move == P7_MOVE_HALVE_TOGETHER &&
      stage->next->move == P7_MOVE_REPLICATE)
    tabulate_overlap(ctx, precision, stage);
  if (stage->move == P7_MOVE_REPLICATE)
    prepare_replication(ctx, precision, stage);
}

static p7_tensor_restrict_args transfer_args(const p7_grid_stage *stage, const p7_grid_stage *from,
                                             const p7_grid_stage *to) {
  p7_tensor_restrict_args args = {.walk.variant = stage->tables.halved - 1,
                                  .tables = stage->tables,
                                  .source = from->weights.brick};
  for (int d = 0; d < 3; d++) {
    args.target[d] = to->weights.brick.size[d];
    args.shift[d] = to->own.first[d] - to->weights.brick.first[d];
  }
  return args;
}

static double fine_bytes(const p7_grid_stage *stage) {
  return (double)(p7_precision_size(stage->halo.precision)
                  << p7_bit_count((uint32_t)stage->tables.halved));
}

void p7_tensor_descend(p7_context *ctx, p7_grid_stage *stage, const void *residual) {
  const p7_precision precision = stage->halo.precision;
  const size_t size = p7_precision_size(precision);
  p7_grid_stage *next = stage->next;
  if (stage->move == P7_MOVE_REPLICATE) {
    p7_channel_begin(ctx, &stage->replicas);
    p7_channel_finish(ctx, &stage->replicas);
    p7_vector_gather(ctx, p7_volume(next->own.size), size, next->f, stage->replicas.receive,
                     stage->replica_source);
    return;
  }
  p7_route *halo = &stage->border;
  p7_tensor_restrict_args args = transfer_args(stage, stage, next);
  args.from = p7_route_field(halo, residual, halo->channel.receive);
  args.to = next->move == P7_MOVE_REPLICATE ? next->replicas.send : next->f;
  p7_brick coarse = next->own; /* only a kept point on a side reads ghosts */
  for (int d = 0; d < 3; d++) {
    const p7_axis axis = stage->layout.axes[d];
    coarse.remote[d][0] &= p7_axis_keeps(axis, stage->own.first[d]);
    coarse.remote[d][1] &= p7_axis_keeps(axis, stage->own.first[d] + stage->own.size[d] - 1);
  }
  p7_route_run(ctx, halo, residual,
               (p7_pass){P7_KERNEL_OF(p7_tensor_restrict, precision), &args.walk, &coarse,
                         stage->overlap > 0 ? 0 : stage->tables.halved,
                         fine_bytes(stage) + (double)size});
}

static void ascend_overlap(p7_context *ctx, const p7_grid_stage *stage, const void *u, void *to) {
  const p7_brick *held = &stage->weights.brick;
  const p7_grid_stage *coarse = interpolated_stage(stage);
  p7_tensor_prolong_shell_args args = {
      .tables = stage->overlap_tables, .from = coarse->u, .base = u, .to = to};
  for (int d = 0; d < 3; d++) {
    args.walk.size[d] = held->size[d];
    args.walk.first[d] = stage->own.first[d] - held->first[d];
    args.walk.count[d] = stage->own.size[d];
    args.source[d] = coarse->own.size[d];
  }
  p7_launch(ctx, P7_KERNEL_OF(p7_tensor_prolong_shell, stage->halo.precision),
            p7_volume(held->size) - p7_volume(stage->own.size), &args);
}

void p7_tensor_ascend(p7_context *ctx, const p7_grid_stage *stage, void *u, void *to) {
  if (stage->move == P7_MOVE_REPLICATE)
    return;
  const p7_precision precision = stage->halo.precision;
  const p7_grid_stage *coarse = interpolated_stage(stage);
  if (stage->degree == 0)
    p7_fill_bytes(ctx, u, 0, (size_t)p7_volume(stage->own.size) * p7_precision_size(precision));
  p7_tensor_prolong_args args = transfer_args(stage, coarse, stage);
  args.from.data = coarse->u;
  args.base = u;
  args.to = to;
  p7_brick entries = {0};
  for (int d = 0; d < 3; d++)
    entries.size[d] = stage->tables.start[d + 1] - stage->tables.start[d];
  p7_route_run(ctx, NULL, NULL,
               (p7_pass){P7_KERNEL_OF(p7_tensor_prolong, precision), &args.walk, &entries, 0,
                         2 * fine_bytes(stage) + (double)p7_precision_size(precision)});
  if (stage->overlap_tables.index)
    ascend_overlap(ctx, stage, u, to);
}
