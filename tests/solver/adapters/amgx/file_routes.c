#include "file_routes.h"

void system_write(const test_system *s, const char *path) {
  static test_system whole;
  const int block = s->form.block;
  system_make(&whole, (system_form){.block = block, .seed = s->form.seed});
  MPI_Barrier(MPI_COMM_WORLD);
  FILE *file = s->rank == 0 ? fopen(path, "w") : NULL;
  if (file) {
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%%%%AMGX %d %d rhs\n%d %d %d\n",
            block, block, NODES * block, NODES * block, whole.entries * block * block);
    for (int i = 0; i < NODES; i++)
      for (int k = whole.start[i] * block * block; k < whole.start[i + 1] * block * block; k++)
        fprintf(file, "%d %d %.17g\n", i * block + k / block % block + 1,
                whole.column[k / block / block] * block + k % block + 1, whole.value[k]);
    fprintf(file, "%d\n", NODES * block);
    for (int k = 0; k < NODES * block; k++)
      fprintf(file, "%.17g\n", whole.b[k]);
    fclose(file);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

typedef struct {
  int rows, entries, across, down, count;
  int *start, *column, *neighbours, *send_sizes, **send, *receive_sizes, **receive;
  void *global_column, *value, *diagonal, *b, *x;
} arrays;

static AMGX_RC read_arrays(const amgx_client *c, read_route route, const char *path,
                           const int *owner, arrays *a) {
  const AMGX_Mode mode = c->system.form.mode;
  const int ranks = c->system.ranks, size = owner ? NODES : 0;
  if (route == READ_GLOBAL) {
    TRY(AMGX_read_system_global(&a->rows, &a->entries, &a->across, &a->down, &a->start,
                                &a->global_column, &a->value, &a->diagonal, &a->b, &a->x,
                                c->resources, mode, path, 1, ranks, NULL, size, owner));
    TRY(AMGX_matrix_upload_all_global(c->matrix, NODES, a->rows, a->entries, a->across, a->down,
                                      a->start, a->global_column, a->value, a->diagonal, 1, 1,
                                      owner));
  } else {
    TRY(AMGX_read_system_maps_one_ring(
        &a->rows, &a->entries, &a->across, &a->down, &a->start, &a->column, &a->value, &a->diagonal,
        &a->b, &a->x, &a->count, &a->neighbours, &a->send_sizes, &a->send, &a->receive_sizes,
        &a->receive, c->resources, mode, path, 1, ranks, NULL, size, owner));
    TRY(AMGX_matrix_comm_from_maps_one_ring(c->matrix, 1, a->count, a->neighbours, a->send_sizes,
                                            (const int **)a->send, a->receive_sizes,
                                            (const int **)a->receive));
    TRY(AMGX_matrix_upload_all(c->matrix, a->rows, a->entries, a->across, a->down, a->start,
                               a->column, a->value, a->diagonal));
  }
  TRY(AMGX_vector_upload(c->b, a->rows, a->down, a->b));
  return on_any_rank(AMGX_vector_upload(c->x, a->rows, a->across, a->x));
}

AMGX_RC client_read(const amgx_client *c, read_route route, const char *path, bool evenly) {
  const int *owner = evenly ? NULL : c->system.owner;
  if (route == READ_ALONE)
    return on_any_rank(AMGX_read_system(c->matrix, c->b, c->x, path));
  if (route == READ_DISTRIBUTED)
    return on_any_rank(AMGX_read_system_distributed(c->matrix, c->b, c->x, path, 1, c->system.ranks,
                                                    NULL, owner ? NODES : 0, owner));
  arrays a = {0};
  const AMGX_RC code = read_arrays(c, route, path, owner, &a);
  free(a.global_column);
  OK(AMGX_free_system_maps_one_ring(a.start, a.column, a.value, a.diagonal, a.b, a.x, a.count,
                                    a.neighbours, a.send_sizes, a.send, a.receive_sizes,
                                    a.receive));
  return code;
}
