#include "solver/adapters/amgx/upload.h"

#include <string.h>

/* pyamgx pads a matrix of zeros with one entry that lies in no row. */
static int count_entries(p7x_call *call, const p7x_rows *given) {
  int end = given->entries;
  if (given->entries == 1 && given->rows > 0 && given->row_start)
    p7_export(call->ctx, 1, &end, P7_INDEX32, given->row_start + given->rows, P7_INDEX32);
  return end == 0 ? 0 : given->entries;
}

/* All but the columns. Ends in agreement. */
static bool take_rows(p7x_call *call, p7x_matrix *matrix, const p7x_rows *given,
                      bool column_major) {
  p7x_given(call, (given->row_start || given->rows == 0) &&
                      (given->entries == 0 || (given->column && given->value)));
  if (given->block_x != given->block_y && given->block_x > 0 && given->block_y > 0)
    p7x_fail(call, AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, "blocks must be square, not %d x %d",
             given->block_x, given->block_y);
  const p7_block_csr shape = {.rows = given->rows,
                              .entries = count_entries(call, given),
                              .block = P7_MIN(given->block_x, given->block_y),
                              .column_major = column_major};
  if (!p7x_matrix_begin(call, matrix, shape, given->diagonal != NULL))
    return false;
  p7_import(call->ctx, given->rows + INT64_C(1), matrix->csr.row_start, P7_INDEX32,
            given->rows ? given->row_start : &(int){0}, P7_INDEX32);
  p7_block_csr_check(call->ctx, &matrix->csr);
  p7x_matrix_import_values(call, matrix, given->value, given->diagonal);
  return p7x_agree(call);
}

/* The columns are checked by the set-up: as in AMGX, a matrix that is not square can be held. */
AMGX_RC AMGX_matrix_upload_all(AMGX_matrix_handle matrix, int rows, int entries, int block_x,
                               int block_y, const int *row_start, const int *column,
                               const void *value, const void *diagonal) {
  p7x_call *call = P7X_BEGIN;
  p7x_matrix *m = p7x_matrix_enter(call, matrix, false);
  if (!m)
    return p7x_end(call);
  const p7x_resources *resources = m->member.resources;
  const bool has_maps = m->maps.send.count != NULL;
  if (has_maps)
    call->comm = resources->comm;
  const p7x_rows given = {rows, entries, block_x, block_y, row_start, column, value, diagonal};
  if (take_rows(call, m, &given, resources->keys.column_major)) {
    p7_import(call->ctx, m->csr.entries, m->csr.column, P7_INDEX32, column, P7_INDEX32);
    if (has_maps)
      p7x_maps_name_ghosts(call, &m->maps, resources->ranks, m->rows.first, &m->csr);
  }
  p7x_matrix_finish(call, m);
  return p7x_end(call);
}

static void check_offsets(p7x_call *call, const p7x_matrix *matrix, p7x_partition partition) {
  const int rank = matrix->member.resources->rank;
  int64_t offset[2];
  for (int k = 0; k < 2; k++)
    offset[k] = partition.column_type == P7_INDEX64 ? ((const int64_t *)partition.data)[rank + k]
                                                    : ((const int32_t *)partition.data)[rank + k];
  if (offset[0] != matrix->rows.first || offset[1] != offset[0] + matrix->rows.count)
    P7X_REFUSE(call,
               "the offsets give rank %d the rows from %lld to %lld, but it has %d from %lld on; "
               "offsets must be as wide as the columns",
               rank, (long long)offset[0], (long long)offset[1], matrix->rows.count,
               (long long)matrix->rows.first);
}

/* The number of each global row when rows are counted rank by rank; the caller frees it. */
static int32_t *renumber(p7x_call *call, p7x_matrix *matrix, const int *owner) {
  const int rank = matrix->member.resources->rank, ranks = matrix->member.resources->ranks;
  const p7_range rows = matrix->rows;
  int32_t *renumbered = p7x_calloc(call, rows.total, sizeof *renumbered);
  int *next = p7x_calloc(call, ranks + 1, sizeof *next);
  matrix->global_row = p7x_calloc(call, rows.count, sizeof(int));
  for (int64_t i = 0; matrix->global_row && i < rows.total; i++)
    if (owner[i] >= 0 && owner[i] < ranks)
      next[owner[i] + 1]++;
  for (int r = 0; matrix->global_row && r < ranks; r++)
    next[r + 1] += next[r];
  if (matrix->global_row && next[ranks] != rows.total)
    P7X_REFUSE(call, "the partition vector names ranks outside 0 to %d", ranks - 1);
  if (matrix->global_row && (next[rank] != rows.first || next[rank + 1] - next[rank] != rows.count))
    P7X_REFUSE(
        call,
        "the partition vector does not fit the ranks' rows: it gives rank %d %d, which has %d",
        rank, next[rank + 1] - next[rank], rows.count);
  const bool sound = p7x_ok(call) && matrix->global_row;
  for (int i = 0; sound && i < rows.total; i++) {
    renumbered[i] = next[owner[i]]++;
    if (owner[i] == rank)
      matrix->global_row[renumbered[i] - rows.first] = i;
  }
  free(next);
  return renumbered;
}

