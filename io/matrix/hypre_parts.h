/* The files NAME.00000, NAME.00001, ... in which hypre prints an IJ matrix or vector, one for each
 * of its ranks. The first line of a part has its first and last row and, in a matrix, its first and
 * last column. An empty part ends before it begins. */
#ifndef P7_IO_MATRIX_HYPRE_PARTS_H
#define P7_IO_MATRIX_HYPRE_PARTS_H

#include "io/path.h"
#include "io/reader.h"

/* Local. The path itself, unless it is no file but the bare NAME of some parts: then one of those.
 */
p7_path p7_hypre_resolve(const char *path);

typedef struct {
  int64_t first, last;
} p7_hypre_range;

typedef struct {
  p7_hypre_range rows, columns;
  int64_t body, size; /* the offset of the line after the ranges, and of the file's end */
} p7_hypre_part;

typedef struct {
  const char *member; /* the path of any part */
  int stem;           /* the length of NAME in it; -1 for a single file without a number */
  const char *ending; /* after the number */
  int count;
  p7_hypre_part *part;          /* in scratch */
  p7_hypre_range rows, columns; /* of the whole; a vector has the one column 0 */
} p7_hypre_parts;

/* Collective. Reads the first line of each part, and refuses parts that are missing, do not follow
 * one another or do not make up a square matrix, or a vector of length `length`. */
p7_hypre_parts p7_hypre_parts_find(p7_context *ctx, const char *member, int64_t length);
/* Local. */
p7_path p7_hypre_part_path(const p7_hypre_parts *parts, int number);
/* Local. "; is NAME.00004 missing?", for a message. Empty for a file without a number. */
p7_path p7_hypre_ask_for_next(const p7_hypre_parts *parts);
/* Local. Takes an index, which may be negative, off the front of `line`. */
bool p7_hypre_take_index(p7_span *line, int64_t *index);

#endif
