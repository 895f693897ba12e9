#include "system.h"

#include "gpu.h"

#include <mpi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const int edges[] = {7, 6, 5}, strides[] = {1, 7, 7 * 6};

static uint32_t mix(uint32_t a, uint32_t b, uint32_t c) {
  uint32_t h = a * 0x9e3779b1U + b * 0x85ebca77U + c * 0xc2b2ae3dU + 1;
  h = (h ^ h >> 15) * 0x2c1b3c6dU;
  return h ^ h >> 13;
}

/* The node itself comes first, so columns are not sorted. */
static int neighbours_of(int node, int found[7]) {
  int count = 0;
  found[count++] = node;
  for (int axis = 0; axis < 3; axis++) {
    const int place = node / strides[axis] % edges[axis];
    if (place < edges[axis] - 1)
      found[count++] = node + strides[axis];
    if (place > 0)
      found[count++] = node - strides[axis];
  }
  return count;
}

static double coupling(const test_system *s, int row, int column) {
  const int low = row < column ? row : column;
  return (1 + mix(low, row + column - low, s->form.seed) % 8) / 8.0;
}

double system_entry(const test_system *s, int row, int column) {
  const int block = s->form.block;
  int near[7];
  const int count = neighbours_of(row / block, near);
  double diagonal = 0.25;
  for (int k = 0; k < count * block; k++) {
    const int other = near[k / block] * block + k % block;
    if (other == column && other != row)
      return -coupling(s, row, other);
    diagonal += other == row ? 0 : coupling(s, row, other);
  }
  return row == column ? diagonal : 0;
}

static double solution(const test_system *s, int row) {
  return 1 + mix(row, 0, s->form.seed) % 16 / 4.0;
}

static void fill_block(test_system *s, int i, int other, double *to) {
  const int block = s->form.block;
  for (int down = 0; down < block; down++)
    for (int across = 0; across < block; across++) {
      const double a = system_entry(s, s->node[i] * block + down, other * block + across);
      to[s->form.column_major ? across * block + down : down * block + across] = a;
      s->b[i * block + down] += a * solution(s, other * block + across);
    }
}

void system_reseed(test_system *s, int seed) {
  const ptrdiff_t block = s->form.block;
  s->form.seed = seed;
  s->entries = 0;
  memset(s->b, 0, sizeof s->b);
  for (int i = 0; i < s->rows; s->start[++i] = s->entries) {
    int near[7];
    const int count = neighbours_of(s->node[i], near);
    if (s->form.outside_diagonal)
      fill_block(s, i, near[0], s->diagonal + i * block * block);
    for (int k = s->form.outside_diagonal; k < count; k++) {
      s->column[s->entries] = near[k];
      fill_block(s, i, near[k], s->value + s->entries++ * block * block);
    }
    for (int k = 0; k < block; k++)
      s->x[i * block + k] = solution(s, s->node[i] * s->form.block + k);
  }
}

void system_make(test_system *s, system_form form) {
  memset(s, 0, sizeof *s);
  form.scattered &= form.route != OFFSETS_64 && form.route != OFFSETS_32;
  s->form = form;
  MPI_Comm_rank(MPI_COMM_WORLD, &s->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &s->ranks);
  for (int node = 0; node < NODES; node++) {
    const int in_order = node * s->ranks / NODES;
    s->owner[node] = form.route == ALONE ? s->rank
                     : form.scattered    ? (int)(mix(node / 3, 1, form.seed) % s->ranks)
                                         : in_order - (in_order == 1 && s->ranks > 2);
    if (s->owner[node] == s->rank)
      s->node[s->rows++] = node;
  }
  system_reseed(s, form.seed);
}

AMGX_RC on_any_rank(AMGX_RC code) {
  int worst = code;
  MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return worst;
}

/* Arrays as the client holds them. They are lent to one call, and then taken back. */
static struct {
  void *memory;
  bool on_gpu;
} lent[4];
static int lent_count;

