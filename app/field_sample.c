#include "app/field_sample.h"

#include <math.h>

/* The tiles along each axis, from one end to the other. More would add seams that the field does
 * not have, and unpack more chunks of a compressed file. */
enum { TILES = 4 };
/* A tile is moved by a multiple of this, so that two halvings of the grid keep the same cells of
 * it. */
enum { ALIGNMENT = 4 };

/* The point of a line of `length` that a line of `wanted` points has at `at`. A shorter line is
 * made of tiles, and a longer one of mirror images. */
static int64_t point_shown(int64_t length, int64_t wanted, int64_t at) {
  if (wanted > length)
    return at / length % 2 ? length - 1 - at % length : at % length;
  return at + (length - wanted) * (at * TILES / wanted) / (TILES - 1) / ALIGNMENT * ALIGNMENT;
}

/* The cell of `whole`, within its `box`, that a cell of `sample` shows. x runs fastest in both. */
static int64_t cell_shown(const p7_grid *whole, const p7_box *box, const p7_grid *sample,
                          int64_t cell) {
  int64_t number = 0;
  int64_t stride = 1;
  for (int d = 0; d < 3; d++) {
    const int64_t wanted = sample->cells[d];
    number += stride * (box->first[d] + point_shown(box->size[d], wanted, cell % wanted));
    stride *= whole->cells[d];
    cell /= wanted;
  }
  return number;
}

p7_tiles p7_tiles_read(p7_context *ctx, const char *path, const p7_grid *grid) {
  p7_tiles tiles = {.shape = p7_model_largest_sample(grid),
                    .file = p7_medium_file_open(ctx, path, grid),
                    .whole = p7_grid_cut(grid, INT64_MAX)};
  p7_ordering ordering = p7_ordering_of_grid(&tiles.whole, 0);
  tiles.window = p7_grid_box(&tiles.shape, 0);
  const int64_t cells = p7_box_cells(&tiles.window);
  int64_t *list = P7_NEW_HOST(ctx, P7_USE_IO, cells, int64_t);
  for (int64_t cell = 0; cell < cells && p7_ok(ctx); cell++)
    list[cell] = cell_shown(&tiles.whole, &ordering.box, &tiles.shape, cell);
  if (cells < p7_ordering_rows(&ordering)) {
    ordering.box = (p7_box){.size = {cells, 1, 1}};
    ordering.list = list;
  }
  for (p7_medium_field field = P7_FIELD_K; field < P7_FIELDS; field++)
    if (tiles.file.has[field]) {
      double *values = P7_NEW_HOST(ctx, P7_USE_IO, cells, double);
      p7_medium_file_read(ctx, &tiles.file, field, &ordering, values);
      tiles.file.values[field] = values;
    }
  p7_free(ctx, list);
  return tiles;
}

/* The mean relative step from a cell to its lower neighbours in the box. */
static double roughness(const p7_tiles *tiles, const p7_box *box) {
  const p7_grid part = {.cells = {box->size[0], box->size[1], box->size[2]}};
  const int64_t stride[3] = {1, box->size[0], box->size[0] * box->size[1]};
  const double *field = tiles->file.values[P7_FIELD_K];
  double sum = 0;
  for (int64_t cell = 0; field && cell < p7_box_cells(box); cell++) {
    const double k = field[cell_shown(&tiles->shape, box, &part, cell)];
    for (int d = 0; d < 3; d++)
      if (cell / stride[d] % box->size[d] > 0) {
        const double lower = field[cell_shown(&tiles->shape, box, &part, cell - stride[d])];
        sum += k == lower ? 0 : fabs(k - lower) / (k + lower);
      }
  }
  return sum / (double)p7_box_cells(box);
}

void p7_tiles_focus(p7_tiles *tiles, const int parts[3]) {
  p7_grid divided = tiles->shape;
  for (int d = 0; d < 3; d++)
    divided.parts[d] = (int)P7_MIN(P7_MIN(parts[d], TILES), divided.cells[d]);
  double roughest = -1;
  for (int part = 0; part < divided.parts[0] * divided.parts[1] * divided.parts[2]; part++) {
    const p7_box box = p7_grid_box(&divided, part);
    const double rough = roughness(tiles, &box);
    if (rough > roughest) {
      roughest = rough;
      tiles->window = box;
    }
  }
}

static double *draw_widths(p7_context *ctx, const p7_tiles *tiles, int axis, int64_t cells) {
  double *width = p7_widths_create(ctx, cells);
  if (!width)
    return NULL;
  for (int64_t at = 0; at < cells; at++) {
    const int64_t piece =
        tiles->window.first[axis] + point_shown(tiles->window.size[axis], cells, at);
    width[at] =
        tiles->file
            .width[axis][point_shown(tiles->whole.cells[axis], tiles->shape.cells[axis], piece)];
  }
  p7_widths_place_nodes(width, cells);
  return width;
}

p7_medium_file p7_tiles_draw(p7_context *ctx, const p7_tiles *tiles, const p7_grid *sample) {
  const int64_t cells = sample->cells[0] * sample->cells[1] * sample->cells[2];
  p7_medium_file drawn = {.path = tiles->file.path};
  for (int field = 0; field < P7_FIELDS; field++) {
    drawn.has[field] = tiles->file.has[field];
    double *values = drawn.values[field] =
        drawn.has[field] ? P7_NEW_HOST(ctx, P7_USE_IO, cells, double) : NULL;
    for (int64_t cell = 0; values && cell < cells; cell++)
      values[cell] =
          tiles->file.values[field][cell_shown(&tiles->shape, &tiles->window, sample, cell)];
  }
  for (int d = 0; d < 3; d++)
    if (tiles->file.width[d] && p7_ok(ctx))
      drawn.width[d] = draw_widths(ctx, tiles, d, sample->cells[d]);
  return drawn;
}
