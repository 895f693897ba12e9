#include "solver/adapters/amgx/file.h"

#include "io/matrix_file.h"

static int compare(const void *a, const void *b) {
  const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

int64_t p7x_sort_distinct(int64_t *numbers, int64_t count) {
  qsort(numbers, (size_t)count, sizeof *numbers, compare);
  int64_t kept = 0;
  for (int64_t k = 0; k < count; k++)
    if (kept == 0 || numbers[k] != numbers[kept - 1])
      numbers[kept++] = numbers[k];
  return kept;
}

int64_t p7x_place_of(const int64_t *sorted, int64_t count, int64_t number) {
  return (const int64_t *)bsearch(&number, sorted, (size_t)count, sizeof *sorted, compare) - sorted;
}

/* Of the scalar entry `at`. */
static int64_t column_of(const p7_matrix_file *file, int64_t at, bool file_columns) {
  const int32_t column = file->csr.column[at];
  if (file_columns)
    return p7_matrix_file_index(file, column);
  return column < file->rows.count ? file->rows.first + column
                                   : file->csr.ghost_id[column - file->rows.count];
}

static void find_blocks(p7x_call *call, p7x_system *system, const p7_matrix_file *file,
                        bool file_columns) {
  const int64_t block = file->block, *start = file->csr.row_start;
  system->row_start = p7x_calloc(call, system->rows.count + INT64_C(1), sizeof(int));
  system->column = p7x_calloc(call, file->entries, sizeof(int64_t));
  for (int i = 0; system->column && i < system->rows.count; i++) {
    int64_t *found = system->column + system->entries;
    const int64_t first = start[i * block], count = start[(i + 1) * block] - first;
    for (int64_t k = 0; k < count; k++)
      found[k] = column_of(file, first + k, file_columns) / block;
    if (!p7x_require(call,
                     !__builtin_add_overflow(system->entries, p7x_sort_distinct(found, count),
                                             &system->entries),
                     "a rank would hold over 2^31 - 1 blocks"))
      return;
    system->row_start[i + 1] = system->entries;
  }
}

static void take_values(p7x_call *call, p7x_system *system, const p7_matrix_file *file,
                        AMGX_Mode mode, bool file_columns, bool rhs_from_matrix) {
  const int64_t block = file->block;
  const p7_number type = p7x_matrix_type(mode), vector_type = p7x_vector_type(mode);
  system->value = p7x_calloc(call, system->entries * block * block, p7_number_size(type));
  system->b = p7x_calloc(call, file->rows.count, p7_number_size(vector_type));
  system->x = p7x_calloc(call, file->rows.count, p7_number_size(vector_type));
  for (int64_t row = 0; system->x && row < file->rows.count; row++) {
    const int *start = system->row_start + row / block;
    double sum = 0;
    for (int64_t at = file->csr.row_start[row]; at < file->csr.row_start[row + 1]; at++) {
      const int64_t column = column_of(file, at, file_columns);
      const int64_t entry =
          start[0] + p7x_place_of(system->column + start[0], start[1] - start[0], column / block);
      p7x_store(system->value, type, (entry * block + row % block) * block + column % block,
                file->csr.value[at]);
      sum += file->csr.value[at];
    }
    p7x_store(system->b, vector_type, row, file->rhs ? file->rhs[row] : rhs_from_matrix ? sum : 1);
    p7x_store(system->x, vector_type, row, file->guess ? file->guess[row] : 0);
  }
}

/* More parts than ranks are folded onto the ranks. */
static p7_matrix_source source_of(p7x_source source, int ranks) {
  int parts = P7_MAX(source.parts, ranks);
  for (int i = 0; source.partition && i < source.partition_size; i++)
    if (source.partition[i] < INT32_MAX)
      parts = P7_MAX(parts, source.partition[i] + 1);
  return (p7_matrix_source){.path = source.path,
                            .launched_ranks = parts,
                            .whole_blocks = true,
                            .partition = source.partition,
                            .partition_size = source.partition_size};
}

static void convert(p7x_call *call, p7x_system *system, const p7_matrix_file *file,
                    const p7x_resources *resources, AMGX_Mode mode, bool file_columns) {
  const int block = system->block = file->block;
  system->rows =
      (p7_range){file->rows.first / block, file->rows.total / block, file->rows.count / block};
  p7x_require(call, system->rows.total <= INT32_MAX, "the file has over 2^31 - 1 rows");
  find_blocks(call, system, file, file_columns);
  take_values(call, system, file, mode, file_columns, resources->keys.rhs_from_matrix);
  system->file_row = file->file_row ? p7x_calloc(call, system->rows.count, sizeof(int)) : NULL;
  for (int64_t i = 0; system->file_row && i < system->rows.count; i++)
    system->file_row[i] = (int)(file->file_row[i * block] / block);
}

bool p7x_system_read(p7x_call *call, p7x_system *system, const p7x_resources *resources,
                     AMGX_Mode mode, p7x_source source) {
  *system = (p7x_system){0};
  p7x_given(call, source.path && (source.partition || source.partition_size == 0));
  p7_context *ctx = p7x_ok(call) ? p7_context_create(call->comm, p7x_print, "poisson7: ") : NULL;
  p7x_allocated(call, ctx != NULL);
  if (p7x_agree(call)) {
    p7_matrix_file file;
    const p7_matrix_source from = source_of(source, p7_context_ranks(ctx));
    p7_matrix_file_read(ctx, &file, &from);
    if (p7_ok(ctx))
      convert(call, system, &file, resources, mode, source.file_columns);
    else
      p7x_fail(call,
               p7_context_status(ctx) == P7_OUT_OF_MEMORY ? AMGX_RC_NO_MEMORY : AMGX_RC_IO_ERROR,
               "%s", p7_context_message(ctx));
  }
  p7_context_destroy(ctx);
  return p7x_agree(call);
}

void p7x_system_destroy(p7x_system *system) {
  void *arrays[] = {system->row_start, system->column, system->value,
                    system->b,         system->x,      system->file_row};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    free(arrays[k]);
  *system = (p7x_system){0};
}
