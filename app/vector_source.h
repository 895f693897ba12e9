/* A vector that the user gave: in an HDF5 file, in a file of another format, or with the matrix.
 * Calls are collective unless marked. */
#ifndef P7_APP_VECTOR_SOURCE_H
#define P7_APP_VECTOR_SOURCE_H

#include "io/ordering.h"

/* Zeroed: there is none. */
typedef struct {
  const char *path, *dataset; /* of an HDF5 file, which is read again at each use */
  const double *values;       /* otherwise this rank's part, on the host */
  double *owned;
  int columns; /* above 1, `values` holds so many vectors, one after another */
} p7_vector_source;

/* Reads the file once, so that a bad one is refused before work is spent. */
void p7_vector_source_open(p7_context *ctx, p7_vector_source *source, const p7_ordering *ordering,
                           const char *path, const char *dataset);
/* Fills a device array with that column, or the only one; with zeros if there is no vector. */
void p7_vector_source_load(p7_context *ctx, const p7_vector_source *source,
                           const p7_ordering *ordering, int column, double *values);
/* Local. */
void p7_vector_source_close(p7_context *ctx, p7_vector_source *source);

static inline bool p7_vector_source_exists(const p7_vector_source *source) {
  return source->path || source->values;
}

#endif
