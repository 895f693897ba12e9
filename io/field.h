/* Vectors in HDF5 files: NZ x NY x NX for a grid, one-dimensional for a matrix. They pass between
 * the device and the file through a small host buffer. Calls are collective and end agreed. */
#ifndef P7_IO_FIELD_H
#define P7_IO_FIELD_H

#include "io/ordering.h"

enum { P7_HDF5_FORMAT_VERSION = 1 }; /* of solutions and checkpoints */

/* What has been written so far. */
typedef struct {
  int64_t files, bytes;
  double seconds;
} p7_written;

/* True if the file can be read and is HDF5, by its content. */
bool p7_field_recognise(p7_context *ctx, const char *path);

/* False too if the file cannot be read. */
bool p7_field_exists(p7_context *ctx, const char *path, const char *dataset);

/* Local. Calls `visit` with each name at the top of the file, without its slash. */
void p7_field_list(const char *path, void (*visit)(void *user, const char *name), void *user);

/* Reads a dataset such as "/coefficient", "/rhs" or "/solution", of any numeric type, into a device
 * array, unpacked as NetCDF's attributes say. A missing file, dataset or value, or another shape,
 * is P7_BAD_INPUT.
 */
void p7_field_read(p7_context *ctx, const p7_ordering *ordering, const char *path,
                   const char *dataset, double *values);
/* Reads it once and keeps nothing, so that it is refused, or warned of, before work is spent. */
void p7_field_check(p7_context *ctx, const p7_ordering *ordering, const char *path,
                    const char *dataset);

/* For a matrix. If the dataset is K x rows or rows x K with K > 1, returns this rank's part of the
 * K vectors, one after another, in a host array that the caller frees. Else `columns` is 1. */
double *p7_field_read_columns(p7_context *ctx, const p7_ordering *ordering, const char *path,
                              const char *dataset, int *columns);

/* Local. "HDF5 1.10.8, parallel", for the report. */
const char *p7_hdf5_description(void);

#endif
