/* PETSc binary files. Each rank reads its own rows. */
#include "io/matrix/exchange.h"
#include "io/matrix/formats.h"
#include "io/matrix/petsc_objects.h"

#include <inttypes.h>

enum { MOST_OBJECTS = 1000 };

typedef struct {
  p7_context *ctx;
  p7_binary_file file;
  p7_matrix_contents *contents;
  int64_t first, count; /* this rank's rows */
} reader;

#define REFUSE(r, ...) p7_refuse_at((r)->ctx, (r)->file.input->path, 0, __VA_ARGS__)

typedef struct {
  p7_petsc_object matrix, vector[2];
  int vectors, passed_over;
} selection;

/* The first Mat gives the length; the first Vec must have it, and the next that has it is x0. In
 * a file of vectors without a Vec, a Mat holds them. */
static void select_object(reader *r, selection *s, const p7_petsc_object *object, int64_t length) {
  if (object->class_id == P7_PETSC_MAT && !s->matrix.class_id &&
      (length == P7_WANT_MATRIX ||
       p7_holds_vectors(object->rows, object->columns, object->dense, length)))
    s->matrix = *object;
  else if (object->class_id == P7_PETSC_VEC &&
           (s->vectors == 0 ||
            (s->vectors == 1 && length == P7_WANT_MATRIX && object->rows == s->vector[0].rows)))
    s->vector[s->vectors++] = *object;
  else
    s->passed_over++;
  if (object->end > r->file.size)
    REFUSE(r,
           "cut short: its %" PRId64 " bytes cannot hold a %s with %" PRId64 " rows and %" PRId64
           " values",
           r->file.size, object->class_id == P7_PETSC_MAT ? "matrix" : "vector", object->rows,
           object->values);
}

static selection select_objects(reader *r, int64_t length) {
  selection s = {0};
  for (int64_t offset = 0; p7_ok(r->ctx) && offset < r->file.size;) {
    const p7_petsc_object object = p7_petsc_object_at(r->ctx, &r->file, offset);
    if (!object.class_id || s.passed_over == MOST_OBJECTS) {
      const bool has_all = s.vectors > 0 && (s.matrix.class_id || length != P7_WANT_MATRIX);
      if (!has_all || r->file.size - offset < r->file.index_bytes)
        REFUSE(r, "cut short or damaged: no PETSc Mat or Vec begins at byte %" PRId64, offset);
      s.passed_over++;
      break;
    }
    select_object(r, &s, &object, length);
    offset = object.end;
  }
  return s;
}

static void check_selection(reader *r, const selection *s, int64_t length) {
  const p7_petsc_object *m = &s->matrix;
  if (length != P7_WANT_MATRIX) {
    if (s->vectors == 0 && !m->class_id)
      REFUSE(r, "holds no vector");
  } else if (m->rows == 0) {
    REFUSE(r, "holds no matrix");
  } else if (m->rows != m->columns) {
    REFUSE(r, "the matrix is not square: %" PRId64 " x %" PRId64, m->rows, m->columns);
  }
  if (s->vectors > 0 && s->vector[0].rows != r->contents->rows)
    REFUSE(r, "the vector has length %" PRId64 ", not %" PRId64, s->vector[0].rows,
           r->contents->rows);
}

/* A Vec goes to the column `column`; a dense Mat lies row by row. */
static void read_dense(reader *r, const p7_petsc_object *object, int64_t column) {
  const p7_binary_dense dense = {object->values_at, object->columns, column, false};
  p7_binary_read_dense(r->ctx, &r->file, &dense, r->first, r->count, &r->contents->pile);
}

/* Returns where each of this rank's rows ends among the entries, after where the first starts. */
static int64_t *read_row_starts(reader *r, const p7_petsc_object *m) {
  int64_t *start = P7_SCRATCH_HOST(r->ctx, r->count + 1, int64_t);
  p7_binary_cursor cursor = {&r->file, m->lengths_at + r->first * r->file.index_bytes, {0}};
  int64_t sum = 0;
  for (int64_t i = 0; p7_ok(r->ctx) && i < r->count; i++) {
    const int64_t length = p7_binary_next_index(r->ctx, &cursor);
    if (length < 0 || length > m->values - sum)
      REFUSE(r, "row %" PRId64 " claims %" PRId64 " entries", r->first + i + 1, length);
    else
      start[i + 1] = sum += length;
  }
  int64_t total = 0;
  p7_sums_before(r->ctx, &sum, &total, 1);
  if (total != m->values)
    REFUSE(r, "the rows hold %" PRId64 " entries, not the %" PRId64 " of the header", total,
           m->values);
  if (!p7_ok(r->ctx))
    return NULL;
  start[0] = sum;
  for (int64_t i = 0; i < r->count; i++)
    start[i + 1] += sum;
  return start;
}

static void read_sparse(reader *r, const p7_petsc_object *m) {
  const int64_t *start = read_row_starts(r, m);
  if (!start)
    return;
  const p7_binary_csr csr = {m->columns_at, m->values_at, m->columns, 1};
  p7_binary_read_csr(r->ctx, &r->file, &csr, r->first, r->count, start, &r->contents->pile);
  p7_free(r->ctx, start);
  int64_t sides[2] = {0, 0}; /* entries below and above the diagonal */
  for (const p7_batch *batch = r->contents->pile.top; p7_ok(r->ctx) && batch; batch = batch->next)
    for (const p7_triplet *t = batch->item; t < batch->item + batch->count; t++)
      sides[p7_key_column(t->key) > t->row] += p7_key_column(t->key) != t->row;
  p7_all_reduce(r->ctx, sides, 2, MPI_INT64_T, MPI_SUM);
  if (sides[0] == 0 && sides[1] > 0 && m->rows == m->columns)
    REFUSE(r, "nothing lies below the diagonal, so this may be half of a symmetric (SBAIJ) matrix, "
              "which the format does not mark: save it as MATAIJ, or as MatrixMarket");
}

void p7_petsc_read(p7_context *ctx, p7_reader *input, int64_t length,
                   p7_matrix_contents *contents) {
  reader r = {ctx, p7_petsc_open(ctx, input), contents, 0, 0};
  const selection s = select_objects(&r, length);
  const bool system = length == P7_WANT_MATRIX;
  const bool has_mat = system || s.vectors == 0;
  *contents = (p7_matrix_contents){.rows = system ? s.matrix.rows : length,
                                   .columns = has_mat ? s.matrix.columns : 1,
                                   .has_rhs = system && s.vectors > 0,
                                   .has_guess = s.vectors > 1};
  check_selection(&r, &s, length);
  if (!p7_ok(ctx))
    return;
  if (s.passed_over > 0)
    p7_log(ctx, P7_LOG_INFO, "note: %s: passed over %d objects that are not %s", input->path,
           s.passed_over, system ? "the matrix or its vectors" : "its first vector");
  if (r.file.real_bytes == 4)
    p7_log(ctx, P7_LOG_INFO, "note: %s: by its size, the values are single precision", input->path);
  contents->split = p7_split_evenly(ctx, contents->rows);
  r.first = p7_even_first(ctx, contents->rows, ctx->rank);
  r.count = p7_even_first(ctx, contents->rows, ctx->rank + 1) - r.first;
  if (has_mat && s.matrix.dense)
    read_dense(&r, &s.matrix, 0);
  else if (has_mat)
    read_sparse(&r, &s.matrix);
  if (s.vectors > 0)
    read_dense(&r, &s.vector[0], system ? P7_COLUMN_RHS : 0);
  if (s.vectors > 1)
    read_dense(&r, &s.vector[1], P7_COLUMN_GUESS);
}
