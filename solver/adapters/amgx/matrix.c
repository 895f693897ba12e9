/* A matrix's life, and its arrays. */
#include "solver/adapters/amgx/matrix.h"

static void empty(p7x_matrix *matrix) {
  const p7_block_csr *csr = &matrix->csr;
  const void *arrays[] = {csr->row_start, csr->column, csr->ghost_id, csr->value, csr->diagonal};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    p7x_member_free(&matrix->member, arrays[k]);
  free(matrix->global_row);
  p7x_engine_close(&matrix->helper);
  matrix->global_row = NULL;
  matrix->csr = (p7_block_csr){.block = 1};
  matrix->version = (p7x_version){0};
}

static void clear(void *object) {
  p7x_matrix *matrix = object;
  empty(matrix);
  p7x_maps_destroy(&matrix->maps);
  p7x_release(matrix->member.resources);
}

AMGX_RC AMGX_matrix_create(AMGX_matrix_handle *matrix, AMGX_resources_handle resources,
                           AMGX_Mode mode) {
  p7x_call *call = P7X_BEGIN;
  p7x_matrix *m = p7x_member_create(call, resources, mode, P7X_MATRIX, sizeof *m, clear);
  if (m)
    m->csr.block = 1;
  return p7x_end_creation(call, m, (void *)matrix);
}

AMGX_RC AMGX_matrix_destroy(AMGX_matrix_handle matrix) {
  return p7x_destroy(P7X_BEGIN, matrix, P7X_MATRIX);
}

bool p7x_matrix_join(p7x_call *call, const p7x_matrix *matrix) {
  if (!matrix)
    return false;
  call->comm = p7x_matrix_comm(matrix);
  return p7x_require(call, matrix->version.pattern, "the matrix is empty: upload it first");
}

bool p7x_matrix_fits(p7x_call *call, const p7x_matrix *matrix, const p7x_vector *vector,
                     const char *name) {
  if (p7x_ok(call) && p7x_vector_length(vector) != (int64_t)matrix->csr.rows * matrix->csr.block)
    P7X_REFUSE(call,
               "on rank %d, %s has %d blocks of %d and the matrix has %d rows of blocks of %d",
               matrix->member.resources->rank, name, vector->rows, vector->block, matrix->csr.rows,
               matrix->csr.block);
  return p7x_ok(call);
}

p7x_matrix *p7x_matrix_enter(p7x_call *call, AMGX_matrix_handle handle, bool distributed) {
  p7x_matrix *matrix = p7x_enter(call, handle, P7X_MATRIX);
  if (matrix)
    call->comm = distributed ? matrix->member.resources->comm : matrix->member.resources->alone;
  return matrix;
}

static void number_rows(p7x_call *call, p7x_matrix *matrix) {
  const int64_t rows = matrix->csr.rows;
  int64_t end = 0, total = 0;
  int block[2] = {matrix->csr.block, -matrix->csr.block};
  MPI_Scan(&rows, &end, 1, MPI_INT64_T, MPI_SUM, call->comm);
  MPI_Allreduce(&rows, &total, 1, MPI_INT64_T, MPI_SUM, call->comm);
  MPI_Allreduce(MPI_IN_PLACE, block, 2, MPI_INT, MPI_MAX, call->comm);
  matrix->rows = (p7_range){.first = end - rows, .total = total, .count = (int32_t)rows};
  p7x_require(call, block[0] == -block[1], "the ranks give different block sizes");
  p7x_require(call, total > 0, "the matrix has no rows");
}

/* Exposed memory goes back to the GPU when it is freed, where the solver can have it. */
static void *allocate(p7x_call *call, int64_t count, p7_number type) {
  return p7_alloc(call->ctx, P7_SPACE_EXPOSED, P7_USE_MATRIX, count, p7_number_size(type));
}

bool p7x_matrix_begin(p7x_call *call, p7x_matrix *matrix, p7_block_csr shape, bool has_diagonal) {
  const p7x_resources *resources = matrix->member.resources;
  empty(matrix);
  matrix->distributed = call->comm == resources->comm || resources->ranks == 1;
  if (shape.rows < 0 || shape.entries < 0 || shape.block < 1)
    P7X_REFUSE(call, "a matrix cannot have %d rows and %d entries in blocks of %d", shape.rows,
               shape.entries, shape.block);
  if (shape.block > P7X_LARGEST_BLOCK)
    p7x_fail(call, AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, "blocks have at most %d rows",
             P7X_LARGEST_BLOCK);
  if (p7x_ok(call)) {
    const int64_t area = (int64_t)shape.block * shape.block;
    shape.type = p7x_matrix_type(matrix->member.mode);
    shape.row_start = allocate(call, shape.rows + INT64_C(1), P7_INDEX32);
    shape.column = allocate(call, shape.entries, P7_INDEX32);
    shape.value = allocate(call, shape.entries * area, shape.type);
    shape.diagonal = has_diagonal ? allocate(call, shape.rows * area, shape.type) : NULL;
    matrix->csr = shape;
  }
  if (p7x_agree(call))
    number_rows(call, matrix);
  return p7x_ok(call);
}