static void *lend(const test_system *s, const void *host, size_t bytes) {
  void *memory =
      s->form.on_gpu ? gpu_copy_of(host, bytes) : memcpy(test_malloc(bytes + 1), host, bytes);
  lent[lent_count].on_gpu = s->form.on_gpu;
  return lent[lent_count++].memory = memory;
}

static AMGX_RC take_back(AMGX_RC code) {
  while (lent_count > 0)
    if (lent[--lent_count].on_gpu)
      gpu_free(lent[lent_count].memory);
    else
      test_free(lent[lent_count].memory);
  return code;
}

static bool has_single_vectors(const test_system *s) {
  return AMGX_GET_MODE_VAL(AMGX_VecPrecision, s->form.mode) == AMGX_vecFloat;
}

static void *lend_reals(const test_system *s, const double *values, int count, bool single) {
  static float rounded[MOST_ENTRIES * MOST_BLOCK * MOST_BLOCK];
  for (int k = 0; k < count; k++)
    rounded[k] = (float)values[k];
  return single ? lend(s, rounded, count * sizeof(float)) : lend(s, values, count * sizeof(double));
}

static void *lend_blocks(const test_system *s, const double *values, int count) {
  return lend_reals(s, values, count * s->form.block * s->form.block,
                    AMGX_GET_MODE_VAL(AMGX_MatPrecision, s->form.mode) == AMGX_matFloat);
}

static void *lend_diagonal(const test_system *s) {
  return s->form.outside_diagonal ? lend_blocks(s, s->diagonal, s->rows) : NULL;
}

static bool touches(const test_system *s, int node, int rank) {
  int near[7];
  for (int k = neighbours_of(node, near) - 1; k > 0; k--)
    if (s->owner[near[k]] == rank)
      return true;
  return false;
}

/* Names the neighbours in falling order, and leaves the local number of each node in `local`. */
static AMGX_RC give_maps(const test_system *s, AMGX_matrix_handle matrix, int *local) {
  int count = 0, neighbours[MOST_RANKS], start[2][MOST_RANKS + 1] = {{0}}, sizes[2][MOST_RANKS];
  int index[2][MOST_ENTRIES], used[2] = {0};
  const int *each[2][MOST_RANKS];
  for (int i = 0; i < s->rows; i++)
    local[s->node[i]] = i;
  for (int rank = s->ranks - 1; rank >= 0; rank--) {
    for (int node = 0; rank != s->rank && node < NODES; node++)
      if (s->owner[node] == s->rank && touches(s, node, rank)) {
        index[0][used[0]++] = local[node];
      } else if (s->owner[node] == rank && touches(s, node, s->rank)) {
        index[1][used[1]] = local[node] = s->rows + used[1];
        used[1]++;
      }
    if (used[0] == start[0][count])
      continue;
    for (int way = 0; way < 2; way++) {
      each[way][count] = index[way] + start[way][count];
      sizes[way][count] = used[way] - start[way][count];
      start[way][count + 1] = used[way];
    }
    neighbours[count++] = rank;
  }
  return s->form.route == FLAT_MAPS
             ? AMGX_matrix_comm_from_maps(matrix, 1, 1, count, neighbours, start[0], index[0],
                                          start[1], index[1])
             : AMGX_matrix_comm_from_maps_one_ring(matrix, 1, count, neighbours, sizes[0], each[0],
                                                   sizes[1], each[1]);
}

