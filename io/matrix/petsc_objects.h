/* The objects in a PETSc binary file, and its big-endian numbers. Calls are local. */
#ifndef P7_IO_MATRIX_PETSC_OBJECTS_H
#define P7_IO_MATRIX_PETSC_OBJECTS_H

#include "io/reader.h"

enum { P7_PETSC_VEC = 1211214, P7_PETSC_MAT = 1211216, P7_PETSC_IS = 1211218 };

typedef struct {
  p7_reader *input;
  int64_t size;
  int index_bytes, real_bytes;
} p7_petsc_file;

typedef struct {
  int64_t class_id; /* 0: the end of the file, or nothing known */
  int64_t rows, columns, values;
  bool dense;                                /* no row lengths or columns: a Vec, for one */
  int64_t lengths_at, columns_at, values_at; /* offsets */
  int64_t end;                               /* beyond the file's if it is cut short */
} p7_petsc_object;

/* Finds the widths of integers and of reals, which the file does not record. */
p7_petsc_file p7_petsc_open(p7_context *ctx, p7_reader *input);
p7_petsc_object p7_petsc_object_at(p7_context *ctx, const p7_petsc_file *file, int64_t offset);

/* Reads numbers one after another. Only one cursor of a file is in use at a time. */
typedef struct {
  const p7_petsc_file *file;
  int64_t offset;
  p7_span window;
} p7_petsc_cursor;

/* These give 0 beyond the end of the file. */
int64_t p7_petsc_next_index(p7_context *ctx, p7_petsc_cursor *cursor);
double p7_petsc_next_real(p7_context *ctx, p7_petsc_cursor *cursor);

#endif