void p7x_upload_global(p7x_call *call, p7x_matrix *matrix, int64_t all_rows, const p7x_rows *given,
                       p7x_partition partition, bool column_major) {
  if (!matrix)
    return;
  p7x_maps_destroy(&matrix->maps);
  if (take_rows(call, matrix, given, column_major)) {
    int32_t *renumbered = NULL;
    if (all_rows != matrix->rows.total)
      P7X_REFUSE(call, "the matrix is said to have %lld rows, but the ranks have %lld in all",
                 (long long)all_rows, (long long)matrix->rows.total);
    else if (partition.data && partition.kind == AMGX_DIST_PARTITION_OFFSETS)
      check_offsets(call, matrix, partition);
    else if (partition.data)
      renumbered = renumber(call, matrix, partition.data);
    p7_block_csr_localise(call->ctx, &matrix->csr, matrix->rows, given->column,
                          partition.column_type, renumbered);
    free(renumbered);
  }
  p7x_matrix_finish(call, matrix);
}

static AMGX_RC upload(p7x_call *call, AMGX_matrix_handle handle, int all_rows, p7x_rows given,
                      const p7x_partition *partition) {
  p7x_matrix *matrix = p7x_matrix_enter(call, handle, true);
  if (matrix && !partition)
    P7X_REFUSE(call, "the distribution handle is null, destroyed, or of another kind");
  p7x_upload_global(call, matrix, all_rows, &given, partition ? *partition : (p7x_partition){0},
                    matrix && matrix->member.resources->keys.column_major);
  return p7x_end(call);
}

/* poisson7 finds the halos that it needs, whatever their depth and rings are said to be. */
AMGX_RC AMGX_matrix_upload_all_global(AMGX_matrix_handle matrix, int all_rows, int rows,
                                      int entries, int block_x, int block_y, const int *row_start,
                                      const void *column, const void *value, const void *diagonal,
                                      int halo_depth, int rings, const int *partition) {
  (void)halo_depth, (void)rings;
  return upload(P7X_BEGIN, matrix, all_rows,
                (p7x_rows){rows, entries, block_x, block_y, row_start, column, value, diagonal},
                &(p7x_partition){P7_INDEX64, AMGX_DIST_PARTITION_VECTOR, partition});
}

AMGX_RC AMGX_matrix_upload_all_global_32(AMGX_matrix_handle matrix, int all_rows, int rows,
                                         int entries, int block_x, int block_y,
                                         const int *row_start, const void *column,
                                         const void *value, const void *diagonal, int halo_depth,
                                         int rings, const int *partition) {
  (void)halo_depth, (void)rings;
  return upload(P7X_BEGIN, matrix, all_rows,
                (p7x_rows){rows, entries, block_x, block_y, row_start, column, value, diagonal},
                &(p7x_partition){P7_INDEX32, AMGX_DIST_PARTITION_VECTOR, partition});
}

typedef struct {
  p7x_object object;
  p7x_partition partition;
} distribution_object;

AMGX_RC AMGX_matrix_upload_distributed(AMGX_matrix_handle matrix, int all_rows, int rows,
                                       int entries, int block_x, int block_y, const int *row_start,
                                       const void *column, const void *value, const void *diagonal,
                                       AMGX_distribution_handle distribution) {
  const distribution_object *d = p7x_handle_find(distribution, P7X_DISTRIBUTION);
  return upload(P7X_BEGIN, matrix, all_rows,
                (p7x_rows){rows, entries, block_x, block_y, row_start, column, value, diagonal},
                d ? &d->partition : NULL);
}

AMGX_RC AMGX_distribution_create(AMGX_distribution_handle *distribution,
                                 AMGX_config_handle config) {
  p7x_call *call = P7X_BEGIN;
  if (config)
    p7x_find(call, config, P7X_CONFIG);
  distribution_object *d = p7x_object_create(P7X_DISTRIBUTION, sizeof *d, NULL);
  if (d)
    d->partition.column_type = P7_INDEX64;
  return p7x_end_creation(call, d, (void *)distribution);
}

