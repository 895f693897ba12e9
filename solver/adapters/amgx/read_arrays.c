/* Reads a system into arrays that the caller uploads later. */
#include "solver/adapters/amgx/file.h"
#include "solver/adapters/amgx/maps.h"

#include <string.h>

/* Where the results that both calls have in common go. */
typedef struct {
  int *rows, *entries, *block_x, *block_y, **row_start;
  void **value, **diagonal, **b, **x;
} results;

static const p7x_resources *read_system(p7x_call *call, p7x_system *system, results to,
                                        bool rest_given, AMGX_resources_handle handle,
                                        AMGX_Mode mode, p7x_source source) {
  const p7x_resources *resources = p7x_resources_find(call, handle);
  if (!resources)
    return NULL;
  call->comm = resources->comm;
  p7x_check_mode(call, mode);
  p7x_given(call, rest_given && to.rows && to.entries && to.block_x && to.block_y && to.row_start &&
                      to.value && to.diagonal && to.b && to.x);
  return p7x_system_read(call, system, resources, mode, source) ? resources : NULL;
}

/* The diagonal is always among the entries. */
static void hand_over(p7x_system *system, results to) {
  *to.rows = system->rows.count;
  *to.entries = system->entries;
  *to.block_x = *to.block_y = system->block;
  *to.row_start = system->row_start;
  *to.value = system->value;
  *to.diagonal = NULL;
  *to.b = system->b;
  *to.x = system->x;
  *system = (p7x_system){.column = system->column, .file_row = system->file_row};
}

AMGX_RC AMGX_read_system_global(int *rows, int *entries, int *block_x, int *block_y,
                                int **row_start, void **column, void **value, void **diagonal,
                                void **b, void **x, AMGX_resources_handle resources, AMGX_Mode mode,
                                const char *path, int halo_depth, int parts, const int *part_sizes,
                                int partition_size, const int *partition) {
  (void)halo_depth, (void)part_sizes;
  p7x_call *call = P7X_BEGIN;
  p7x_system system = {0};
  const results to = {rows, entries, block_x, block_y, row_start, value, diagonal, b, x};
  if (read_system(call, &system, to, column != NULL, resources, mode,
                  (p7x_source){path, parts, partition_size, partition, true}) &&
      column) {
    hand_over(&system, to);
    *column = system.column;
    system.column = NULL;
  }
  p7x_system_destroy(&system);
  return p7x_end(call);
}

/* Gives local columns, and lists for each rank its rows that are ghosts here, in their order. */
static int *localise(p7x_call *call, const p7x_system *system, int ranks, p7x_lists *wanted) {
  const p7_range rows = system->rows;
  int64_t *first = p7x_calloc(call, ranks, sizeof *first);
  int64_t *ghost = p7x_calloc(call, system->entries, sizeof *ghost);
  int *column = p7x_calloc(call, system->entries, sizeof *column);
  p7x_lists_begin(call, wanted, ranks);
  wanted->index = p7x_calloc(call, system->entries, sizeof(int));
  if (p7x_agree(call)) {
    MPI_Allgather(&rows.first, 1, MPI_INT64_T, first, 1, MPI_INT64_T, call->comm);
    int64_t ghosts = 0;
    for (int k = 0; k < system->entries; k++)
      if (system->column[k] < rows.first || system->column[k] >= rows.first + rows.count)
        ghost[ghosts++] = system->column[k];
    ghosts = p7x_sort_distinct(ghost, ghosts);
    for (int k = 0; k < system->entries; k++) {
      const int64_t own = system->column[k] - rows.first;
      column[k] = (int)(own >= 0 && own < rows.count
                            ? own
                            : rows.count + p7x_place_of(ghost, ghosts, system->column[k]));
    }
    for (int g = 0, rank = 0; g < ghosts; g++) {
      while (rank + 1 < ranks && first[rank + 1] <= ghost[g])
        wanted->start[++rank] = g;
      wanted->count[rank]++;
      wanted->index[g] = (int)(ghost[g] - first[rank]);
    }
  }
  free(first);
  free(ghost);
  return column;
}

