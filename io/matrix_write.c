/* The file's rows are taken a window at a time. Each rank sends its rows of the window to rank 0,
 * which sorts them and prints them on all its threads. */
#include "io/matrix_write.h"

#include "io/matrix/exchange.h"
#include "io/matrix/triplets.h"
#include "io/partial.h"
#include "solver/api/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { REMEMBERED = 64, PAGE_LINES = 256 };
enum { LINE_BYTES = sizeof "9223372036854775807 9223372036854775807 -1.2345678901234567e-308\n" };
/* An entry of the window is held as a column and a value, a triplet, a sorted cell and a line. */
enum { BYTES_PER_ENTRY = 2 * sizeof(double) + sizeof(p7_triplet) + sizeof(p7_keyed) + LINE_BYTES };

typedef struct {
  p7_context *ctx;
  p7_partial partial;
  const p7_matrix *matrix;
  const p7_ordering *ordering;
  int64_t *ghost_id, *ghost_file_row; /* host */
  int64_t *split;                     /* gives the window to rank 0 */
  FILE *file;                         /* on rank 0 */
  int block;
  int64_t entries; /* printed so far */
} writer;

/* A stencil has few distinct values, and printing one is slow. */
typedef struct {
  int64_t bits;
  p7_word word;
} printed_value;

/* What one thread prints at a time. */
typedef struct {
  size_t length;
  char text[PAGE_LINES * LINE_BYTES];
} page;

int64_t p7_matrix_write_bytes(int64_t entries) {
  return BYTES_PER_ENTRY * P7_MIN(entries, P7_BATCH_SIZE);
}

static int64_t answer_file_row(const void *ordering, int64_t row) {
  return p7_ordering_file_row(ordering, row);
}

static void find_ghosts_in_file(writer *w) {
  p7_context *ctx = w->ctx;
  const p7_halo *halo = &w->matrix->halo;
  const size_t bytes = (size_t)halo->ghosts * sizeof(int64_t);
  w->ghost_id = P7_SCRATCH_HOST(ctx, halo->ghosts, int64_t);
  w->ghost_file_row = P7_SCRATCH_HOST(ctx, halo->ghosts, int64_t);
  if (p7_ok(ctx)) {
    p7_download(ctx, w->ghost_id, halo->ghost_id, bytes);
    memcpy(w->ghost_file_row, w->ghost_id, bytes);
  }
  const int64_t *split = p7_split_of_counts(ctx, w->matrix->rows.count);
  p7_ask_owners(ctx, split, w->ghost_file_row, halo->ghosts, answer_file_row, w->ordering);
}

static int64_t file_column(const writer *w, int64_t column) {
  const int64_t row = column - w->matrix->rows.first;
  if (row >= 0 && row < w->matrix->rows.count)
    return p7_ordering_file_row(w->ordering, row);
  return w->ghost_file_row[p7_lower_bound(w->ghost_id, w->matrix->halo.ghosts, column)];
}

static void *to_host(p7_context *ctx, const void *device, int64_t count, size_t size) {
  void *host = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_SCRATCH, count, size);
  if (host)
    p7_download(ctx, host, device, (size_t)count * size);
  return host;
}

static p7_batch matrix_rows(const writer *w, int32_t first, int32_t count) {
  p7_context *ctx = w->ctx;
  int32_t *listed = P7_SCRATCH_HOST(ctx, count, int32_t);
  int32_t *on_device = P7_SCRATCH(ctx, count, int32_t);
  for (int32_t i = 0; listed && i < count; i++)
    listed[i] = first + i;
  p7_upload(ctx, on_device, listed, (size_t)count * sizeof *listed);
  const p7_global_rows exported = p7_matrix_export(ctx, w->matrix, on_device, count);
  const int64_t *start = to_host(ctx, exported.start, count + 1, sizeof *start);
  const int64_t *column = to_host(ctx, exported.column, exported.entries, sizeof *column);
  const double *value =
      exported.value ? to_host(ctx, exported.value, exported.entries, sizeof *value) : NULL;
  p7_triplet *item = P7_SCRATCH_HOST(ctx, exported.entries, p7_triplet);
  for (int32_t i = 0; item && i < count; i++) {
    const int64_t row = p7_ordering_file_row(w->ordering, first + i);
    for (int64_t at = start[i]; at < start[i + 1]; at++)
      item[at] =
          (p7_triplet){row, p7_key(file_column(w, column[at]), false), value ? value[at] : 1};
  }
  return (p7_batch){.item = item, .count = exported.entries};
}

static p7_batch vector_rows(const writer *w, const double *vector, int32_t first, int32_t count) {
  p7_triplet *item = P7_SCRATCH_HOST(w->ctx, count, p7_triplet);
  for (int32_t i = 0; item && i < count; i++)
    item[i] = (p7_triplet){p7_ordering_file_row(w->ordering, first + i), 0, vector[first + i]};
  return (p7_batch){.item = item, .count = count};
}

static const char *text_of(printed_value *recent, double value) {
  const int64_t bits = p7_answer_element(&value, 0);
  printed_value *slot = &recent[p7_hash((uint64_t)bits) % REMEMBERED];
  if (slot->bits != bits || !*slot->word.text) {
    slot->bits = bits;
    snprintf(slot->word.text, sizeof slot->word.text, "%.17g", value);
  }
  return slot->word.text;
}

