/* This rank's part of a system file, as block CSR on the host. */
#ifndef P7_ADAPTERS_AMGX_FILE_H
#define P7_ADAPTERS_AMGX_FILE_H

#include "solver/adapters/amgx/resources.h"

/* Rows and columns count blocks. The arrays come from malloc, and values have the mode's types. */
typedef struct {
  p7_range rows; /* numbered rank by rank */
  int entries, block;
  int *row_start;
  int64_t *column;
  void *value, *b, *x;
  int *file_row; /* of each row; NULL if the rows have not been renumbered */
} p7x_system;

typedef struct {
  const char *path;
  int parts, partition_size;
  const int *partition; /* the part of each row, or NULL for an even split */
  bool file_columns;    /* columns keep the file's numbers; else they are numbered like the rows */
} p7x_source;

/* Collective over the call's ranks; agrees first and last. The caller destroys the system. */
bool p7x_system_read(p7x_call *call, p7x_system *system, const p7x_resources *resources,
                     AMGX_Mode mode, p7x_source source);
void p7x_system_destroy(p7x_system *system);

/* Sorts the numbers, moves the distinct ones to the front and counts them. */
int64_t p7x_sort_distinct(int64_t *numbers, int64_t count);
/* The place of a number that is among the sorted ones. */
int64_t p7x_place_of(const int64_t *sorted, int64_t count, int64_t number);

#endif
