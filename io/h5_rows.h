/* The steps of p7_h5_read_rows, for readers that look at the values on their way. Calls are local.
 */
#ifndef P7_IO_H5_ROWS_H
#define P7_IO_H5_ROWS_H

#include "io/h5.h"

/* Opens a dataset, and refuses a type, shape or filter with which it cannot give these rows. */
hid_t p7_h5_open_rows(const p7_h5 *file, const char *name, const p7_ordering *ordering);
/* Into the stream's host memory. */
void p7_h5_read_piece(const p7_h5 *file, hid_t dataset, const p7_stream *stream);

#endif