/* Prints the entries from `first` on that a page holds. */
static void print_page(page *p, const p7_rows *rows, int64_t first, bool with_indices) {
  printed_value recent[REMEMBERED] = {0};
  const int64_t end = P7_MIN(first + PAGE_LINES, rows->start[rows->count]);
  char *line = p->text;
  for (int64_t at = first, i = p7_lower_bound(rows->start, rows->count, first); at < end; at++) {
    while (rows->start[i] <= at) /* which leaves the entry's row, counted from 1 */
      i++;
    const p7_keyed *cell = &rows->cell[at];
    const char *value = text_of(recent, cell->value);
    line += with_indices ? snprintf(line, LINE_BYTES, "%" PRId64 " %" PRId64 " %s\n",
                                    rows->first + i, p7_key_column(cell->key) + 1, value)
                         : snprintf(line, LINE_BYTES, "%s\n", value);
  }
  p->length = (size_t)(line - p->text);
}

static void print_rows(writer *w, const p7_rows *rows, bool with_indices) {
  p7_context *ctx = w->ctx;
  const int64_t entries = rows->count > 0 ? rows->start[rows->count] : 0;
  const int64_t room = p7_divide_up(P7_MIN(entries, P7_BATCH_SIZE), PAGE_LINES);
  page *pages = P7_SCRATCH_HOST(ctx, room, page);
  for (int64_t first = 0; p7_ok(ctx) && first < entries; first += room * PAGE_LINES) {
    const int64_t count = P7_MIN(room, p7_divide_up(entries - first, PAGE_LINES));
#pragma omp parallel for num_threads(ctx->threads) if (count > 1)
    for (int64_t k = 0; k < count; k++)
      print_page(&pages[k], rows, first + k * PAGE_LINES, with_indices);
    for (int64_t k = 0; k < count; k++)
      fwrite(pages[k].text, 1, pages[k].length, w->file);
  }
  w->entries += with_indices ? entries : 0;
  if (ferror(w->file))
    p7_partial_fail(&w->partial);
}

/* The vector, or the matrix if it is NULL. */
static void write_windows(writer *w, const double *vector) {
  p7_context *ctx = w->ctx;
  const p7_range *range = &w->matrix->rows;
  const int64_t mean_length = w->matrix->nonzeros / P7_MAX(range->total, 1) + 1;
  const int64_t height = p7_divide_up(P7_BATCH_SIZE, mean_length);
  int32_t done = 0;
  for (int64_t first = 0; p7_ok(ctx) && first < range->total; first += height) {
    const int64_t mark = p7_scratch_mark(ctx);
    const int64_t end = P7_MIN(first + height, range->total);
    for (int rank = 0; rank <= ctx->ranks; rank++)
      w->split[rank] = rank == 0 ? first : end;
    int32_t count = 0;
    while (done + count < range->count && p7_ordering_file_row(w->ordering, done + count) < end)
      count++;
    const p7_batch mine =
        vector ? vector_rows(w, vector, done, count) : matrix_rows(w, done, count);
    done += count;
    p7_pile pile = {0};
    p7_pile_send(ctx, &pile, w->split, mine.item, mine.count);
    const p7_rows rows = p7_pile_sort(ctx, &pile, w->split);
    if (w->file)
      print_rows(w, &rows, !vector);
    p7_scratch_rewind(ctx, mark);
  }
}

/* Packed storage may have dropped zeros, so the count is put right at the end, in the same width.
 */
static void print_header(writer *w, int64_t entries, bool rhs, bool guess) {
  if (!w->file)
    return;
  if (fseek(w->file, 0, SEEK_SET) != 0)
    p7_partial_fail(&w->partial);
  fputs("%%MatrixMarket matrix coordinate real general\n", w->file);
  if (rhs || guess || w->block > 1)
    fprintf(w->file, "%%%%AMGX %d %d%s%s\n", w->block, w->block, rhs ? " rhs" : "",
            guess ? " solution" : "");
  const int width = snprintf(NULL, 0, "%" PRId64, w->matrix->nonzeros);
  fprintf(w->file, "%" PRId64 " %" PRId64 " %*" PRId64 "\n", w->matrix->rows.total,
          w->matrix->rows.total, width, entries);
}

static void write_vector(writer *w, const double *vector) {
  if (!vector)
    return;
  if (w->file)
    fprintf(w->file, "%" PRId64 "\n", w->matrix->rows.total);
  write_windows(w, vector);
}

void p7_matrix_write(p7_context *ctx, const char *path, const p7_matrix *matrix,
                     const p7_ordering *ordering, int block, const double *rhs,
                     const double *guess) {
  const int64_t mark = p7_scratch_mark(ctx);
  writer w = {.ctx = ctx,
              .partial = p7_partial_begin(ctx, path),
              .matrix = matrix,
              .ordering = ordering,
              .block = block};
  w.split = P7_SCRATCH_HOST(ctx, ctx->ranks + 1, int64_t);
  find_ghosts_in_file(&w);
  if (ctx->rank == 0 && p7_ok(ctx)) {
    w.file = fopen(w.partial.name.text, "w");
    if (!w.file)
      p7_partial_fail(&w.partial);
  }
  print_header(&w, matrix->nonzeros, rhs != NULL, guess != NULL);
  write_windows(&w, NULL);
  write_vector(&w, rhs);
  write_vector(&w, guess);
  print_header(&w, w.entries, rhs != NULL, guess != NULL);
  p7_scratch_rewind(ctx, mark);
  if (w.file && fclose(w.file) != 0)
    p7_partial_fail(&w.partial);
  if (ctx->rank == 0)
    p7_partial_flush(&w.partial);
  p7_agree(ctx);
  p7_partial_finish(&w.partial);
}

void p7_system_write_blocks(p7_solver *solver, const char *path, const p7_ordering *ordering,
                            int block, const double *rhs, const double *guess) {
  p7_matrix_write(p7_solver_context(solver), path, &solver->system.matrix, ordering, block, rhs,
                  guess);
}
