/* Messages between the boxes of layouts: halos, and the gathering of boxes on fewer ranks. */
#ifndef P7_STRUCTURED_ROUTE_H
#define P7_STRUCTURED_ROUTE_H

#include "solver/backend/backend.h"
#include "solver/backend/channel.h"
#include "solver/base/comm.h"
#include "solver/structured/layout.h"
#include "solver/structured/regions.h"

typedef struct {
  p7_regions out, in;
  int64_t ghost_start[P7_DIRECTIONS]; /* a halo: where `in` has each direction */
  int64_t own_start[P7_DIRECTIONS];   /* and where `out` has */
  p7_precision precision;
  p7_channel channel;
  bool packed;   /* the next exchange finds its send buffer filled */
  bool unpacked; /* by p7_route_start */
} p7_route;

/* Plans, which hold no memory. A halo has the faces across `axes`, and with `diagonals` the edges
 * and corners between them. */
p7_route p7_route_halo(const p7_layout *layout, int rank, int axes, bool diagonals);
/* The part of the halo with diagonals that a restriction along `axes` reads. */
p7_route p7_route_border(const p7_layout *layout, int rank, int axes);
/* The halo with diagonals, `depth` cells deep. */
p7_route p7_route_layers(const p7_layout *layout, int rank, int depth);
/* Fills the layers of p7_brick_overlapping, by p7_route_move from a vector to itself. */
p7_route p7_route_overlap(const p7_layout *layout, int rank, int depth);
p7_route p7_route_gather(const p7_layout *spread, const p7_layout *gathered, int rank);
p7_route p7_route_reversed(const p7_route *route);
/* Makes the regions of a rank's own box refer to a vector that holds a larger box. */
void p7_regions_embed(p7_regions *regions, const p7_brick *own, const p7_brick *held);

p7_field p7_route_field(const p7_route *halo, const void *data, const void *ghosts);

/* Set-up; collective. Each returns what arrives, in a new block. The first takes the items of
 * `out` as they are; the second takes a box of reals, and returns it as a field with ghosts. */
void *p7_route_send(p7_context *ctx, p7_route *route, const void *packed, size_t size, p7_use use);
p7_field p7_route_extend(p7_context *ctx, p7_route *halo, p7_precision precision, const void *data,
                         p7_use use);
/* Frees a field's two blocks and forgets them. */
void p7_field_destroy(p7_context *ctx, p7_field *field);

/* Local. Makes the buffers that the solve phase needs. */
void p7_route_open(p7_context *ctx, p7_route *route, p7_precision precision);
void p7_route_close(p7_context *ctx, p7_route *route);
/* Solve phase: a gathering, its reverse, or the update of an overlap. */
void p7_route_move(p7_context *ctx, p7_route *route, const void *from, void *to, bool adding);
/* The same in two parts. The work between them must not touch the vectors, or exchange anything. */
void p7_route_start(p7_context *ctx, p7_route *route, const void *from, void *to, bool adding);
void p7_route_end(p7_context *ctx, p7_route *route, void *to, bool adding);

/* One launch of a box kernel that reads a field across `axes`. */
typedef struct {
  const p7_kernel *kernel;
  p7_walk *walk; /* begins the kernel's arguments; the pass fills in the geometry */
  const p7_brick *brick;
  int axes;
  double cell_bytes;
} p7_pass;

/* Solve phase: runs the pass over a part of its box, without ghosts. */
void p7_pass_run_within(p7_context *ctx, p7_pass pass, const p7_brick *part);
/* Solve phase: runs it over the cells that read ghosts. */
void p7_pass_run_shell(p7_context *ctx, p7_pass pass);
/* Solve phase: begins to update the ghosts of `data`, beside the launches that follow. */
void p7_route_send_halo(p7_context *ctx, p7_route *halo, const void *data);

/* Solve phase: updates the ghosts of `data` while the bulk of the pass runs, then runs the shell.
 * With NULL for `data` the ghosts are left as they are. */
void p7_route_run(p7_context *ctx, p7_route *halo, const void *data, p7_pass pass);

#endif
