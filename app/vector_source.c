#include "app/vector_source.h"

#include "io/field.h"
#include "io/matrix_file.h"

void p7_vector_source_open(p7_context *ctx, p7_vector_source *source, const p7_ordering *ordering,
                           const char *path, const char *dataset) {
  const int64_t rows = p7_ordering_rows(ordering);
  if (p7_field_recognise(ctx, path)) {
    *source = (p7_vector_source){.path = path, .dataset = dataset};
    p7_field_check(ctx, ordering, path, dataset);
  } else {
    double *values = P7_NEW_HOST(ctx, P7_USE_IO, rows, double);
    *source = (p7_vector_source){.values = values, .owned = values};
    if (p7_agree(ctx))
      p7_vector_file_read(ctx, path, ordering, values);
  }
}

void p7_vector_source_load(p7_context *ctx, const p7_vector_source *source,
                           const p7_ordering *ordering, double *values) {
  const size_t bytes = (size_t)p7_ordering_rows(ordering) * sizeof *values;
  if (source->values)
    p7_upload(ctx, values, source->values, bytes);
  else if (!source->path)
    p7_fill_bytes(ctx, values, 0, bytes);
  else if (p7_agree(ctx))
    p7_field_read(ctx, ordering, source->path, source->dataset, values);
}

void p7_vector_source_close(p7_context *ctx, p7_vector_source *source) {
  p7_free(ctx, source->owned);
  *source = (p7_vector_source){0};
}
