/* A rank's rows in a dataset. */
#include "io/checksum.h"
#include "io/h5_together.h"
#include "solver/base/comm.h"

#include <stdio.h>
#include <string.h>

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

static shape shape_wanted(const p7_ordering *ordering) {
  shape wanted = {.dimensions = ordering->dimensions};
  for (int d = 0; d < wanted.dimensions; d++)
    wanted.size[d] = (hsize_t)ordering->cells[wanted.dimensions - 1 - d];
  return wanted;
}

/* Without its axes of length 1, which do not change the order of the values. */
static shape squeezed(const shape *whole) {
  shape result = {0};
  for (int d = 0; d < whole->dimensions; d++)
    if (whole->size[d] != 1)
      result.size[result.dimensions++] = whole->size[d];
  return result;
}

static bool same_shape(shape a, shape b) {
  return a.dimensions == b.dimensions && !memcmp(a.size, b.size, sizeof a.size);
}

static bool has_the_axes(const shape *stored, const p7_ordering *ordering) {
  const shape wanted = shape_wanted(ordering);
  return same_shape(squeezed(stored), squeezed(&wanted));
}

/* Rows of a list, or of a range in a dataset of several dimensions, one by one. */
static void select_points(const p7_h5 *file, hid_t space, const shape *stored,
                          const p7_stream *stream) {
  hsize_t points[3 * 1024];
  const int64_t batch = P7_COUNT_OF(points) / P7_MAX(stored->dimensions, 1);
  for (int64_t first = 0; first < stream->rows; first += batch) {
    const int64_t count = P7_MIN(stream->rows - first, batch);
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

/* A box, on the stored axes that are longer than 1. */
static void select_box(const p7_h5 *file, hid_t space, const shape *stored,
                       const p7_stream *stream) {
  hsize_t first[H5S_MAX_RANK], size[H5S_MAX_RANK];
  for (int d = stored->dimensions - 1, axis = 0; d >= 0; d--) {
    first[d] = 0;
    size[d] = 1;
    if (stored->size[d] == 1)
      continue;
    while (stream->ordering->cells[axis] == 1)
      axis++;
    first[d] = (hsize_t)stream->box.first[axis];
    size[d] = (hsize_t)stream->box.size[axis++];
  }
  p7_h5_check(file, H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, size, NULL));
}

hid_t p7_h5_piece_in_file(const p7_h5 *file, hid_t dataset, const p7_stream *stream) {
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  const shape stored = shape_of(file, space);
  if (stream->rows == 0)
    p7_h5_check(file, H5Sselect_none(space));
  else if (stream->ordering->list || !has_the_axes(&stored, stream->ordering))
    select_points(file, space, &stored, stream);
  else
    select_box(file, space, &stored, stream);
  return space;
}

/* In the shape of the box: HDF5 maps chunks element by element if the shapes differ. */
hid_t p7_h5_piece_in_memory(const p7_h5 *file, const p7_stream *stream) {
  const p7_box *box = &stream->box;
  const hsize_t size[3] = {box->size[2], box->size[1], stream->rows ? box->size[0] : 0};
  const int dimensions = stream->ordering->dimensions;
  return p7_h5_check(file, H5Screate_simple(dimensions, size + 3 - dimensions, NULL));
}

/* NX x NY x NZ, as an array indexed [x, y, z] has it. */
static bool is_reversed(const shape *stored, const p7_ordering *ordering) {
  const int64_t *cells = ordering->cells;
  return same_shape(*stored, (shape){3, {cells[0], cells[1], cells[2]}}) && cells[0] != cells[2] &&
         squeezed(stored).dimensions > 1;
}

/* A grid takes its own axes or one flat axis. A matrix takes any shape with its number of rows,
 * such as the solution of the grid from which it was written. */
static bool fits(const shape *stored, const p7_ordering *ordering, double elements) {
  if (stored->dimensions < 1 || elements != (double)p7_ordering_total(ordering))
    return false;
  return ordering->dimensions == 1 || squeezed(stored).dimensions == 1 ||
         (has_the_axes(stored, ordering) && !is_reversed(stored, ordering));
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

/* As h5py stores them. */
static bool is_boolean(hid_t type) {
  return H5Tget_class(type) == H5T_ENUM && H5Tget_nmembers(type) == 2 &&
         H5Tget_member_index(type, "TRUE") >= 0;
}

static void check_dataset(const p7_h5 *file, hid_t dataset, const char *name,
                          const p7_ordering *ordering) {
  const hid_t type = p7_h5_check(file, H5Dget_type(dataset));
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  const shape stored = shape_of(file, space);
  const shape wanted = shape_wanted(ordering);
  double elements = 1;
  for (int d = 0; d < stored.dimensions; d++)
    elements *= (double)stored.size[d];
  if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER && !is_boolean(type))
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s does not hold real numbers", file->path, name);
  const bool ambiguous = stored.dimensions > 1 && elements == (double)p7_ordering_total(ordering);
  const bool fitting = fits(&stored, ordering, elements);
  if (!fitting && stored.dimensions == 1 && squeezed(&wanted).dimensions == 1 &&
      wanted.dimensions == 3)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s has %.0f values, but the grid needs %lld", file->path,
            name, elements, (long long)p7_ordering_total(ordering));
  if (!fitting)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s has the shape %s, but the %s needs %s%s", file->path,
            name, describe(&stored).text, wanted.dimensions == 3 ? "grid (NZ x NY x NX)" : "matrix",
            describe(&wanted).text,
            ambiguous
                ? "; the order of its axes is ambiguous, so transpose or reshape it to have x "
                  "last, or save it flat with x fastest"
                : "");
  p7_h5_close(file, space);
  p7_h5_close(file, type);
}

