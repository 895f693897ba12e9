#include "io/field.h"

#include "io/foreign.h"
#include "io/h5_storage.h"
#include "io/packing.h"
#include "solver/base/comm.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_regular(const char *path) {
  struct stat facts;
  return !stat(path, &facts) && S_ISREG(facts.st_mode);
}

bool p7_field_recognise(p7_context *ctx, const char *path) {
  return p7_all_true(ctx, ctx->rank > 0 || (is_regular(path) && H5Fis_hdf5(path) > 0));
}

static bool has_link(const char *path, const char *name) {
  p7_context alone;
  p7_context_init(&alone, MPI_COMM_SELF);
  const p7_h5 file = p7_h5_open(&alone, path);
  const bool found = p7_ok(&alone) && H5Lexists(file.id, name, H5P_DEFAULT) > 0;
  p7_h5_close(&file, file.id);
  return found;
}

bool p7_field_exists(p7_context *ctx, const char *path, const char *dataset) {
  return p7_all_true(ctx, ctx->rank > 0 || (is_regular(path) && has_link(path, dataset)));
}

typedef struct {
  void (*visit)(void *user, const char *name);
  void *user;
} visitor;

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *facts, void *data) {
  (void)group, (void)facts;
  const visitor *to = data;
  to->visit(to->user, name);
  return 0;
}

void p7_field_list(const char *path, void (*visit)(void *user, const char *name), void *user) {
  p7_context alone;
  p7_context_init(&alone, MPI_COMM_SELF);
  const p7_h5 file = p7_h5_open(&alone, path);
  if (p7_ok(&alone))
    H5Literate(file.id, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, &(visitor){visit, user});
  p7_h5_close(&file, file.id);
}

static void refuse_foreign(p7_context *ctx, const char *path, const char *name) {
  p7_reader input;
  p7_reader_open(ctx, &input, path);
  p7_refuse_foreign(ctx, &input, P7_AS_FIELD, name);
  p7_reader_close(ctx, &input);
}

/* A MATLAB file of version 7.3 is HDF5, and is foreign only if it lacks the dataset. */
static p7_h5 open_file(p7_context *ctx, const char *path, const char *name) {
  if (is_regular(path) && H5Fis_hdf5(path) == 0)
    refuse_foreign(ctx, path, name);
  const p7_h5 file = p7_h5_open(ctx, path);
  if (p7_ok(ctx) && H5Lexists(file.id, name, H5P_DEFAULT) == 0)
    refuse_foreign(ctx, path, name);
  return file;
}

typedef struct {
  int64_t row; /* in the file */
  double value;
  const char *why; /* NULL: nothing is missing */
} gap;

static gap read_values(const p7_h5 *file, hid_t dataset, const char *name,
                       const p7_ordering *ordering, double *values) {
  const p7_packing packing = p7_packing_of(file, dataset, name);
  gap first = {0};
  p7_stream stream = p7_stream_open(file->ctx, ordering, P7_DOUBLE, values);
  while (!first.why && p7_poll(file->ctx) && p7_stream_next(file->ctx, &stream)) {
    p7_h5_read_piece(file, dataset, &stream);
    double *piece = stream.host;
    const int64_t at = p7_ok(file->ctx) ? p7_unpack(&packing, piece, stream.rows, &first.why) : 0;
    if (first.why)
      first = (gap){p7_ordering_file_row(ordering, stream.first + at), piece[at], first.why};
    p7_stream_upload(file->ctx, &stream);
  }
  p7_stream_close(file->ctx, &stream);
  return first;
}

/* Names the first gap of the whole file, so that the message does not depend on the ranks. */
static void refuse_gap(const p7_h5 *file, const char *name, const p7_ordering *ordering, gap own) {
  const double first = -p7_all_max(file->ctx, own.why ? -(double)own.row : -INFINITY);
  if (!own.why || first != (double)own.row)
    return;
  const int64_t *cells = ordering->cells;
  char place[96];
  if (ordering->dimensions == 1)
    snprintf(place, sizeof place, "row %" PRId64, own.row + 1);
  else
    snprintf(place, sizeof place, "cell (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
             own.row % cells[0], own.row / cells[0] % cells[1], own.row / cells[0] / cells[1]);
  p7_fail(file->ctx, P7_BAD_INPUT, "%s: data is missing in %s: %s holds %g, %s", file->path, name,
          place, own.value, own.why);
}