AMGX_RC AMGX_distribution_destroy(AMGX_distribution_handle distribution) {
  return p7x_destroy(P7X_BEGIN, distribution, P7X_DISTRIBUTION);
}

AMGX_RC AMGX_distribution_set_partition_data(AMGX_distribution_handle distribution,
                                             AMGX_DIST_PARTITION_INFO kind, const void *data) {
  p7x_call *call = P7X_BEGIN;
  distribution_object *d = p7x_find(call, distribution, P7X_DISTRIBUTION);
  if (p7x_require(
          call, kind == AMGX_DIST_PARTITION_VECTOR || (kind == AMGX_DIST_PARTITION_OFFSETS && data),
          "partition data is a vector, or offsets that are not null"))
    d->partition.kind = kind, d->partition.data = data;
  return p7x_end(call);
}

AMGX_RC AMGX_distribution_set_32bit_colindices(AMGX_distribution_handle distribution, int narrow) {
  p7x_call *call = P7X_BEGIN;
  distribution_object *d = p7x_find(call, distribution, P7X_DISTRIBUTION);
  if (d)
    d->partition.column_type = narrow ? P7_INDEX32 : P7_INDEX64;
  return p7x_end(call);
}

/* The maps of one direction, either flat with offsets, or as sizes and a pointer for each. */
typedef struct {
  const int *start, *flat, *size;
  const int **each;
} given_lists;

static void take_lists(p7x_call *call, p7x_lists *lists, int ranks, int count,
                       const int *neighbours, given_lists given) {
  if (!p7x_given(call, count == 0 || (neighbours && (given.start || (given.size && given.each)))) ||
      !p7x_lists_begin(call, lists, ranks))
    return;
  for (int k = 0; k < count; k++) {
    const int rank = neighbours[k];
    const int64_t size = given.start ? (int64_t)given.start[k + 1] - given.start[k] : given.size[k];
    if (p7x_require(call, rank >= 0 && rank < ranks && lists->count[rank] == 0,
                    "each neighbour must be a rank, and be named once") &&
        p7x_require(call, size >= 0 && (!given.start || given.start[k] >= 0),
                    "a map's size or offset is negative") &&
        p7x_given(call, size == 0 || (given.start ? given.flat : given.each[k])))
      lists->count[rank] = (int)size;
  }
  const bool ready = p7x_lists_lay_out(call, lists, ranks);
  for (int k = 0; ready && k < count; k++) {
    const int size = given.start ? given.start[k + 1] - given.start[k] : given.size[k];
    if (size > 0)
      memcpy(lists->index + lists->start[neighbours[k]],
             given.start ? given.flat + given.start[k] : given.each[k], (size_t)size * sizeof(int));
  }
}

static AMGX_RC take_maps(p7x_call *call, AMGX_matrix_handle handle, int depth, int count,
                         const int *neighbours, given_lists send, given_lists receive) {
  p7x_matrix *matrix = p7x_matrix_enter(call, handle, true);
  p7x_maps maps = {0};
  p7x_require(call, depth <= 1, "maps describe a halo of depth 1 and one ring");
  if (p7x_require(call, count >= 0, "the number of neighbours is negative")) {
    take_lists(call, &maps.send, matrix->member.resources->ranks, count, neighbours, send);
    take_lists(call, &maps.receive, matrix->member.resources->ranks, count, neighbours, receive);
  }
  const bool taken = p7x_agree(call);
  p7x_maps_destroy(taken ? &matrix->maps : &maps);
  if (taken)
    matrix->maps = maps;
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_comm_from_maps(AMGX_matrix_handle matrix, int halo_depth, int rings, int count,
                                   const int *neighbours, const int *send_start, const int *send,
                                   const int *receive_start, const int *receive) {
  return take_maps(P7X_BEGIN, matrix, P7_MAX(halo_depth, rings), count, neighbours,
                   (given_lists){.start = send_start, .flat = send},
                   (given_lists){.start = receive_start, .flat = receive});
}

AMGX_RC AMGX_matrix_comm_from_maps_one_ring(AMGX_matrix_handle matrix, int halo_depth, int count,
                                            const int *neighbours, const int *send_sizes,
                                            const int **send, const int *receive_sizes,
                                            const int **receive) {
  return take_maps(P7X_BEGIN, matrix, halo_depth, count, neighbours,
                   (given_lists){.size = send_sizes, .each = send},
                   (given_lists){.size = receive_sizes, .each = receive});
}