void p7x_matrix_finish(p7x_call *call, p7x_matrix *matrix) {
  const p7_block_csr *csr = &matrix->csr;
  p7x_require(call, ((int64_t)csr->rows + csr->ghosts) * csr->block <= INT32_MAX,
              "a rank would hold over 2^31 - 1 scalar columns");
  if (p7x_agree(call))
    matrix->version = (p7x_version){p7x_stamp(), p7x_stamp()};
  else
    empty(matrix);
}

void p7x_matrix_import_values(p7x_call *call, p7x_matrix *matrix, const void *value,
                              const void *diagonal) {
  const p7_block_csr *csr = &matrix->csr;
  const int64_t area = (int64_t)csr->block * csr->block;
  if (value)
    p7_import(call->ctx, csr->entries * area, csr->value, csr->type, value, csr->type);
  if (diagonal)
    p7_import(call->ctx, csr->rows * area, csr->diagonal, csr->type, diagonal, csr->type);
}

/* Some clients give the global number of rows for a distributed matrix. */
AMGX_RC AMGX_matrix_replace_coefficients(AMGX_matrix_handle matrix, int rows, int entries,
                                         const void *value, const void *diagonal) {
  p7x_call *call = P7X_BEGIN;
  p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  if (!p7x_matrix_join(call, m))
    return p7x_end(call);
  if ((rows != m->csr.rows && rows != m->rows.total) || (value && entries != m->csr.entries))
    P7X_REFUSE(call, "%d rows and %d entries are given, but %d and %d were uploaded", rows, entries,
               m->csr.rows, m->csr.entries);
  p7x_require(call, !diagonal || m->csr.diagonal || m->csr.rows == 0,
              "the matrix was uploaded without an outside diagonal");
  if (p7x_agree(call)) {
    p7x_matrix_import_values(call, m, value, diagonal);
    m->version.values = p7x_stamp();
  }
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_download_all(AMGX_matrix_handle matrix, int *row_start, int *column,
                                 void *value, void **diagonal) {
  p7x_call *call = P7X_BEGIN;
  const p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  if (!m || !p7x_require(call, m->version.pattern, "the matrix is empty: upload it first") ||
      !p7x_given(call, row_start && (m->csr.entries == 0 || (column && value)) &&
                           (diagonal || !m->csr.diagonal)))
    return p7x_end(call);
  const p7_block_csr *csr = &m->csr;
  const int64_t area = (int64_t)csr->block * csr->block;
  p7_export(call->ctx, csr->rows + INT64_C(1), row_start, P7_INDEX32, csr->row_start, P7_INDEX32);
  p7_export(call->ctx, csr->entries, column, P7_INDEX32, csr->column, P7_INDEX32);
  p7_export(call->ctx, csr->entries * area, value, csr->type, csr->value, csr->type);
  if (diagonal)
    *diagonal =
        csr->diagonal ? p7x_calloc(call, csr->rows * area, p7_number_size(csr->type)) : NULL;
  if (csr->diagonal)
    p7_export(call->ctx, csr->rows * area, *diagonal, csr->type, csr->diagonal, csr->type);
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_get_size(AMGX_matrix_handle matrix, int *rows, int *block_x, int *block_y) {
  p7x_call *call = P7X_BEGIN;
  const p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  if (p7x_given(call, rows && block_x && block_y))
    *rows = m->csr.rows, *block_x = *block_y = m->csr.block;
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_get_nnz(AMGX_matrix_handle matrix, int *entries) {
  p7x_call *call = P7X_BEGIN;
  const p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  if (p7x_given(call, entries != NULL))
    *entries = m->csr.entries;
  return p7x_end(call);
}

bool p7x_matrix_load_helper(p7x_call *call, p7x_matrix *matrix, bool pattern) {
  if (!p7x_agree(call))
    return false;
  p7_settings *settings = p7_settings_create();
  if (p7x_allocated(call, settings != NULL))
    p7_settings_set(settings, "precond", "none");
  if (p7x_agree(call))
    p7x_engine_open(call, &matrix->helper, &matrix->member, call->comm, settings);
  p7_settings_destroy(settings);
  p7_block_csr csr = matrix->csr;
  csr.value = pattern ? NULL : csr.value;
  const p7x_version version = pattern ? (p7x_version){0, p7x_stamp()} : matrix->version;
  return p7x_ok(call) && (p7x_engine_holds(&matrix->helper, version) ||
                          p7x_engine_load(call, &matrix->helper, &csr, version, false));
}
