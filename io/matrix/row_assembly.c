#include "io/matrix/row_assembly.h"

#include "io/reader.h"

#include <inttypes.h>

/* Counted from 1. P7_COLUMN_FILE_ROW is the least column, so it leads its row. */
static int64_t row_name(const p7_rows *rows, int64_t i, const p7_keyed *leading) {
  return 1 + (leading->key == P7_COLUMN_FILE_ROW ? (int64_t)leading->value : rows->first + i);
}

void p7_rows_sum_duplicates(p7_context *ctx, const char *path, p7_repeats repeats, p7_rows *rows) {
  int64_t kept = 0;
  for (int64_t i = 0, at = 0; p7_poll_at(ctx, i) && i < rows->count; i++) {
    const int64_t end = rows->start[i + 1];
    const p7_keyed *leading = &rows->cell[kept];
    rows->start[i] = kept;
    while (at < end) {
      const int64_t column = p7_key_column(rows->cell[at].key);
      int64_t given[2] = {0, 0}; /* without and with the mark */
      double sum = -0.0;
      for (; at < end && p7_key_column(rows->cell[at].key) == column; at++) {
        sum += rows->cell[at].value;
        given[rows->cell[at].key & 1]++;
      }
      rows->cell[kept++] = (p7_keyed){column, sum};
      if (repeats == P7_REPEATS_REFUSED && given[0] > 1)
        p7_refuse_at(ctx, path, 0,
                     "entry (%" PRId64 ", %" PRId64 "), counted from 1, is given more than once; "
                     "hypre would keep only the last",
                     row_name(rows, i, leading), column + 1);
      if (repeats == P7_REPEATS_SUMMED && given[0] && given[1])
        p7_refuse_at(ctx, path, 0,
                     "entry (%" PRId64 ", %" PRId64 ") and its mirror image are both stored, but "
                     "the banner announces one triangle: for a whole matrix it must say 'general'",
                     row_name(rows, i, leading), column + 1);
      if (!isfinite(sum))
        p7_refuse_at(ctx, path, 0, "a value in row %" PRId64 "%s is not finite",
                     row_name(rows, i, leading), column < 0 ? " of a vector" : "");
    }
  }
  if (p7_ok(ctx))
    rows->start[rows->count] = kept;
}

double *p7_rows_column(p7_context *ctx, const p7_rows *rows, int64_t column, p7_use use) {
  double *values = P7_NEW_HOST(ctx, use, rows->count, double);
  if (!values)
    return NULL;
#pragma omp parallel for num_threads(ctx->threads) if (rows->count > P7_BATCH_SIZE)
  for (int64_t i = 0; i < rows->count; i++) {
    values[i] = 0;
    for (int64_t at = rows->start[i]; at < rows->start[i + 1] && rows->cell[at].key <= column; at++)
      if (rows->cell[at].key == column)
        values[i] = rows->cell[at].value;
  }
  return values;
}

/* -1 if another rank has the row. */
static int64_t own_row(const p7_matrix_file *file, int64_t file_row) {
  const int64_t count = file->rows.count;
  const int64_t i = file->file_row ? p7_lower_bound(file->file_row, count, file_row)
                                   : file_row - file->rows.first;
  return i >= 0 && i < count && (!file->file_row || file->file_row[i] == file_row) ? i : -1;
}

/* Numbers ghosts as they are met: an open hash table, at most half full, of places in `id`. */
typedef struct {
  int64_t *id;
  int32_t *slot;
  int64_t count, slots;
} ghost_table;

static ghost_table ghost_table_create(p7_context *ctx, int64_t most) {
  ghost_table table = {.slots = 1};
  while (table.slots < 2 * most)
    table.slots *= 2;
  table.id = P7_SCRATCH_HOST(ctx, most, int64_t);
  table.slot = P7_SCRATCH_HOST(ctx, table.slots, int32_t);
  if (table.slot)
    memset(table.slot, -1, (size_t)table.slots * sizeof *table.slot);
  return table;
}

static int32_t ghost_number(ghost_table *table, int64_t id) {
  for (uint64_t at = p7_hash((uint64_t)id);; at++) {
    int32_t *slot = &table->slot[at & (uint64_t)(table->slots - 1)];
    if (*slot < 0) {
      *slot = (int32_t)table->count;
      table->id[table->count++] = id;
    }
    if (table->id[*slot] == id)
      return *slot;
  }
}

static void fill_csr(p7_context *ctx, const p7_rows *rows, ghost_table *ghosts,
                     p7_matrix_file *file) {
  int64_t next = 0;
  for (int64_t i = 0; p7_poll_at(ctx, i) && i < rows->count; i++) {
    file->csr.row_start[i] = next;
    for (const p7_keyed *cell = rows->cell + rows->start[i]; cell < rows->cell + rows->start[i + 1];
         cell++) {
      if (cell->key < 0)
        continue;
      const int64_t own = own_row(file, cell->key);
      file->csr.column[next] =
          (int32_t)(own >= 0 ? own : rows->count + ghost_number(ghosts, cell->key));
      file->csr.value[next++] = cell->value;
    }
  }
  file->csr.row_start[rows->count] = next;
}

void p7_rows_to_csr(p7_context *ctx, const p7_rows *rows, p7_matrix_file *file) {
  if (!p7_ok(ctx))
    return;
  int64_t remote = 0;
  for (const p7_keyed *cell = rows->cell; cell < rows->cell + rows->start[rows->count]; cell++) {
    file->entries += cell->key >= 0;
    remote += cell->key >= 0 && own_row(file, cell->key) < 0;
  }
  remote = P7_MIN(remote, file->rows.total - rows->count);
  if (rows->count + remote > INT32_MAX)
    p7_fail(ctx, P7_BAD_INPUT, "rank %d would refer to over 2^31 columns: use more ranks",
            ctx->caller_rank);
  ghost_table ghosts = ghost_table_create(ctx, remote);
  file->csr.row_start = P7_NEW_HOST(ctx, P7_USE_IO, rows->count + 1, int64_t);
  file->csr.column = P7_NEW_HOST(ctx, P7_USE_IO, file->entries, int32_t);
  file->csr.value = P7_NEW_HOST(ctx, P7_USE_IO, file->entries, double);
  if (!p7_ok(ctx))
    return;
  fill_csr(ctx, rows, &ghosts, file);
  file->ghosts = (int32_t)ghosts.count;
  file->csr.ghost_id = P7_NEW_HOST(ctx, P7_USE_IO, ghosts.count, int64_t);
  if (p7_ok(ctx))
    memcpy(file->csr.ghost_id, ghosts.id, (size_t)ghosts.count * sizeof *ghosts.id);
}