static void read_field(p7_context *ctx, const p7_ordering *ordering, const char *path,
                       const char *name, double *values, bool warn) {
  const p7_h5 file = open_file(ctx, path, name);
  const hid_t dataset = p7_h5_open_rows(&file, name, ordering);
  if (ctx->rank == 0)
    p7_h5_check_storage(&file, dataset, name);
  if (p7_agree(ctx))
    refuse_gap(&file, name, ordering, read_values(&file, dataset, name, ordering, values));
  if (p7_agree(ctx) && warn && ctx->rank == 0 && p7_h5_lacks_chunks(&file, dataset))
    p7_log(ctx, P7_LOG_WARNING,
           "%s: some chunks of %s were never written; they are read as its HDF5 fill value, which "
           "is 0 unless one was set",
           path, name);
  p7_h5_close(&file, dataset);
  p7_h5_close(&file, file.id);
  p7_agree(ctx);
}

void p7_field_read(p7_context *ctx, const p7_ordering *ordering, const char *path,
                   const char *dataset, double *values) {
  read_field(ctx, ordering, path, dataset, values, false);
}

void p7_field_check(p7_context *ctx, const p7_ordering *ordering, const char *path,
                    const char *dataset) {
  double *trial = P7_NEW(ctx, P7_USE_IO, p7_ordering_rows(ordering), double);
  read_field(ctx, ordering, path, dataset, trial, true);
  p7_free(ctx, trial);
}

/* The two lengths of a two-dimensional dataset, else zeros. */
static void measure_table(p7_context *ctx, const char *path, const char *name, int64_t size[2]) {
  const p7_h5 file = open_file(ctx, path, name);
  const hid_t dataset = p7_h5_open_dataset(&file, name);
  const hid_t space = p7_h5_check(&file, H5Dget_space(dataset));
  hsize_t stored[H5S_MAX_RANK];
  const bool is_table = H5Sget_simple_extent_dims(space, stored, NULL) == 2;
  for (int d = 0; d < 2; d++)
    size[d] = is_table ? (int64_t)P7_MIN(stored[d], INT64_MAX) : 0;
  p7_h5_close(&file, space);
  p7_h5_close(&file, dataset);
  p7_h5_close(&file, file.id);
  p7_all_reduce(ctx, size, 2, MPI_INT64_T, MPI_MIN);
}

/* Each vector is a list of the dataset's values, taken as flat. */
double *p7_field_read_columns(p7_context *ctx, const p7_ordering *ordering, const char *path,
                              const char *dataset, int *columns) {
  const int64_t rows = p7_ordering_rows(ordering), total = p7_ordering_total(ordering);
  int64_t size[2];
  measure_table(ctx, path, dataset, size);
  const bool stacked = size[1] == total;
  *columns = size[stacked] == total && size[!stacked] > 1 && size[!stacked] <= INT32_MAX
                 ? (int)size[!stacked]
                 : 1;
  if (*columns == 1)
    return NULL;
  double *values = P7_NEW_HOST(ctx, P7_USE_IO, *columns * rows, double);
  double *column = P7_NEW(ctx, P7_USE_IO, rows, double);
  int64_t *list = P7_NEW_HOST(ctx, P7_USE_IO, rows, int64_t);
  const p7_ordering flat = p7_ordering_of_list(*columns * total, list, rows);
  for (int c = 0; c < *columns && p7_agree(ctx); c++) {
    for (int64_t i = 0; i < rows; i++) {
      const int64_t row = p7_ordering_file_row(ordering, i);
      list[i] = stacked ? c * total + row : row * *columns + c;
    }
    read_field(ctx, &flat, path, dataset, column, c == 0);
    p7_download(ctx, values + c * rows, column, (size_t)rows * sizeof *values);
  }
  p7_free(ctx, list);
  p7_free(ctx, column);
  return values;
}

const char *p7_hdf5_description(void) {
#ifdef H5_HAVE_PARALLEL
  return H5_PACKAGE_STRING ", parallel";
#else
  return H5_PACKAGE_STRING ", serial";
#endif
}
