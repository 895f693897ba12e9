/* Halo maps: which rows go to each neighbour, and which columns it fills. */
#ifndef P7_ADAPTERS_AMGX_MAPS_H
#define P7_ADAPTERS_AMGX_MAPS_H

#include "solver/adapters/amgx/resources.h"

/* A list of indices for each rank of the resources, on the host. Zeroed, there are none. */
typedef struct {
  int *count, *start, *index;
  int total;
} p7x_lists;

typedef struct {
  p7x_lists send, receive;
} p7x_maps;

/* Local. First the counts, all 0; once they are entered, room for the indices. */
bool p7x_lists_begin(p7x_call *call, p7x_lists *lists, int ranks);
bool p7x_lists_lay_out(p7x_call *call, p7x_lists *lists, int ranks);
/* Collective, and agrees first. Each list goes to its rank, where it joins `arrived`. */
bool p7x_lists_exchange(p7x_call *call, const p7x_lists *lists, p7x_lists *arrived, int ranks);
void p7x_lists_destroy(p7x_lists *lists);
void p7x_maps_destroy(p7x_maps *maps);

/* Collective. Gives the matrix its ghosts. `first` is the global number of this rank's first row.
 */
void p7x_maps_name_ghosts(p7x_call *call, const p7x_maps *maps, int ranks, int64_t first,
                          p7_block_csr *csr);

#endif
