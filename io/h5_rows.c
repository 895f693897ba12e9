/* A rank's rows in a dataset. */
#include "io/checksum.h"
#include "io/h5.h"
#include "solver/base/comm.h"

#include <stdio.h>

typedef struct {
  int dimensions;
  hsize_t size[H5S_MAX_RANK]; /* x last */
} shape;

static shape shape_of(const p7_h5 *file, hid_t space) {
  shape result = {0};
  const int dimensions = H5Sget_simple_extent_dims(space, result.size, NULL);
  result.dimensions = (int)P7_MAX(p7_h5_check(file, dimensions), 0);
  return result;
}

/* Rows of a list, or of a range in a dataset of several dimensions, one by one. */
static void select_points(const p7_h5 *file, hid_t space, const shape *stored,
                          const p7_stream *stream) {
  enum { BATCH = 1024 };
  hsize_t points[3 * BATCH];
  for (int64_t first = 0; first < stream->rows; first += BATCH) {
    const int64_t count = P7_MIN(stream->rows - first, BATCH);
    for (int64_t k = 0; k < count; k++) {
      hsize_t row = (hsize_t)p7_ordering_file_row(stream->ordering, stream->first + first + k);
      for (int d = stored->dimensions - 1; d >= 0; d--) {
        points[k * stored->dimensions + d] = row % stored->size[d];
        row /= stored->size[d];
      }
    }
    p7_h5_check(file, H5Sselect_elements(space, first ? H5S_SELECT_APPEND : H5S_SELECT_SET,
                                         (size_t)count, points));
  }
}

hid_t p7_h5_piece_in_file(const p7_h5 *file, hid_t dataset, const p7_stream *stream) {
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  const shape stored = shape_of(file, space);
  const p7_box *box = &stream->box;
  if (stream->rows == 0) {
    p7_h5_check(file, H5Sselect_none(space));
  } else if (stream->ordering->list || stored.dimensions > stream->ordering->dimensions) {
    select_points(file, space, &stored, stream);
  } else {
    const hsize_t first[3] = {box->first[2], box->first[1], box->first[0]};
    const hsize_t size[3] = {box->size[2], box->size[1], box->size[0]};
    const int absent = 3 - stored.dimensions;
    p7_h5_check(file, H5Sselect_hyperslab(space, H5S_SELECT_SET, first + absent, NULL,
                                          size + absent, NULL));
  }
  return space;
}

/* In the shape of the box: HDF5 maps chunks element by element if the shapes differ. */
hid_t p7_h5_piece_in_memory(const p7_h5 *file, const p7_stream *stream) {
  const p7_box *box = &stream->box;
  const hsize_t size[3] = {box->size[2], box->size[1], stream->rows ? box->size[0] : 0};
  const int dimensions = stream->ordering->dimensions;
  return p7_h5_check(file, H5Screate_simple(dimensions, size + 3 - dimensions, NULL));
}

/* A grid's leading sizes of 1 may be left out. A matrix takes any shape with its number of rows,
 * such as a column, or the solution of the grid from which it was written. */
static bool fits(const shape *stored, const p7_ordering *ordering) {
  if (stored->dimensions < 1 || stored->dimensions > 3)
    return false;
  double elements = 1;
  bool same = true;
  for (int d = 0; d < 3; d++) {
    const hsize_t size = d < stored->dimensions ? stored->size[stored->dimensions - 1 - d] : 1;
    elements *= (double)size;
    same = same && size == (hsize_t)ordering->cells[d];
  }
  return same || (ordering->dimensions == 1 && elements == (double)ordering->cells[0]);
}

typedef struct {
  char text[H5S_MAX_RANK * 24];
} shape_text;

static shape_text describe(const shape *described) {
  shape_text result = {"()"};
  int length = 0;
  for (int d = 0; d < described->dimensions; d++)
    length += snprintf(result.text + length, sizeof result.text - (size_t)length, "%s%llu",
                       d ? " x " : "", (unsigned long long)described->size[d]);
  return result;
}

