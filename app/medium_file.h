/* A coefficient file: k, and the widths and the shift that it may hold. Calls are collective unless
 * marked. */
#ifndef P7_APP_MEDIUM_FILE_H
#define P7_APP_MEDIUM_FILE_H

#include "io/ordering.h"
#include "mesh/coefficient.h"

typedef enum { P7_FIELD_K, P7_FIELD_SHIFT, P7_FIELDS } p7_medium_field;

typedef struct {
  const char *path;
  bool has[P7_FIELDS];
  double *width[3];          /* host, laid out as in p7_medium */
  double *values[P7_FIELDS]; /* host; in a sample of the memory model they stand in for the file */
} p7_medium_file;

/* Local. "/coefficient" or "/shift". */
const char *p7_medium_dataset(p7_medium_field field);
/* Finds the datasets, reads the widths and refuses the first that is not positive and finite.
 * Refuses a misspelt dataset too. */
p7_medium_file p7_medium_file_open(p7_context *ctx, const char *path, const p7_grid *grid);
/* Local. Accepts a zeroed file. */
void p7_medium_file_close(p7_context *ctx, p7_medium_file *file);
/* Fills a device array with the rank's box of a field that the file has. */
void p7_medium_file_read(p7_context *ctx, const p7_medium_file *file, p7_medium_field field,
                         const p7_ordering *ordering, double *values);

static inline bool p7_medium_file_has_widths(const p7_medium_file *file) {
  return file->width[0] || file->width[1] || file->width[2];
}

/* Local. Host room for the widths of an axis, and the call that completes it once they are in. */
double *p7_widths_create(p7_context *ctx, int64_t cells);
void p7_widths_place_nodes(double *width, int64_t cells);

/* Local. A medium with the file's widths on the device, and the call that frees any medium. */
p7_medium p7_medium_with_widths(p7_context *ctx, const p7_medium_file *file, const p7_grid *grid);
void p7_medium_destroy(p7_context *ctx, const p7_medium *medium);

#endif
