/* Writes distributed vectors to one HDF5 file that appears whole or not at all.
 *
 * Rank 0 lays the file out and reserves its disk space, so a full disk is met by one rank, before
 * any collective transfer. The ranks then fill in their rows, together through MPI-IO or, with a
 * serial HDF5, in turn. They flush, read back what MPI-IO wrote, and agree, and rank 0 renames the
 * file. */
#ifndef P7_IO_STORE_H
#define P7_IO_STORE_H

#include "io/field.h"
#include "io/h5.h"
#include "io/partial.h"

typedef struct {
  const char *kind; /* the attribute `format` */
  const p7_ordering *ordering;
  const p7_state_vector *vectors; /* each gets a dataset with a `checksum` attribute */
  int vector_count;
  /* Optional, on rank 0: adds attributes, and small datasets. */
  void (*describe)(const p7_h5 *file, const void *user);
  /* Optional, on rank 0: the file is complete, and about to replace what lies at `path`. */
  void (*make_way)(p7_context *ctx, const char *path, const void *user);
  const void *user;
} p7_contents;

/* Collective, and ends agreed. Adds to `written`. */
void p7_store_write(p7_context *ctx, const char *path, const p7_contents *contents,
                    p7_written *written);

#endif
