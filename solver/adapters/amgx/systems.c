/* Whole systems: from a file, to a file, and from the generator. */
#include "io/matrix_write.h"
#include "mesh/assemble.h"
#include "solver/adapters/amgx/file.h"
#include "solver/adapters/amgx/upload.h"

static p7x_vector *optional(p7x_call *call, const p7x_matrix *matrix, AMGX_vector_handle vector) {
  return vector ? p7x_beside(call, matrix, vector, P7X_VECTOR) : NULL;
}

static AMGX_RC read_system(p7x_call *call, p7x_matrix *matrix, AMGX_vector_handle b,
                           AMGX_vector_handle x, p7x_source source) {
  p7x_vector *rhs = optional(call, matrix, b), *guess = optional(call, matrix, x);
  p7x_system system = {0};
  if (matrix &&
      p7x_system_read(call, &system, matrix->member.resources, matrix->member.mode, source)) {
    const p7x_rows rows = {system.rows.count, system.entries, system.block, system.block,
                           system.row_start,  system.column,  system.value, NULL};
    p7x_upload_global(call, matrix, system.rows.total, &rows,
                      (p7x_partition){.column_type = P7_INDEX64}, false);
    matrix->global_row = system.file_row;
    system.file_row = NULL;
    p7x_vector_import(call, rhs, rows.rows, system.block, system.b);
    p7x_vector_import(call, guess, rows.rows, system.block, system.x);
  }
  p7x_system_destroy(&system);
  return p7x_end(call);
}

AMGX_RC AMGX_read_system(AMGX_matrix_handle matrix, AMGX_vector_handle b, AMGX_vector_handle x,
                         const char *path) {
  p7x_call *call = P7X_BEGIN;
  return read_system(call, p7x_matrix_enter(call, matrix, false), b, x, (p7x_source){.path = path});
}

AMGX_RC AMGX_read_system_distributed(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                     AMGX_vector_handle x, const char *path, int halo_depth,
                                     int parts, const int *part_sizes, int partition_size,
                                     const int *partition) {
  (void)halo_depth, (void)part_sizes;
  p7x_call *call = P7X_BEGIN;
  return read_system(call, p7x_matrix_enter(call, matrix, true), b, x,
                     (p7x_source){path, parts, partition_size, partition, false});
}

/* The file's number of each scalar row. A matrix that came with maps does not know its rows' global
 * numbers, so a partition vector may tell them. */
static int64_t *list_rows(p7x_call *call, const p7x_matrix *matrix, int partition_size,
                          const int *partition) {
  const p7_range rows = matrix->rows;
  const int64_t block = matrix->csr.block;
  int64_t *list = p7x_calloc(call, rows.count * block, sizeof *list);
  int64_t next = 0;
  for (int i = 0; list && i < rows.count; i++) {
    int64_t row = matrix->global_row ? matrix->global_row[i] : rows.first + i;
    if (partition && !matrix->global_row) {
      while (next < partition_size && partition[next] != matrix->member.resources->rank)
        next++;
      row = next++;
      p7x_require(call, row < partition_size && partition_size == rows.total,
                  "the partition vector does not fit the matrix");
    }
    for (int k = 0; k < block; k++)
      list[i * block + k] = row * block + k;
  }
  return list;
}

/* NULL for a vector that is absent, or empty on all ranks. Collective. */
static double *host_copy(p7x_call *call, const p7x_matrix *matrix, const p7x_vector *vector,
                         const char *name) {
  int filled = vector && vector->rows > 0;
  MPI_Allreduce(MPI_IN_PLACE, &filled, 1, MPI_INT, MPI_LOR, call->comm);
  if (!filled || !p7x_given(call, vector != NULL) || !p7x_matrix_fits(call, matrix, vector, name))
    return NULL;
  double *copy = p7x_calloc(call, p7x_vector_length(vector), sizeof *copy);
  p7_export(call->ctx, p7x_vector_length(vector), copy, P7_REAL64, vector->value, P7_REAL64);
  return copy;
}

