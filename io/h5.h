/* HDF5 with the context's sticky failure. Calls are local unless marked and, but for closing, do
 * nothing after a failure; identifiers are then negative. */
#ifndef P7_IO_H5_H
#define P7_IO_H5_H

#include "io/stream.h"

#include <hdf5.h>

typedef struct {
  p7_context *ctx;
  const char *path; /* for messages */
  bool writing;     /* failures are P7_ERROR, not P7_BAD_INPUT */
  hid_t id;
} p7_h5;

/* Turns HDF5's last error into the context's failure unless `result` is 0 or more; returns it. */
hid_t p7_h5_check(const p7_h5 *file, hid_t result);
/* Closes an identifier of any kind; accepts a negative one. */
void p7_h5_close(const p7_h5 *file, hid_t id);

/* File access without locks, in the oldest format whose metadata carry checksums. */
hid_t p7_h5_access(const p7_h5 *file);
/* For reading. Each rank opens the file on its own, so a damaged one cannot part them. */
p7_h5 p7_h5_open(p7_context *ctx, const char *path);

static inline hid_t p7_h5_real(p7_precision precision) {
  return precision == P7_SINGLE ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

/* Attributes of the object `owner`, "/" for the file. */
void p7_h5_put(const p7_h5 *file, const char *owner, const char *name, hid_t type,
               const void *value);
void p7_h5_get(const p7_h5 *file, const char *owner, const char *name, hid_t type, void *value);
void p7_h5_put_text(const p7_h5 *file, const char *name, const char *text);
void p7_h5_get_text(const p7_h5 *file, const char *name, char *text, size_t size);

/* Adds a contiguous dataset with its room reserved but not filled. `shape` ends with x. */
void p7_h5_add_dataset(const p7_h5 *file, const char *name, p7_precision precision, int dimensions,
                       const hsize_t *shape);
/* Adds a one-dimensional dataset with these values from the host, and their checksum. */
void p7_h5_put_array(const p7_h5 *file, const char *name, const double *values, int64_t count);
/* A missing dataset is a failure that names it. */
hid_t p7_h5_open_dataset(const p7_h5 *file, const char *name);

/* The dataset's space with the stream's piece selected, and the piece's space in memory. These work
 * after a failure too, so that a rank can keep its place in a collective transfer. */
hid_t p7_h5_piece_in_file(const p7_h5 *file, hid_t dataset, const p7_stream *stream);
hid_t p7_h5_piece_in_memory(const p7_h5 *file, const p7_stream *stream);

/* Opens a dataset, and refuses a type, shape or filter with which it cannot give these rows. */
hid_t p7_h5_open_rows(const p7_h5 *file, const char *name, const p7_ordering *ordering);
/* Into the stream's host memory. */
void p7_h5_read_piece(const p7_h5 *file, hid_t dataset, const p7_stream *stream);

/* Collective. Reads the rank's rows, into `device` if that is not NULL, and fails unless all
 * ranks' terms add up to the dataset's `checksum`. */
void p7_h5_read_checked(const p7_h5 *file, const char *name, const p7_ordering *ordering,
                        p7_precision precision, void *device);
/* Collective. Only checks; whatever their rows, the ranks read consecutive slabs. */
void p7_h5_verify(const p7_h5 *file, const char *name, const p7_ordering *ordering,
                  p7_precision precision);
void p7_h5_compare_checksum(const p7_h5 *file, const char *name, uint64_t computed);

#endif
