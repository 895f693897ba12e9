/* A seeded, symmetric system of blocks on a small grid, in each form that AMGX takes. Its numbers
 * are exact in single precision, and no block off the diagonal equals its transpose. */
#ifndef P7_TESTS_AMGX_SYSTEM_H
#define P7_TESTS_AMGX_SYSTEM_H

#include <amgx_c.h>

#include <stdbool.h>
#include <stdint.h>

enum { NODES = 7 * 6 * 5, MOST_BLOCK = 4, MOST_RANKS = 8, MOST_ENTRIES = 7 * NODES };

typedef enum {
  ALONE, /* each rank has the whole system */
  GLOBAL_64,
  GLOBAL_32,
  OFFSETS_64,
  OFFSETS_32,
  DISTRIBUTED_VECTOR,
  FLAT_MAPS,
  RING_MAPS,
  ROUTES
} upload_route;

typedef struct {
  AMGX_Mode mode;
  upload_route route;
  int block, seed;
  bool outside_diagonal, column_major;
  bool scattered; /* rows are dealt at random, where the route allows it; else rank 1 has none */
  bool on_gpu;    /* the client's arrays, if there is a GPU */
} system_form;

/* This rank's part. Values are kept as doubles and converted on their way. */
typedef struct {
  system_form form;
  int rank, ranks, rows, entries;
  int owner[NODES], node[NODES], start[NODES + 1], column[MOST_ENTRIES];
  double value[MOST_ENTRIES * MOST_BLOCK * MOST_BLOCK], diagonal[NODES * MOST_BLOCK * MOST_BLOCK];
  double b[NODES * MOST_BLOCK], x[NODES * MOST_BLOCK]; /* x is the solution */
} test_system;

/* The same part, with the values of another seed. */
void system_reseed(test_system *system, int seed);
void system_make(test_system *system, system_form form);
/* An entry of the whole matrix, by scalar row and column. */
double system_entry(const test_system *system, int row, int column);

/* These give the first code that is not AMGX_RC_OK. */
AMGX_RC system_upload(const test_system *system, AMGX_matrix_handle matrix);
AMGX_RC system_replace(const test_system *system, AMGX_matrix_handle matrix);
AMGX_RC system_upload_vector(const test_system *system, AMGX_vector_handle vector,
                             const double *values);
AMGX_RC system_download_vector(const test_system *system, AMGX_vector_handle vector,
                               double *values);

/* The worst code of all ranks, as a client must find it after a call that is local. */
AMGX_RC on_any_rank(AMGX_RC code);

#endif