typedef struct {
  int count, *neighbours, *send_sizes, **send, *receive_sizes, **receive;
} ring;

static ring ring_of(p7x_call *call, const p7x_lists *wanted, const p7x_lists *asked, int ranks,
                    int rows) {
  ring r = {0,
            p7x_calloc(call, ranks, sizeof(int)),
            p7x_calloc(call, ranks, sizeof(int)),
            p7x_calloc(call, ranks, sizeof(int *)),
            p7x_calloc(call, ranks, sizeof(int)),
            p7x_calloc(call, ranks, sizeof(int *))};
  for (int rank = 0; p7x_ok(call) && rank < ranks; rank++) {
    if (wanted->count[rank] == 0 && asked->count[rank] == 0)
      continue;
    const int k = r.count++;
    r.neighbours[k] = rank;
    r.send_sizes[k] = asked->count[rank];
    r.receive_sizes[k] = wanted->count[rank];
    r.send[k] = p7x_calloc(call, r.send_sizes[k], sizeof(int));
    r.receive[k] = p7x_calloc(call, r.receive_sizes[k], sizeof(int));
    if (r.send[k])
      memcpy(r.send[k], asked->index + asked->start[rank], (size_t)r.send_sizes[k] * sizeof(int));
    for (int g = 0; r.receive[k] && g < r.receive_sizes[k]; g++)
      r.receive[k][g] = rows + wanted->start[rank] + g;
  }
  return r;
}

AMGX_RC AMGX_read_system_maps_one_ring(int *rows, int *entries, int *block_x, int *block_y,
                                       int **row_start, int **column, void **value, void **diagonal,
                                       void **b, void **x, int *count, int **neighbours,
                                       int **send_sizes, int ***send, int **receive_sizes,
                                       int ***receive, AMGX_resources_handle resources,
                                       AMGX_Mode mode, const char *path, int halo_depth, int parts,
                                       const int *part_sizes, int partition_size,
                                       const int *partition) {
  (void)halo_depth, (void)part_sizes;
  p7x_call *call = P7X_BEGIN;
  p7x_system system = {0};
  const results to = {rows, entries, block_x, block_y, row_start, value, diagonal, b, x};
  const bool given =
      column && count && neighbours && send_sizes && send && receive_sizes && receive;
  const p7x_resources *found =
      read_system(call, &system, to, given, resources, mode,
                  (p7x_source){path, parts, partition_size, partition, false});
  p7x_maps maps = {0};
  int *local = found ? localise(call, &system, found->ranks, &maps.receive) : NULL;
  ring r = {0};
  if (found && p7x_lists_exchange(call, &maps.receive, &maps.send, found->ranks))
    r = ring_of(call, &maps.receive, &maps.send, found->ranks, system.rows.count);
  if (p7x_agree(call) && given) {
    hand_over(&system, to);
    *column = local, *count = r.count, *neighbours = r.neighbours;
    *send_sizes = r.send_sizes, *send = r.send;
    *receive_sizes = r.receive_sizes, *receive = r.receive;
  } else {
    AMGX_free_system_maps_one_ring(NULL, local, NULL, NULL, NULL, NULL, r.count, r.neighbours,
                                   r.send_sizes, r.send, r.receive_sizes, r.receive);
  }
  p7x_maps_destroy(&maps);
  p7x_system_destroy(&system);
  return p7x_end(call);
}

AMGX_RC AMGX_free_system_maps_one_ring(int *row_start, int *column, void *value, void *diagonal,
                                       void *b, void *x, int count, int *neighbours,
                                       int *send_sizes, int **send, int *receive_sizes,
                                       int **receive) {
  for (int k = 0; k < count; k++) {
    free(send ? send[k] : NULL);
    free(receive ? receive[k] : NULL);
  }
  void *arrays[] = {row_start,  column,       value,         diagonal,       b, x, neighbours,
                    send_sizes, (void *)send, receive_sizes, (void *)receive};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    free(arrays[k]);
  return AMGX_RC_OK;
}