static void check_filters(const p7_h5 *file, hid_t dataset, const char *name) {
  const hid_t layout = p7_h5_check(file, H5Dget_create_plist(dataset));
  for (int k = 0; k < H5Pget_nfilters(layout); k++) {
    char filter[64] = "";
    const H5Z_filter_t id =
        H5Pget_filter2(layout, (unsigned)k, NULL, NULL, NULL, sizeof filter, filter, NULL);
    if (H5Zfilter_avail(id) <= 0)
      p7_fail(file->ctx, P7_BAD_INPUT,
              "%s: %s is packed with the filter %s (%d), which this HDF5 lacks: save it with gzip "
              "or none, or set HDF5_PLUGIN_PATH",
              file->path, name, filter, id);
  }
  p7_h5_close(file, layout);
}

static void check_dataset(const p7_h5 *file, hid_t dataset, const char *name,
                          const p7_ordering *ordering) {
  const hid_t type = p7_h5_check(file, H5Dget_type(dataset));
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  const shape stored = shape_of(file, space);
  shape wanted = {.dimensions = ordering->dimensions};
  for (int d = 0; d < wanted.dimensions; d++)
    wanted.size[d] = (hsize_t)ordering->cells[wanted.dimensions - 1 - d];
  if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s does not hold real numbers", file->path, name);
  if (!fits(&stored, ordering))
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s has the shape %s, but the %s needs %s", file->path,
            name, describe(&stored).text, wanted.dimensions == 3 ? "grid (NZ x NY x NX)" : "matrix",
            describe(&wanted).text);
  p7_h5_close(file, space);
  p7_h5_close(file, type);
}

uint64_t p7_h5_read_rows(const p7_h5 *file, const char *name, const p7_ordering *ordering,
                         p7_precision precision, void *device) {
  p7_context *ctx = file->ctx;
  const hid_t dataset = p7_h5_open_dataset(file, name);
  if (dataset < 0)
    return 0;
  check_dataset(file, dataset, name, ordering);
  check_filters(file, dataset, name);
  uint64_t terms = 0;
  p7_stream stream = p7_stream_open(ctx, ordering, precision, device);
  while (p7_stream_next(ctx, &stream)) {
    const hid_t in_file = p7_h5_piece_in_file(file, dataset, &stream);
    const hid_t in_memory = p7_h5_piece_in_memory(file, &stream);
    if (p7_h5_check(file, H5Dread(dataset, p7_h5_real(precision), in_memory, in_file, H5P_DEFAULT,
                                  stream.host)) >= 0)
      terms += p7_checksum_piece(ctx, &stream);
    p7_stream_upload(ctx, &stream);
    p7_h5_close(file, in_memory);
    p7_h5_close(file, in_file);
  }
  p7_stream_close(ctx, &stream);
  p7_h5_close(file, dataset);
  return terms;
}

void p7_h5_compare_checksum(const p7_h5 *file, const char *name, uint64_t computed) {
  uint64_t stored = 0;
  p7_h5_get(file, name, "checksum", H5T_NATIVE_UINT64, &stored);
  if (stored != computed && file->writing)
    p7_fail(file->ctx, P7_ERROR, "cannot write %s: /%s reads back wrong; is the disk full?",
            file->path, name);
  else if (stored != computed)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: the checksum of /%s is wrong", file->path, name);
}

void p7_h5_read_checked(const p7_h5 *file, const char *name, const p7_ordering *ordering,
                        p7_precision precision, void *device) {
  const uint64_t terms = p7_h5_read_rows(file, name, ordering, precision, device);
  p7_h5_compare_checksum(file, name, p7_checksum_combine(file->ctx, terms));
}

void p7_h5_verify(const p7_h5 *file, const char *name, const p7_ordering *ordering,
                  p7_precision precision) {
  const int slowest = ordering->dimensions - 1;
  p7_grid slabs = {.cells = {ordering->cells[0], ordering->cells[1], ordering->cells[2]},
                   .parts = {1, 1, 1}};
  slabs.parts[slowest] = (int)P7_MIN(file->ctx->ranks, slabs.cells[slowest]);
  p7_ordering slab = p7_ordering_of_grid(&slabs, file->ctx->rank);
  slab.dimensions = ordering->dimensions;
  p7_h5_read_checked(file, name, &slab, precision, NULL);
}