/* HDF5 caches no chunk above 1 MiB, and would inflate such a one again for each read within it. */
static hid_t reopen_with_cache(const p7_h5 *file, hid_t dataset, const char *name) {
  const hid_t layout = p7_h5_check(file, H5Dget_create_plist(dataset));
  hsize_t chunk[H5S_MAX_RANK];
  size_t bytes = sizeof(double);
  if (H5Pget_nfilters(layout) > 0)
    for (int d = H5Pget_chunk(layout, H5S_MAX_RANK, chunk) - 1; d >= 0; d--)
      bytes *= chunk[d];
  p7_h5_close(file, layout);
  if (bytes <= 1 << 20)
    return dataset;
  p7_h5_close(file, dataset);
  const hid_t access = p7_h5_check(file, H5Pcreate(H5P_DATASET_ACCESS));
  p7_h5_check(file, H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes,
                                       H5D_CHUNK_CACHE_W0_DEFAULT));
  dataset = p7_h5_check(file, H5Dopen2(file->id, name, access));
  p7_h5_close(file, access);
  return dataset;
}

hid_t p7_h5_open_rows(const p7_h5 *file, const char *name, const p7_ordering *ordering) {
  const hid_t dataset = p7_h5_open_dataset(file, name);
  if (dataset < 0)
    return dataset;
  check_dataset(file, dataset, name, ordering);
  check_filters(file, dataset, name);
  return reopen_with_cache(file, dataset, name);
}

/* Takes over the two spaces. */
static void read_selection(const p7_h5 *file, hid_t dataset, p7_precision precision,
                           hid_t in_memory, hid_t in_file, void *host) {
  if (p7_ok(file->ctx))
    p7_h5_check(file,
                H5Dread(dataset, p7_h5_real(precision), in_memory, in_file, H5P_DEFAULT, host));
  p7_h5_close(file, in_memory);
  p7_h5_close(file, in_file);
}

/* On a flat axis a box's lines lie at even distances: those of a plane, or all if none is left out.
 */
static void read_flat(const p7_h5 *file, hid_t dataset, const shape *stored,
                      const p7_stream *stream) {
  const p7_box *box = &stream->box;
  const int64_t *cells = stream->ordering->cells;
  const int64_t lines = box->size[1] * (box->size[1] == cells[1] ? box->size[2] : 1);
  const hsize_t values = (hsize_t)lines * (hsize_t)box->size[0];
  const bool joined = box->size[0] == cells[0];
  for (int64_t done = 0; done < stream->rows && p7_ok(file->ctx); done += (int64_t)values) {
    hsize_t first[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    for (int d = 0; d < stored->dimensions; d++) {
      const bool flat = stored->size[d] > 1;
      first[d] = flat ? (hsize_t)p7_ordering_file_row(stream->ordering, stream->first + done) : 0;
      stride[d] = (hsize_t)cells[0];
      count[d] = flat && !joined ? (hsize_t)lines : 1;
      block[d] = flat ? values / count[d] : 1;
    }
    const hid_t in_file = p7_h5_check(file, H5Dget_space(dataset));
    p7_h5_check(file, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, stride, count, block));
    read_selection(file, dataset, stream->precision,
                   p7_h5_check(file, H5Screate_simple(1, &values, NULL)), in_file,
                   (char *)stream->host + (size_t)done * p7_precision_size(stream->precision));
  }
}

void p7_h5_read_piece(const p7_h5 *file, hid_t dataset, const p7_stream *stream) {
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  const shape stored = shape_of(file, space);
  p7_h5_close(file, space);
  if (stream->ordering->dimensions == 3 && !has_the_axes(&stored, stream->ordering))
    read_flat(file, dataset, &stored, stream);
  else
    read_selection(file, dataset, stream->precision, p7_h5_piece_in_memory(file, stream),
                   p7_h5_piece_in_file(file, dataset, stream), stream->host);
}

/* Returns the terms of the checksum. */
static uint64_t read_rows(const p7_h5 *file, const char *name, const p7_ordering *ordering,
                          p7_precision precision, void *device) {
  p7_context *ctx = file->ctx;
  const hid_t dataset = p7_h5_open_rows(file, name, ordering);
  if (dataset < 0)
    return 0;
  uint64_t terms = 0;
  p7_stream stream = p7_stream_open(ctx, ordering, precision, device);
  while (p7_poll(ctx) && p7_stream_next(ctx, &stream)) {
    p7_h5_read_piece(file, dataset, &stream);
    if (p7_ok(ctx))
      terms += p7_checksum_piece(ctx, &stream);
    p7_stream_upload(ctx, &stream);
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
  const hid_t dataset = p7_h5_open_rows(file, name, ordering);
  uint64_t terms = 0;
  const bool done = p7_h5_read_together(file, dataset, ordering, precision, device, &terms);
  p7_h5_close(file, dataset);
  if (!done)
    terms = read_rows(file, name, ordering, precision, device);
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
