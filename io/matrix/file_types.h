/* What is asked of a matrix file, and what is read from it. */
#ifndef P7_IO_MATRIX_FILE_TYPES_H
#define P7_IO_MATRIX_FILE_TYPES_H

#include "io/partition/types.h"

/* How the matrix changes from step to step; see p7_matrix_file_fill. */
typedef enum { P7_DRIFT_SCALED, P7_DRIFT_SAME_SUMS, P7_DRIFT_UNIFORM } p7_drift;

/* One rank's rows, in host memory of the arena. Ranks hold consecutive rows of the solver's
 * numbering, which is the file's unless a partition says otherwise. */
typedef struct {
  p7_range rows;
  int64_t *file_row;    /* of each row; NULL if it is rows.first + i */
  int64_t nonzeros;     /* on all ranks, duplicates counted once */
  uint64_t fingerprint; /* of the entries; the same for any format, rank count and partition */
  int block;            /* the rows of one of AMGX's blocks, else 1 */
  p7_drift drift;       /* the caller may change it, knowing the null space */
  double *rhs, *guess;  /* NULL on every rank if the file holds none */
  p7_partition_outcome partition;

  int64_t entries; /* these two and rows.count are the arguments of p7_solver_begin_csr */
  int32_t ghosts;
  p7_csr_arrays csr;
  int64_t *ghost_file_row; /* NULL if it is csr.ghost_id */
} p7_matrix_file;

typedef struct {
  const char *path;
  const char *partition_path; /* AMGX's -partvec, or NULL to balance the rows by nonzeros */
  int launched_ranks;         /* that the partition may name; folded onto the computing ranks */
  /* For AMGX's interface, blocks are never cut: they go by `partition`, which has a rank for each
   * of `partition_size` rows of blocks, or evenly if that is NULL. */
  bool whole_blocks;
  const int32_t *partition;
  int64_t partition_size;
  int granule; /* without a partition, ranks get multiples of this; 0: of the file's block size */
  p7_partition_request graph; /* yields to a partition vector */
} p7_matrix_source;

#endif
