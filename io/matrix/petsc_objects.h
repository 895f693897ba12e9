/* The objects in a PETSc binary file. Calls are local. */
#ifndef P7_IO_MATRIX_PETSC_OBJECTS_H
#define P7_IO_MATRIX_PETSC_OBJECTS_H

#include "io/matrix/binary.h"

enum { P7_PETSC_VEC = 1211214, P7_PETSC_MAT = 1211216, P7_PETSC_IS = 1211218 };

typedef struct {
  int64_t class_id; /* 0: the end of the file, or nothing known */
  int64_t rows, columns, values;
  bool dense;                                /* no row lengths or columns: a Vec, for one */
  int64_t lengths_at, columns_at, values_at; /* offsets */
  int64_t end;                               /* beyond the file's if it is cut short */
} p7_petsc_object;

/* Finds the widths of integers and of reals, which the file does not record. */
p7_binary_file p7_petsc_open(p7_context *ctx, p7_reader *input);
p7_petsc_object p7_petsc_object_at(p7_context *ctx, const p7_binary_file *file, int64_t offset);

#endif
