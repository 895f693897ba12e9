/* The plan by which ranks obtain the ghost values of a distributed vector, and the exchanges that
 * set-up makes along it. Calls are collective and agree first. */
#ifndef P7_LINALG_HALO_H
#define P7_LINALG_HALO_H

#include "solver/backend/channel.h"
#include "solver/base/comm.h"

typedef struct {
  int32_t ghosts, sends;
  int64_t *ghost_id; /* device: global indices, ascending */
  int32_t *send_row; /* device: the owned index of each item sent */
  p7_peers from, to; /* ranks ascending */
} p7_halo;

typedef enum { P7_TO_GHOSTS, P7_TO_OWNERS } p7_direction;

/* Copies `ghost_id`: distinct, ascending and outside `owned`. */
void p7_halo_create(p7_context *ctx, p7_halo *halo, p7_range owned, const int64_t *ghost_id,
                    int32_t ghosts);
/* Local. */
void p7_halo_destroy(p7_context *ctx, p7_halo *halo);

/* Fills array[owned .. owned + ghosts) from the owners. Sizes are as for p7_vector_gather. */
void p7_halo_extend(p7_context *ctx, const p7_halo *halo, void *array, int32_t owned, size_t size);

/* Moves device items of `size` bytes: `sends` of them into `ghosts`, or the other way round. An
 * owner gets one item for each entry of send_row. */
void p7_halo_move(p7_context *ctx, const p7_halo *halo, p7_direction direction, const void *source,
                  void *target, size_t size);

#endif
