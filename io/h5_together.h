/* Reading a grid's dataset by collective MPI-IO. Where ranks divide the x axis, each would
 * otherwise make one small read for each of its lines, which is slow on a parallel file system. */
#ifndef P7_IO_H5_TOGETHER_H
#define P7_IO_H5_TOGETHER_H

#include "io/h5.h"

/* Collective. Reads the rank's rows, and adds their checksum to `terms`. False on all ranks if the
 * grid or the dataset's storage does not call for it, or if MPI-IO could not read the file. */
bool p7_h5_read_together(const p7_h5 *file, hid_t dataset, const p7_ordering *ordering,
                         p7_precision precision, void *device, uint64_t *terms);

#endif
