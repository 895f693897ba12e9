#include "io/matrix/petsc_objects.h"

#include "io/matrix/formats.h"

static int64_t class_at(p7_context *ctx, const p7_binary_file *file, int64_t offset) {
  const int64_t id = p7_binary_next_index(ctx, &(p7_binary_cursor){file, offset, {0}});
  return id == P7_PETSC_VEC || id == P7_PETSC_MAT || id == P7_PETSC_IS ? id : 0;
}

static int index_bytes_of(p7_context *ctx, p7_reader *input) {
  for (int bytes = 4; bytes <= 8; bytes += 4)
    if (class_at(ctx, &(p7_binary_file){.input = input, .big_endian = true, .index_bytes = bytes},
                 0))
      return bytes;
  return 0;
}

bool p7_petsc_recognise(p7_context *ctx, p7_reader *input) {
  return index_bytes_of(ctx, input) != 0;
}

/* A count that the file cannot hold becomes one just too large, so that sums cannot overflow. */
static int64_t bounded(const p7_binary_file *file, int64_t count) {
  return count < 0 ? file->size + 1 : P7_MIN(count, file->size + 1);
}

static void read_matrix_head(p7_context *ctx, p7_binary_cursor *cursor, p7_petsc_object *object) {
  const p7_binary_file *file = cursor->file;
  object->columns = p7_binary_next_index(ctx, cursor);
  object->values = p7_binary_next_index(ctx, cursor);
  object->dense = object->values == -1;
  object->lengths_at = cursor->offset;
  const int64_t rows = bounded(file, object->rows);
  if (object->dense) {
    if (__builtin_mul_overflow(rows, bounded(file, object->columns), &object->values))
      object->values = -1;
  } else if (file->index_bytes == 4 && object->values == INT32_MAX && rows <= file->size) {
    object->values = 0; /* the count overflowed where it was written */
    for (int64_t i = 0; i < rows; i++)
      object->values += p7_binary_next_index(ctx, cursor);
  }
  const int64_t bytes = object->dense ? 0 : file->index_bytes;
  object->columns_at = object->lengths_at + rows * bytes;
  object->values_at = object->columns_at + bounded(file, object->values) * bytes;
}

p7_petsc_object p7_petsc_object_at(p7_context *ctx, const p7_binary_file *file, int64_t offset) {
  p7_petsc_object object = {.class_id = class_at(ctx, file, offset), .columns = 1, .dense = true};
  if (!object.class_id)
    return object;
  p7_binary_cursor cursor = {file, offset + file->index_bytes, {0}};
  object.values = object.rows = p7_binary_next_index(ctx, &cursor);
  object.values_at = cursor.offset;
  if (object.class_id == P7_PETSC_MAT)
    read_matrix_head(ctx, &cursor, &object);
  const int bytes = object.class_id == P7_PETSC_IS ? file->index_bytes : file->real_bytes;
  object.end = object.values_at + bounded(file, object.values) * bytes;
  return object;
}

/* Short doubles such as 2 and -1 read as floats with a 0 after each: the sign of a matrix in double
 * precision that was cut in the middle of its values. */
static bool looks_like_halved_doubles(p7_context *ctx, const p7_binary_file *file,
                                      const p7_petsc_object *object) {
  if (object->dense || object->values < 2 || object->end != file->size)
    return false;
  p7_binary_cursor cursor = {file, object->values_at, {0}};
  for (int64_t k = 0; k < object->values; k++)
    if (p7_binary_next_real(ctx, &cursor) != 0 && k % 2 == 1)
      return false;
  return true;
}

/* The first object with reals must end where the file does, or where another begins. The narrowest
 * such width is right: a wider one may pass over whole objects. */
static bool width_fits(p7_context *ctx, const p7_binary_file *file) {
  p7_petsc_object object = p7_petsc_object_at(ctx, file, 0);
  while (object.class_id == P7_PETSC_IS)
    object = p7_petsc_object_at(ctx, file, object.end);
  if (file->real_bytes == 4 && looks_like_halved_doubles(ctx, file, &object))
    return false;
  return object.class_id && (object.end == file->size || class_at(ctx, file, object.end));
}

p7_binary_file p7_petsc_open(p7_context *ctx, p7_reader *input) {
  static const int widths[] = {4, 8, 16};
  p7_binary_file file = {
      .input = input, .big_endian = true, .index_bytes = index_bytes_of(ctx, input)};
  file.size = p7_reader_size(ctx, input);
  for (int k = 0; k < P7_COUNT_OF(widths); k++) {
    file.real_bytes = widths[k];
    if (width_fits(ctx, &file)) {
      if (file.real_bytes == 16)
        p7_refuse_at(ctx, input->path, 0,
                     "complex and quadruple-precision values are not supported");
      return file;
    }
  }
  file.real_bytes = 8;
  return file;
}
