#include "io/matrix_file.h"

#include "io/foreign.h"
#include "io/matrix/exchange.h"
#include "io/matrix/hypre_parts.h"
#include "io/matrix/row_assembly.h"
#include "io/matrix/row_placement.h"

#include <inttypes.h>
#include <unistd.h>

bool p7_matrix_file_exists(const char *path) {
  return !access(p7_hypre_resolve(path).text, F_OK);
}

static void read_table(p7_context *ctx, p7_reader *input, p7_matrix_contents *contents) {
  if (p7_petsc_recognise(ctx, input) || p7_amgx_binary_recognise(ctx, input))
    p7_refuse_at(ctx, input->path, 0,
                 "is a binary file, but a table must be a MatrixMarket array or lines of numbers");
  if (p7_agree(ctx))
    p7_market_read(ctx, input, P7_WANT_TABLE, contents);
}

static void read_format(p7_context *ctx, p7_reader *input, int64_t length,
                        p7_matrix_contents *contents) {
  if (length == P7_WANT_TABLE)
    read_table(ctx, input, contents);
  else if (p7_all_true(ctx, p7_petsc_recognise(ctx, input)))
    p7_petsc_read(ctx, input, length, contents);
  else if (p7_all_true(ctx, p7_amgx_binary_recognise(ctx, input)))
    p7_amgx_binary_read(ctx, input, length, contents);
  else if (p7_all_true(ctx, p7_hypre_recognise(ctx, input, length)))
    p7_hypre_read(ctx, input, length, contents);
  else if (p7_ok(ctx))
    p7_market_read(ctx, input, length, contents);
}

static p7_matrix_contents read_contents(p7_context *ctx, const char *name, int64_t length) {
  p7_matrix_contents contents = {0};
  const p7_path path = p7_hypre_resolve(name);
  p7_reader input;
  p7_reader_open(ctx, &input, path.text);
  p7_refuse_foreign(ctx, &input, length == P7_WANT_MATRIX ? P7_AS_MATRIX : P7_AS_VECTOR, NULL);
  const double size = (double)input.size_bound;
  if (p7_all_max(ctx, size) != size)
    p7_refuse_at(ctx, name, 0, "differs in size between the ranks: is it still being written?");
  read_format(ctx, &input, length, &contents);
  p7_reader_close(ctx, &input);
  return contents;
}

int64_t p7_matrix_file_index(const p7_matrix_file *file, int32_t column) {
  if (column < file->rows.count)
    return file->file_row ? file->file_row[column] : file->rows.first + column;
  const int64_t *ghost = file->ghost_file_row ? file->ghost_file_row : file->csr.ghost_id;
  return ghost[column - file->rows.count];
}

/* The sum of the hashes of the entries that are not zero. */
static uint64_t hash_row(const p7_matrix_file *file, int32_t i) {
  const uint64_t row = p7_hash((uint64_t)p7_matrix_file_index(file, i));
  uint64_t sum = 0;
  for (int64_t at = file->csr.row_start[i]; at < file->csr.row_start[i + 1]; at++)
    if (file->csr.value[at] != 0)
      sum += p7_hash(p7_hash(row + (uint64_t)p7_matrix_file_index(file, file->csr.column[at])) ^
                     (uint64_t)p7_answer_element(file->csr.value, at));
  return sum;
}

static uint64_t fingerprint(p7_context *ctx, const p7_matrix_file *file) {
  uint64_t sum = 0;
  for (int64_t first = 0; p7_poll(ctx) && first < file->rows.count; first += P7_BATCH_SIZE) {
    const int64_t end = P7_MIN(first + P7_BATCH_SIZE, file->rows.count);
#pragma omp parallel for reduction(+ : sum) num_threads(ctx->threads) if (end >= P7_BATCH_SIZE)
    for (int64_t i = first; i < end; i++)
      sum += hash_row(file, (int32_t)i);
  }
  p7_all_reduce(ctx, &sum, 1, MPI_UINT64_T, MPI_SUM);
  return sum;
}

/* To the rounding of a file in single precision. */
static bool rows_sum_to_zero(p7_context *ctx, const p7_matrix_file *file) {
  bool zero = p7_ok(ctx);
  for (int32_t i = 0; zero && i < file->rows.count; i++) {
    double sum = 0;
    double size = 0;
    for (int64_t at = file->csr.row_start[i]; at < file->csr.row_start[i + 1]; at++) {
      sum += file->csr.value[at];
      size += fabs(file->csr.value[at]);
    }
    zero = fabs(sum) <= 1e-6 * size;
  }
  return p7_all_true(ctx, zero);
}

