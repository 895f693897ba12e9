/* What a dataset's attributes say of its values, by the NetCDF User Guide (appendix A) and the CF
 * conventions (2.5.1, 8.1): a stored value v means v * scale_factor + add_offset, unless v itself
 * marks missing data. Calls are local. */
#ifndef P7_IO_PACKING_H
#define P7_IO_PACKING_H

#include "io/h5.h"

enum { P7_MOST_MARKERS = 16 };

typedef struct {
  double scale, offset;
  double wrap; /* added to negative values, which _Unsigned says are not */
  double least, most;
  int markers;
  double marker[P7_MOST_MARKERS];
  const char *meaning[P7_MOST_MARKERS];
} p7_packing;

p7_packing p7_packing_of(const p7_h5 *file, hid_t dataset, const char *name);

/* Unpacks in place, and stops at the first missing value. Returns its index, with `why` set to
 * words such as "its _FillValue", or else `count`. */
int64_t p7_unpack(const p7_packing *packing, double *values, int64_t count, const char **why);

#endif
