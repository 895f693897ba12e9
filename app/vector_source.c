#include "app/vector_source.h"

#include "io/field.h"
#include "io/matrix_file.h"

void p7_vector_source_open(p7_context *ctx, p7_vector_source *source, const p7_ordering *ordering,
                           const char *path, const char *dataset) {
  *source = (p7_vector_source){.columns = 1};
  const bool is_field = p7_field_recognise(ctx, path);
  if (!is_field)
    source->owned = p7_vector_file_read(ctx, path, ordering, &source->columns);
  else if (ordering->dimensions == 1)
    source->owned = p7_field_read_columns(ctx, ordering, path, dataset, &source->columns);
  source->values = source->owned;
  if (source->columns > 1 && ordering->dimensions > 1)
    p7_fail(ctx, P7_BAD_INPUT, "%s holds %d columns, but a grid takes one vector", path,
            source->columns);
  if (is_field && source->columns == 1) {
    *source = (p7_vector_source){.path = path, .dataset = dataset};
    p7_field_check(ctx, ordering, path, dataset);
  }
}

void p7_vector_source_load(p7_context *ctx, const p7_vector_source *source,
                           const p7_ordering *ordering, int column, double *values) {
  const int64_t rows = p7_ordering_rows(ordering);
  const size_t bytes = (size_t)rows * sizeof *values;
  if (source->values)
    p7_upload(ctx, values, source->values + (source->columns > 1 ? column * rows : 0), bytes);
  else if (!source->path)
    p7_fill_bytes(ctx, values, 0, bytes);
  else if (p7_agree(ctx))
    p7_field_read(ctx, ordering, source->path, source->dataset, values);
}

void p7_vector_source_close(p7_context *ctx, p7_vector_source *source) {
  p7_free(ctx, source->owned);
  *source = (p7_vector_source){0};
}
