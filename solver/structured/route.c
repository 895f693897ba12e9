#include "solver/structured/route.h"

#include "solver/structured/route_kernels.h"

static void add_region(p7_regions *regions, int rank, const int first[3], const int size[3]) {
  const int k = regions->count++;
  regions->rank[k] = rank;
  memcpy(regions->first[k], first, sizeof regions->first[k]);
  memcpy(regions->size[k], size, sizeof regions->size[k]);
  regions->start[k + 1] = regions->start[k] + p7_volume(size);
}

typedef struct {
  int axes;
  bool diagonals;
  int depth;
  bool for_kept; /* only towards a box whose nearest points the next halving keeps */
} halo_shape;

/* Whether the box that receives across a side of this one keeps its point next to that side. */
static bool receiver_keeps(p7_axis axis, const p7_brick *brick, int d, int step, bool receiving) {
  const int inside = brick->first[d] + (step > 0 ? brick->size[d] - 1 : 0);
  return p7_axis_keeps(axis, receiving ? inside : p7_axis_image(axis, inside + step));
}

/* Adds the layers just inside the box or just outside it in a direction, if the halo has a
 * neighbour there. */
static void add_border(p7_regions *regions, const p7_layout *layout, int rank, int direction,
                       halo_shape shape, bool outside) {
  const p7_brick brick = p7_layout_brick(layout, rank);
  int step[3], first[3], size[3], crossed = 0;
  memcpy(regions->box, brick.size, sizeof brick.size);
  for (int d = 0; d < 3; d++) {
    step[d] = p7_direction_step(direction, d);
    if (step[d] != 0 && !((shape.axes >> d & 1) && brick.remote[d][step[d] > 0]))
      return;
    if (step[d] != 0 && shape.for_kept &&
        !receiver_keeps(layout->axes[d], &brick, d, step[d], outside))
      return;
    crossed += step[d] != 0;
    first[d] = (step[d] > 0 ? brick.size[d] - shape.depth : 0) + outside * step[d] * shape.depth;
    size[d] = step[d] != 0 ? shape.depth : brick.size[d];
  }
  if (crossed == 1 || (crossed > 1 && shape.diagonals))
    add_region(regions, p7_layout_neighbour(layout, rank, step), first, size);
}

/* Both lists follow the direction of travel, so several messages between two ranks match. */
static p7_route route_around(const p7_layout *layout, int rank, halo_shape shape) {
  p7_route route = {0};
  for (int travel = 0; travel < P7_DIRECTIONS && p7_layout_is_spread(layout); travel++) {
    const int origin = P7_DIRECTIONS - 1 - travel;
    route.ghost_start[origin] = p7_regions_items(&route.in);
    route.own_start[travel] = p7_regions_items(&route.out);
    add_border(&route.out, layout, rank, travel, shape, false);
    add_border(&route.in, layout, rank, origin, shape, true);
  }
  return route;
}

p7_route p7_route_halo(const p7_layout *layout, int rank, int axes, bool diagonals) {
  return route_around(layout, rank, (halo_shape){axes, diagonals, 1, false});
}

p7_route p7_route_border(const p7_layout *layout, int rank, int axes) {
  return route_around(layout, rank, (halo_shape){axes, true, 1, true});
}

p7_route p7_route_layers(const p7_layout *layout, int rank, int depth) {
  return route_around(layout, rank, (halo_shape){P7_ALL_AXES, true, depth, false});
}

p7_route p7_route_overlap(const p7_layout *layout, int rank, int depth) {
  const p7_brick own = p7_layout_brick(layout, rank), held = p7_brick_overlapping(own, depth);
  p7_route route = p7_route_layers(layout, rank, depth);
  p7_regions_embed(&route.out, &own, &held);
  p7_regions_embed(&route.in, &own, &held);
  return route;
}

void p7_regions_embed(p7_regions *regions, const p7_brick *own, const p7_brick *held) {
  for (int d = 0; d < 3; d++) {
    regions->box[d] = held->size[d];
    for (int k = 0; k < regions->count; k++)
      regions->first[k][d] += own->first[d] - held->first[d];
  }
}

/* A gathering joins at most two boxes along each axis. */
p7_route p7_route_gather(const p7_layout *spread, const p7_layout *gathered, int rank) {
  const p7_brick own = p7_layout_brick(spread, rank), joined = p7_layout_brick(gathered, rank);
  p7_route route = {0};
  memcpy(route.out.box, own.size, sizeof own.size);
  memcpy(route.in.box, joined.size, sizeof joined.size);
  if (p7_volume(own.size) > 0)
    add_region(&route.out, p7_layout_holder(gathered, rank), (const int[3]){0}, own.size);
  for (int corner = 0; corner < 8; corner++) {
    int step[3], first[3];
    bool inside = true;
    for (int d = 0; d < 3; d++) {
      step[d] = corner >> d & 1;
      first[d] = step[d] * own.size[d];
      inside &= first[d] < joined.size[d];
    }
    const int source = p7_layout_neighbour(spread, rank, step);
    const p7_brick part = p7_layout_brick(spread, source);
    if (inside)
      add_region(&route.in, source, first, part.size);
  }
  return route;
}

p7_route p7_route_reversed(const p7_route *route) {
  return (p7_route){.out = route->in, .in = route->out};
}

p7_field p7_route_field(const p7_route *halo, const void *data, const void *ghosts) {
  p7_field field = {.data = data, .ghosts = ghosts};
  memcpy(field.ghost_start, halo->ghost_start, sizeof field.ghost_start);
  return field;
}

static p7_peers peers_of(p7_regions *regions) {
  return (p7_peers){regions->count, regions->rank, regions->start};
}