static int64_t *take_file_rows(p7_context *ctx, const p7_rows *rows) {
  int64_t *file_row = P7_NEW_HOST(ctx, P7_USE_IO, rows->count, int64_t);
  for (int64_t i = 0; file_row && i < rows->count; i++)
    file_row[i] = (int64_t)rows->cell[rows->start[i]].value;
  return file_row;
}

static void renumber_ghosts(p7_context *ctx, p7_matrix_file *file, const int64_t *even_split,
                            const int64_t *solver_row) {
  file->ghost_file_row = P7_NEW_HOST(ctx, P7_USE_IO, file->ghosts, int64_t);
  if (p7_ok(ctx))
    memcpy(file->ghost_file_row, file->csr.ghost_id, (size_t)file->ghosts * sizeof(int64_t));
  p7_ask_owners(ctx, even_split, file->csr.ghost_id, file->ghosts, p7_answer_element, solver_row);
}

void p7_matrix_file_read(p7_context *ctx, p7_matrix_file *file, const p7_matrix_source *source) {
  *file = (p7_matrix_file){0};
  const int64_t mark = p7_scratch_mark(ctx);
  p7_matrix_contents contents = read_contents(ctx, source->path, P7_WANT_MATRIX);
  const p7_row_placement placement = p7_rows_place(ctx, &contents, source);
  p7_rows rows = p7_pile_sort(ctx, &contents.pile, placement.split);
  p7_rows_sum_duplicates(ctx, source->path, contents.repeats, &rows);
  file->rows = (p7_range){rows.first, contents.rows, (int32_t)P7_MIN(rows.count, INT32_MAX)};
  file->block = (int)P7_MAX(contents.block, 1);
  file->partition = placement.partition;
  if (placement.solver_row)
    file->file_row = take_file_rows(ctx, &rows);
  if (contents.has_rhs)
    file->rhs = p7_rows_column(ctx, &rows, P7_COLUMN_RHS, P7_USE_IO);
  if (contents.has_guess)
    file->guess = p7_rows_column(ctx, &rows, P7_COLUMN_GUESS, P7_USE_IO);
  p7_rows_to_csr(ctx, &rows, file);
  if (placement.solver_row)
    renumber_ghosts(ctx, file, contents.split, placement.solver_row);
  p7_scratch_rewind(ctx, mark);
  file->nonzeros = p7_all_sum(ctx, file->entries);
  file->drift = rows_sum_to_zero(ctx, file) ? P7_DRIFT_SAME_SUMS : P7_DRIFT_SCALED;
  file->fingerprint = fingerprint(ctx, file);
  if (!p7_ok(ctx))
    p7_matrix_file_destroy(ctx, file);
}

p7_ordering p7_matrix_file_ordering(const p7_matrix_file *file) {
  const p7_range *rows = &file->rows;
  return file->file_row ? p7_ordering_of_list(rows->total, file->file_row, rows->count)
                        : p7_ordering_of_range(rows->total, rows->first, rows->count);
}

/* The product of the factors comes first, which keeps a symmetric matrix exactly so. */
static double drifted(const p7_matrix_file *file, const double *d, int64_t i, int64_t at) {
  const p7_csr_arrays *csr = &file->csr;
  if (file->drift != P7_DRIFT_SAME_SUMS || csr->column[at] != i)
    return csr->value[at] * (d[i] * d[csr->column[at]]);
  double diagonal = csr->value[at];
  for (int64_t k = csr->row_start[i]; k < csr->row_start[i + 1]; k++)
    if (k != at)
      diagonal += csr->value[k] * (1 - d[i] * d[csr->column[k]]);
  return diagonal;
}

static void upload_drifted(p7_context *ctx, const p7_matrix_file *file, int step, double *values) {
  const int32_t columns = file->rows.count + file->ghosts;
  double *d = P7_SCRATCH_HOST(ctx, columns, double);
  double *staged = P7_SCRATCH_HOST(ctx, P7_MIN(file->entries, P7_BATCH_SIZE), double);
  for (int32_t c = 0; d && c < columns; c++) {
    const int64_t i = file->drift == P7_DRIFT_UNIFORM ? 0 : p7_matrix_file_index(file, c);
    const double angle = 2 * M_PI * (double)i / (double)file->rows.total;
    d[c] = exp(0.05 * (sin(angle + 0.1 * step) - sin(angle)));
  }
  for (int64_t at = 0, i = 0; p7_ok(ctx) && at < file->entries;) {
    const int64_t count = P7_MIN(file->entries - at, P7_BATCH_SIZE);
    for (int64_t k = 0; k < count; k++, at++) {
      while (at == file->csr.row_start[i + 1])
        i++;
      staged[k] = drifted(file, d, i, at);
    }
    p7_upload(ctx, values + at - count, staged, (size_t)count * sizeof *staged);
  }
  p7_free(ctx, staged);
  p7_free(ctx, d);
}