static AMGX_RC upload_distributed(const test_system *s, AMGX_matrix_handle matrix, const int *start,
                                  const void *column, const void *value, const void *diagonal) {
  const upload_route route = s->form.route;
  int narrow[MOST_RANKS + 1] = {0};
  int64_t wide[MOST_RANKS + 1] = {0};
  for (int node = 0; node < NODES; node++)
    for (int rank = s->owner[node] + 1; rank <= s->ranks; rank++)
      wide[rank] = ++narrow[rank];
  AMGX_distribution_handle distribution = NULL;
  AMGX_RC code = on_any_rank(AMGX_distribution_create(&distribution, NULL));
  if (!code)
    code = AMGX_distribution_set_32bit_colindices(distribution, route == OFFSETS_32);
  if (!code && route == DISTRIBUTED_VECTOR)
    code = AMGX_distribution_set_partition_data(distribution, AMGX_DIST_PARTITION_VECTOR, s->owner);
  else if (!code)
    code = AMGX_distribution_set_partition_data(distribution, AMGX_DIST_PARTITION_OFFSETS,
                                                route == OFFSETS_32 ? (void *)narrow : wide);
  if (!code)
    code =
        AMGX_matrix_upload_distributed(matrix, NODES, s->rows, s->entries, s->form.block,
                                       s->form.block, start, column, value, diagonal, distribution);
  const AMGX_RC destroyed = distribution ? AMGX_distribution_destroy(distribution) : AMGX_RC_OK;
  return code ? code : destroyed;
}

AMGX_RC system_upload(const test_system *s, AMGX_matrix_handle matrix) {
  const upload_route route = s->form.route;
  const bool has_maps = route == FLAT_MAPS || route == RING_MAPS;
  const int block = s->form.block;
  int local[NODES] = {0}, narrow[MOST_ENTRIES];
  int64_t wide[MOST_ENTRIES];
  AMGX_RC code = has_maps ? give_maps(s, matrix, local) : AMGX_RC_OK;
  if (code)
    return code;
  for (int k = 0; k < s->entries; k++)
    wide[k] = narrow[k] = has_maps ? local[s->column[k]] : s->column[k];
  const int *start = lend(s, s->start, (s->rows + 1) * sizeof(int));
  const void *column = route == GLOBAL_64 || route == OFFSETS_64 || route == DISTRIBUTED_VECTOR
                           ? lend(s, wide, s->entries * sizeof *wide)
                           : lend(s, narrow, s->entries * sizeof *narrow);
  const void *value = lend_blocks(s, s->value, s->entries), *diagonal = lend_diagonal(s);
  if (route == ALONE || has_maps)
    code = AMGX_matrix_upload_all(matrix, s->rows, s->entries, block, block, start, column, value,
                                  diagonal);
  else if (route == GLOBAL_64 || route == GLOBAL_32)
    code = (route == GLOBAL_64 ? AMGX_matrix_upload_all_global : AMGX_matrix_upload_all_global_32)(
        matrix, NODES, s->rows, s->entries, block, block, start, column, value, diagonal, 1, 1,
        s->form.scattered ? s->owner : NULL);
  else
    code = upload_distributed(s, matrix, start, column, value, diagonal);
  return take_back(code);
}

AMGX_RC system_replace(const test_system *s, AMGX_matrix_handle matrix) {
  return take_back(AMGX_matrix_replace_coefficients(
      matrix, s->rows, s->entries, lend_blocks(s, s->value, s->entries), lend_diagonal(s)));
}

AMGX_RC system_upload_vector(const test_system *s, AMGX_vector_handle vector,
                             const double *values) {
  const int block = s->form.block;
  return take_back(AMGX_vector_upload(
      vector, s->rows, block, lend_reals(s, values, s->rows * block, has_single_vectors(s))));
}

AMGX_RC system_download_vector(const test_system *s, AMGX_vector_handle vector, double *values) {
  static const double zeros[NODES * MOST_BLOCK];
  const int count = s->rows * s->form.block;
  const bool single = has_single_vectors(s);
  float rounded[NODES * MOST_BLOCK];
  void *landing = lend_reals(s, zeros, count, single);
  const AMGX_RC code = AMGX_vector_download(vector, landing);
  gpu_copy(single ? (void *)rounded : values, landing,
           count * (single ? sizeof(float) : sizeof(double)));
  for (int k = 0; single && k < count; k++)
    values[k] = rounded[k];
  return take_back(code);
}