static void copy_regions(p7_context *ctx, p7_precision precision, const p7_regions *regions,
                         p7_packing packing, const void *from, void *to) {
  const p7_regions_copy_args args = {*regions, packing, from, to};
  const int64_t items = p7_regions_items(regions);
  if (ctx->device)
    p7_launch(ctx, P7_KERNEL_OF(p7_regions_copy, precision), items, &args);
  else
    p7_launch(ctx, P7_KERNEL_OF(p7_regions_copy_runs, precision),
              p7_divide_up(items, P7_REGIONS_RUN), &args);
}

static void *new_buffer(p7_context *ctx, const p7_regions *regions, size_t size, p7_use use) {
  const int64_t items = p7_regions_items(regions);
  return items > 0 ? p7_alloc(ctx, P7_SPACE_DEVICE, use, items, size) : NULL;
}

void *p7_route_send(p7_context *ctx, p7_route *route, const void *packed, size_t size, p7_use use) {
  const p7_peers to = peers_of(&route->out), from = peers_of(&route->in);
  void *arrived = new_buffer(ctx, &route->in, size, use);
  p7_peers_move(ctx, &to, &from, packed, arrived, size);
  return arrived;
}

p7_field p7_route_extend(p7_context *ctx, p7_route *halo, p7_precision precision, const void *data,
                         p7_use use) {
  const size_t size = p7_precision_size(precision);
  void *packed = new_buffer(ctx, &halo->out, size, P7_USE_HALO);
  copy_regions(ctx, precision, &halo->out, P7_PACK, data, packed);
  const void *ghosts = p7_route_send(ctx, halo, packed, size, use);
  p7_free(ctx, packed);
  return p7_route_field(halo, data, ghosts);
}

void p7_field_destroy(p7_context *ctx, p7_field *field) {
  p7_free(ctx, field->ghosts);
  p7_free(ctx, field->data);
  field->data = field->ghosts = NULL;
}

void p7_route_open(p7_context *ctx, p7_route *route, p7_precision precision) {
  const p7_peers to = peers_of(&route->out), from = peers_of(&route->in);
  route->precision = precision;
  p7_channel_create(ctx, &route->channel, &to, &from, p7_precision_size(precision));
}

void p7_route_close(p7_context *ctx, p7_route *route) {
  p7_channel_destroy(ctx, &route->channel);
}

static void depart(p7_context *ctx, p7_route *route, const void *data) {
  if (!route->packed)
    copy_regions(ctx, route->precision, &route->out, P7_PACK, data, route->channel.send);
  route->packed = false;
  p7_channel_begin(ctx, &route->channel);
}

static void unpack(p7_context *ctx, const p7_route *route, void *to, bool adding) {
  copy_regions(ctx, route->precision, &route->in, adding ? P7_UNPACK_ADDING : P7_UNPACK,
               route->channel.receive, to);
}

void p7_route_start(p7_context *ctx, p7_route *route, const void *from, void *to, bool adding) {
  route->unpacked = p7_channel_step_aside(ctx, &route->channel);
  depart(ctx, route, from);
  if (route->unpacked)
    unpack(ctx, route, to, adding);
  p7_channel_step_back(ctx, route->unpacked);
}

void p7_route_end(p7_context *ctx, p7_route *route, void *to, bool adding) {
  p7_channel_finish(ctx, &route->channel);
  if (!route->unpacked)
    unpack(ctx, route, to, adding);
}

void p7_route_move(p7_context *ctx, p7_route *route, const void *from, void *to, bool adding) {
  p7_route_start(ctx, route, from, to, adding);
  p7_route_end(ctx, route, to, adding);
}

static void launch(p7_context *ctx, p7_pass pass, bool shell) {
  const int64_t bulk = p7_volume(pass.walk->count);
  const int64_t cells = shell ? p7_volume(pass.walk->size) - bulk : bulk;
  pass.walk->shell = shell;
  ctx->timers.next_bytes += (double)cells * pass.cell_bytes;
  p7_launch(ctx, pass.kernel, cells, pass.walk);
}

void p7_pass_run_within(p7_context *ctx, p7_pass pass, const p7_brick *part) {
  for (int d = 0; d < 3; d++) {
    pass.walk->size[d] = pass.brick->size[d];
    pass.walk->first[d] = part->first[d] - pass.brick->first[d];
    pass.walk->count[d] = part->size[d];
  }
  launch(ctx, pass, false);
}

static void find_bulk(p7_pass pass) {
  const p7_brick *brick = pass.brick;
  for (int d = 0; d < 3; d++) {
    const int read = pass.axes >> d & 1;
    pass.walk->size[d] = brick->size[d];
    pass.walk->first[d] = read * brick->remote[d][0];
    pass.walk->count[d] =
        P7_MAX(brick->size[d] - pass.walk->first[d] - read * brick->remote[d][1], 0);
  }
}

void p7_pass_run_shell(p7_context *ctx, p7_pass pass) {
  find_bulk(pass);
  launch(ctx, pass, true);
}

void p7_route_send_halo(p7_context *ctx, p7_route *halo, const void *data) {
  const bool aside = p7_channel_step_aside(ctx, &halo->channel);
  depart(ctx, halo, data);
  p7_channel_step_back(ctx, aside);
}

void p7_route_run(p7_context *ctx, p7_route *halo, const void *data, p7_pass pass) {
  find_bulk(pass);
  const bool aside = data && p7_channel_step_aside(ctx, &halo->channel);
  const bool shell_aside = aside && !pass.walk->sum;
  if (data)
    depart(ctx, halo, data);
  if (shell_aside)
    launch(ctx, pass, true);
  p7_channel_step_back(ctx, aside);
  launch(ctx, pass, false);
  if (data)
    p7_channel_finish(ctx, &halo->channel);
  if (!shell_aside)
    launch(ctx, pass, true);
}