void p7_matrix_file_fill(p7_context *ctx, const p7_matrix_file *file, int step,
                         const p7_csr_arrays *arrays) {
  const p7_csr_arrays *csr = &file->csr;
  const size_t entries = (size_t)file->entries;
  p7_upload(ctx, arrays->row_start, csr->row_start,
            ((size_t)file->rows.count + 1) * sizeof *csr->row_start);
  p7_upload(ctx, arrays->column, csr->column, entries * sizeof *csr->column);
  p7_upload(ctx, arrays->ghost_id, csr->ghost_id, (size_t)file->ghosts * sizeof *csr->ghost_id);
  if (step == 0)
    p7_upload(ctx, arrays->value, csr->value, entries * sizeof *csr->value);
  else
    upload_drifted(ctx, file, step, arrays->value);
}

void p7_matrix_file_drop_entries(p7_context *ctx, p7_matrix_file *file) {
  p7_free(ctx, file->csr.row_start);
  p7_free(ctx, file->csr.column);
  p7_free(ctx, file->csr.value);
  p7_free(ctx, file->csr.ghost_id);
  p7_free(ctx, file->ghost_file_row);
  file->csr = (p7_csr_arrays){0};
  file->ghost_file_row = NULL;
}

void p7_matrix_file_destroy(p7_context *ctx, p7_matrix_file *file) {
  p7_matrix_file_drop_entries(ctx, file);
  p7_free(ctx, file->file_row);
  p7_free(ctx, file->rhs);
  p7_free(ctx, file->guess);
  *file = (p7_matrix_file){0};
}

/* Asks the even split for this rank's elements, a batch at a time. */
static void gather_vector(p7_context *ctx, const int64_t *split, const double *even,
                          const p7_ordering *ordering, double *values) {
  const int64_t rows = p7_ordering_rows(ordering);
  int64_t *ids = P7_SCRATCH_HOST(ctx, P7_MIN(rows, P7_BATCH_SIZE), int64_t);
  for (int64_t done = 0; p7_all_sum(ctx, rows - done) > 0;) {
    const int64_t count = P7_MIN(rows - done, P7_BATCH_SIZE);
    for (int64_t k = 0; k < count; k++)
      ids[k] = p7_ordering_file_row(ordering, done + k);
    p7_ask_owners(ctx, split, ids, count, p7_answer_element, even);
    if (count > 0)
      memcpy(values + done, ids, (size_t)count * sizeof *values);
    done += count;
  }
}

double *p7_vector_file_read(p7_context *ctx, const char *path, const p7_ordering *ordering,
                            int *columns) {
  const int64_t mark = p7_scratch_mark(ctx), count = p7_ordering_rows(ordering);
  p7_matrix_contents contents = read_contents(ctx, path, p7_ordering_total(ordering));
  p7_rows rows = p7_pile_sort(ctx, &contents.pile, contents.split);
  p7_rows_sum_duplicates(ctx, path, contents.repeats, &rows);
  *columns = p7_agree(ctx) ? (int)P7_MAX(contents.columns, 1) : 1;
  double *values = P7_NEW_HOST(ctx, P7_USE_IO, *columns * count, double);
  for (int c = 0; c < *columns && p7_agree(ctx); c++) {
    const double *even = p7_rows_column(ctx, &rows, c, P7_USE_SCRATCH);
    gather_vector(ctx, contents.split, even, ordering, values + c * count);
    p7_free(ctx, even);
  }
  p7_scratch_rewind(ctx, mark);
  return values;
}

void p7_table_read(p7_context *ctx, p7_table *table, const char *path, int most_columns) {
  *table = (p7_table){.mark = p7_scratch_mark(ctx)};
  p7_matrix_contents contents = read_contents(ctx, path, P7_WANT_TABLE);
  if (contents.columns < 1 || contents.columns > most_columns)
    p7_refuse_at(ctx, path, 0,
                 "holds %" PRId64 " x %" PRId64 " values, but may have 1 to %d columns",
                 contents.rows, contents.columns, most_columns);
  if (p7_agree(ctx)) {
    p7_rows rows = p7_pile_sort(ctx, &contents.pile, contents.split);
    p7_rows_sum_duplicates(ctx, path, contents.repeats, &rows);
    table->rows = contents.rows;
    table->columns = (int)contents.columns;
    table->split = contents.split;
    for (int c = 0; c < table->columns; c++)
      table->part[c] = p7_rows_column(ctx, &rows, c, P7_USE_SCRATCH);
  }
  p7_agree(ctx);
}

void p7_table_column(p7_context *ctx, const p7_table *table, int column,
                     const p7_ordering *ordering, double *values) {
  gather_vector(ctx, table->split, table->part[column], ordering, values);
}

void p7_table_destroy(p7_context *ctx, const p7_table *table) {
  p7_scratch_rewind(ctx, table->mark);
}
