/* HDF5 gives a fill value, 0 by default, for whatever it cannot find, and reports no error. These
 * calls tell whether a dataset's values are really there. They are local. */
#ifndef P7_IO_H5_STORAGE_H
#define P7_IO_H5_STORAGE_H

#include "io/h5.h"

/* Refuses a dataset that was never written or is cut short, and a virtual one with a gap or with a
 * source that is missing or does not suit it. */
void p7_h5_check_storage(const p7_h5 *file, hid_t dataset, const char *name);
/* Whether some chunks were never written. That may be meant, as for a point source. */
bool p7_h5_lacks_chunks(const p7_h5 *file, hid_t dataset);

#endif
