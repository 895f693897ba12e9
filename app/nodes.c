#include "app/nodes.h"

#include "io/checksum.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_DIMENSIONS = 3, WHOLE_IN_ANY_DIMENSION = 2 * 3 };

int p7_nodes_granule(const p7_options *options) {
  if (options->block_size != P7_AUTO)
    return options->block_size;
  return *options->coordinates ? WHOLE_IN_ANY_DIMENSION : 0;
}

int p7_nodes_rows(p7_context *ctx, const void *given, int file_block) {
  const p7_options *options = given;
  if (options->block_size != P7_AUTO)
    return options->block_size;
  if (file_block > 1 && (file_block <= P7_MAX_MODES || !*options->coordinates))
    return file_block;
  if (!*options->coordinates)
    return 0;
  p7_table table;
  p7_table_read(ctx, &table, options->coordinates, MOST_DIMENSIONS);
  p7_table_destroy(ctx, &table);
  return P7_MAX(table.columns, 1);
}

/* A partition vector renumbers the rows, and must leave those of each node together. */
static bool keeps_nodes(p7_context *ctx, const p7_matrix_file *file, int size) {
  int whole = !file->file_row || file->rows.count % size == 0;
  for (int32_t i = 0; file->file_row && whole && i < file->rows.count; i++)
    whole = file->file_row[i] % size == i % size &&
            (i % size == 0 || file->file_row[i] == file->file_row[i - 1] + 1);
  p7_all_reduce(ctx, &whole, 1, MPI_INT, MPI_LAND);
  return whole;
}

static void check_size(p7_context *ctx, const p7_options *options, const p7_matrix_file *file,
                       int size) {
  if (file->rows.total % size)
    p7_fail(ctx, P7_BAD_INPUT, "%s has %" PRId64 " rows, which is no whole number of nodes of %d",
            options->matrix, file->rows.total, size);
  if (!keeps_nodes(ctx, file, size))
    p7_fail(ctx, P7_BAD_INPUT, "%s gives the %d rows of a node to different ranks",
            options->partition, size);
}

/* Takes this rank's rows of the table, which has one for every `size` rows of the matrix. */
static void take_rows(p7_context *ctx, p7_node_source *nodes, const p7_table *table,
                      const p7_matrix_file *file, int size) {
  const int64_t count = file->rows.count / size;
  const p7_ordering rows = p7_matrix_file_ordering(file);
  int64_t *list = P7_NEW_HOST(ctx, P7_USE_SCRATCH, count, int64_t);
  double *column = P7_NEW_HOST(ctx, P7_USE_SCRATCH, count, double);
  nodes->columns = table->columns;
  nodes->values = P7_NEW_HOST(ctx, P7_USE_IO, count * nodes->columns, double);
  for (int64_t i = 0; list && i < count; i++)
    list[i] = p7_ordering_file_row(&rows, i * size) / size;
  const p7_ordering ordering = p7_ordering_of_list(table->rows, list, count);
  uint64_t sum = 0;
  for (int c = 0; c < nodes->columns && p7_agree(ctx); c++) {
    p7_table_column(ctx, table, c, &ordering, column);
    for (int64_t i = 0; p7_ok(ctx) && i < count; i++) {
      nodes->values[nodes->has_coordinates ? i * nodes->columns + c : c * count + i] = column[i];
      uint64_t bits;
      memcpy(&bits, &column[i], sizeof bits);
      sum += p7_checksum_pair(bits, (uint64_t)(c * table->rows + list[i]));
    }
  }
  nodes->checksum = p7_checksum_combine(ctx, sum);
  p7_free(ctx, column);
  p7_free(ctx, list);
}

static void take_coordinates(p7_context *ctx, p7_node_source *nodes, const p7_options *options,
                             const p7_table *table, const p7_matrix_file *file) {
  if (nodes->block_size == 0)
    nodes->block_size = table->columns;
  const int size = nodes->block_size;
  if (table->rows * size != file->rows.total)
    p7_fail(ctx, P7_BAD_INPUT,
            "%s has the coordinates of %" PRId64 " nodes, but the matrix has %" PRId64
            " rows and the block size is %d",
            options->coordinates, table->rows, file->rows.total, size);
  check_size(ctx, options, file, size);
  if (p7_agree(ctx) && (size < table->columns || table->columns == 1))
    p7_log(ctx, P7_LOG_WARNING,
           "--coordinates is without effect here: only nodes with a displacement along each of two "
           "or three axes can rotate");
  nodes->has_coordinates = true;
  take_rows(ctx, nodes, table, file, size);
}

static void take_vectors(p7_context *ctx, p7_node_source *nodes, const p7_options *options,
                         const p7_table *table, const p7_matrix_file *file) {
  if (table->rows != file->rows.total)
    p7_fail(ctx, P7_BAD_INPUT, "%s has %" PRId64 " rows, but the matrix has %" PRId64,
            options->near_null, table->rows, file->rows.total);
  take_rows(ctx, nodes, table, file, 1);
}

void p7_nodes_read(p7_context *ctx, p7_node_source *nodes, const p7_options *options,
                   const p7_matrix_file *file) {
  if (options->block_size != P7_AUTO) {
    nodes->block_size = options->block_size;
    check_size(ctx, options, file, nodes->block_size);
  } else if (file->block > 1 && file->block <= P7_MAX_MODES &&
             keeps_nodes(ctx, file, file->block)) {
    nodes->block_size = file->block;
  }
  const bool has_coordinates = *options->coordinates;
  if ((!has_coordinates && !*options->near_null) || !p7_agree(ctx))
    return;
  p7_table table;
  p7_table_read(ctx, &table, has_coordinates ? options->coordinates : options->near_null,
                has_coordinates ? MOST_DIMENSIONS : P7_MAX_MODES);
  if (p7_ok(ctx))
    (has_coordinates ? take_coordinates : take_vectors)(ctx, nodes, options, &table, file);
  p7_table_destroy(ctx, &table);
}

p7_status p7_nodes_hand_over(const p7_node_source *nodes, p7_solver *solver) {
  const p7_status status = p7_solver_set_block_size(solver, nodes->block_size);
  if (status || nodes->columns == 0)
    return status;
  return (nodes->has_coordinates ? p7_solver_set_coordinates : p7_solver_set_near_null)(
      solver, P7_MEMORY_HOST, nodes->columns, nodes->values);
}
