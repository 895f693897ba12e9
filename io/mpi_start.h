/* The start of MPI, for the program and for libamgxsh. */
#ifndef P7_IO_MPI_START_H
#define P7_IO_MPI_START_H

#include <stdbool.h>

/* MPI_Init_thread; returns the level of threading that MPI provides. A process that is the only one
 * of its job starts Open MPI without a daemon or a network, unless `self_halos` is to measure one.
 */
int p7_mpi_start(int threading, bool self_halos);

#endif