static AMGX_RC write_system(p7x_call *call, AMGX_matrix_handle handle, AMGX_vector_handle b,
                            AMGX_vector_handle x, const char *path, int partition_size,
                            const int *partition) {
  p7x_matrix *matrix = p7x_enter(call, handle, P7X_MATRIX);
  if (!p7x_matrix_join(call, matrix))
    return p7x_end(call);
  p7x_given(call, path != NULL);
  double *rhs = host_copy(call, matrix, optional(call, matrix, b), "b");
  double *guess = host_copy(call, matrix, optional(call, matrix, x), "x");
  int64_t *list = list_rows(call, matrix, partition_size, matrix->distributed ? partition : NULL);
  if (p7x_matrix_load_helper(call, matrix, false)) {
    const int block = matrix->csr.block;
    const p7_ordering ordering =
        p7_ordering_of_list(matrix->rows.total * block, list, (int64_t)matrix->rows.count * block);
    call->bad_input = AMGX_RC_IO_ERROR;
    p7_system_write_blocks(matrix->helper.solver, path, &ordering, block, rhs, guess);
    p7x_engine_check(call, &matrix->helper, p7_solver_conclude(matrix->helper.solver));
  }
  p7x_engine_close(&matrix->helper);
  free(rhs);
  free(guess);
  free(list);
  return p7x_end(call);
}

AMGX_RC AMGX_write_system(AMGX_matrix_handle matrix, AMGX_vector_handle b, AMGX_vector_handle x,
                          const char *path) {
  return write_system(P7X_BEGIN, matrix, b, x, path, 0, NULL);
}

AMGX_RC AMGX_write_system_distributed(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                      AMGX_vector_handle x, const char *path, int halo_depth,
                                      int parts, const int *part_sizes, int partition_size,
                                      const int *partition) {
  (void)halo_depth, (void)parts, (void)part_sizes;
  return write_system(P7X_BEGIN, matrix, b, x, path, partition_size, partition);
}

/* The generator writes wide row pointers and doubles; the matrix takes them in its own types. */
static void generate(p7x_call *call, p7x_matrix *matrix, const p7_grid *grid) {
  p7_context *ctx = call->ctx;
  const p7_mesh_size size = p7_mesh_share(grid, matrix->member.resources->rank);
  p7x_require(call, size.entries <= INT32_MAX, "a rank would hold over 2^31 - 1 entries");
  if (!p7x_matrix_begin(call, matrix,
                        (p7_block_csr){.rows = (int32_t)size.rows,
                                       .entries = (int32_t)size.entries,
                                       .ghosts = (int32_t)size.ghosts,
                                       .block = 1},
                        false))
    return;
  p7_block_csr *csr = &matrix->csr;
  csr->ghost_id = P7_NEW(ctx, P7_USE_HALO, size.ghosts, int64_t);
  int64_t *start = p7_alloc(ctx, P7_SPACE_EXPOSED, P7_USE_SCRATCH, size.rows + 1, sizeof *start);
  double *wide = csr->type == P7_REAL64
                     ? NULL
                     : p7_alloc(ctx, P7_SPACE_EXPOSED, P7_USE_SCRATCH, size.entries, sizeof *wide);
  if (p7x_agree(call))
    p7_assemble_fill(ctx, grid, &(p7_medium){0},
                     &(p7_csr_arrays){start, csr->column, wide ? wide : csr->value, csr->ghost_id});
  p7_import(ctx, size.rows + 1, csr->row_start, P7_INDEX32, start, P7_INDEX64);
  if (wide)
    p7_import(ctx, size.entries, csr->value, csr->type, wide, P7_REAL64);
  p7_free(ctx, start);
  p7_free(ctx, wide);
}

AMGX_RC AMGX_generate_distributed_poisson_7pt(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                              AMGX_vector_handle x, int halo_depth, int rings,
                                              int nx, int ny, int nz, int px, int py, int pz) {
  (void)halo_depth, (void)rings;
  p7x_call *call = P7X_BEGIN;
  p7x_matrix *m = p7x_matrix_enter(call, matrix, true);
  p7x_vector *rhs = optional(call, m, b), *guess = optional(call, m, x);
  if (m && (P7_MIN(px, P7_MIN(py, pz)) < 1 || (double)px * py * pz != m->member.resources->ranks))
    P7X_REFUSE(call, "%d x %d x %d parts do not make %d ranks", px, py, pz,
               m->member.resources->ranks);
  if (P7_MIN(nx, P7_MIN(ny, nz)) < 1 || (double)nx * ny * nz > INT32_MAX)
    P7X_REFUSE(call, "a rank cannot hold %d x %d x %d cells", nx, ny, nz);
  if (!p7x_agree(call) || !m)
    return p7x_end(call);
  p7x_maps_destroy(&m->maps);
  generate(call, m,
           &(p7_grid){.cells = {(int64_t)nx * px, (int64_t)ny * py, (int64_t)nz * pz},
                      .parts = {px, py, pz},
                      .weight = {1, 1, 1}});
  p7x_matrix_finish(call, m);
  p7x_vector_fill(call, rhs, m->csr.rows, 1, 1);
  p7x_vector_fill(call, guess, m->csr.rows, 1, 1);
  return p7x_end(call);
}
