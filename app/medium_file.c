#include "app/medium_file.h"

#include "io/field.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const char *const width_names[] = {"/width_x", "/width_y", "/width_z"};

const char *p7_medium_dataset(p7_medium_field field) {
  return field == P7_FIELD_K ? "/coefficient" : "/shift";
}

double *p7_widths_create(p7_context *ctx, int64_t cells) {
  return P7_NEW_HOST(ctx, P7_USE_IO, 2 * cells + 1, double);
}

void p7_widths_place_nodes(double *width, int64_t cells) {
  double *node = width + cells;
  node[0] = 0;
  for (int64_t k = 0; k < cells; k++)
    node[k + 1] = node[k] + width[k];
}

/* Every rank reads all of them, as a grid that is one cell thick along the other axes. */
static double *read_widths(p7_context *ctx, const char *path, int axis, int64_t cells) {
  p7_grid line = {.cells = {1, 1, 1}, .parts = {1, 1, 1}};
  line.cells[axis] = cells;
  const p7_ordering ordering = p7_ordering_of_grid(&line, 0);
  double *width = p7_widths_create(ctx, cells);
  double *read = P7_NEW(ctx, P7_USE_IO, cells, double);
  if (p7_agree(ctx))
    p7_field_read(ctx, &ordering, path, width_names[axis], read);
  if (p7_ok(ctx)) {
    p7_download(ctx, width, read, (size_t)cells * sizeof *width);
    p7_widths_place_nodes(width, cells);
  }
  p7_free(ctx, read);
  for (int64_t k = 0; k < cells && p7_ok(ctx); k++)
    if (!(width[k] > 0 && isfinite(width[k])))
      p7_fail(ctx, P7_BAD_INPUT,
              "%s: the %s of cell %" PRId64 " is %g: it must be positive and finite", path,
              width_names[axis], k, width[k]);
  return width;
}

typedef struct {
  p7_context *ctx;
  const p7_medium_file *file;
  bool warned;
} name_check;

/* Each dataset is optional, so a misspelt one would give the answer to another problem. */
static void check_name(void *user, const char *name) {
  name_check *check = user;
  const p7_medium_file *file = check->file;
  if (p7_choice_index("coefficient|shift|width_x|width_y|width_z|rhs|solution", name,
                      strlen(name)) >= 0)
    return;
  p7_nearest missing = {.wanted = strcasecmp(name, "k") ? name : "coefficient"};
  for (int field = 0; field < P7_FIELDS; field++)
    if (!file->has[field])
      p7_nearest_offer(&missing, p7_medium_dataset((p7_medium_field)field) + 1);
  for (int d = 0; d < 3; d++)
    if (!file->width[d])
      p7_nearest_offer(&missing, width_names[d] + 1);
  if (missing.best && missing.distance <= 1) {
    p7_fail(check->ctx, P7_BAD_INPUT, "%s has /%s but no /%s: rename it, or remove it", file->path,
            name, missing.best);
  } else if (!file->has[P7_FIELD_K] && !check->warned) {
    p7_log(check->ctx, P7_LOG_WARNING, "%s has no /coefficient, so k is 1; its /%s is not read",
           file->path, name);
    check->warned = true;
  }
}

p7_medium_file p7_medium_file_open(p7_context *ctx, const char *path, const p7_grid *grid) {
  p7_medium_file file = {.path = path};
  for (int d = 0; d < 3; d++)
    if (p7_field_exists(ctx, path, width_names[d]))
      file.width[d] = read_widths(ctx, path, d, grid->cells[d]);
  file.has[P7_FIELD_SHIFT] = p7_field_exists(ctx, path, p7_medium_dataset(P7_FIELD_SHIFT));
  /* Reading k is what refuses a file that holds nothing. */
  file.has[P7_FIELD_K] = p7_field_exists(ctx, path, p7_medium_dataset(P7_FIELD_K)) ||
                         !(file.has[P7_FIELD_SHIFT] || p7_medium_file_has_widths(&file));
  if (p7_context_rank(ctx) == 0 && p7_ok(ctx))
    p7_field_list(path, check_name, &(name_check){ctx, &file, false});
  p7_agree(ctx);
  return file;
}

void p7_medium_file_close(p7_context *ctx, p7_medium_file *file) {
  for (int d = 0; d < 3; d++)
    p7_free(ctx, file->width[d]);
  for (int field = 0; field < P7_FIELDS; field++)
    p7_free(ctx, file->values[field]);
  *file = (p7_medium_file){0};
}

void p7_medium_file_read(p7_context *ctx, const p7_medium_file *file, p7_medium_field field,
                         const p7_ordering *ordering, double *values) {
  if (file->values[field])
    p7_upload(ctx, values, file->values[field],
              (size_t)p7_ordering_rows(ordering) * sizeof *values);
  else if (p7_agree(ctx))
    p7_field_read(ctx, ordering, file->path, p7_medium_dataset(field), values);
}

p7_medium p7_medium_with_widths(p7_context *ctx, const p7_medium_file *file, const p7_grid *grid) {
  p7_medium medium = {0};
  for (int d = 0; d < 3; d++) {
    if (!file->width[d])
      continue;
    const int64_t count = 2 * grid->cells[d] + 1;
    double *width = P7_NEW(ctx, P7_USE_MATRIX, count, double);
    p7_upload(ctx, width, file->width[d], (size_t)count * sizeof *width);
    medium.width[d] = width;
  }
  return medium;
}

void p7_medium_destroy(p7_context *ctx, const p7_medium *medium) {
  p7_free(ctx, medium->k);
  p7_free(ctx, medium->shift);
  for (int d = 0; d < 3; d++)
    p7_free(ctx, medium->width[d]);
}
