#include "app/field_sample.h"

#include "io/field.h"

#include <math.h>

/* The tiles along each axis, from one end to the other. More would add seams that the field does
 * not have, and unpack more chunks of a compressed file. */
enum { TILES = 4 };

/* The point of a line of `length` that a line of `wanted` points has at `at`. A shorter line is
 * made of tiles, and a longer one of mirror images. */
static int64_t point_shown(int64_t length, int64_t wanted, int64_t at) {
  if (wanted > length)
    return at / length % 2 ? length - 1 - at % length : at % length;
  return at + (length - wanted) * (at * TILES / wanted) / (TILES - 1);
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
  const p7_grid whole = p7_grid_cut(grid, INT64_MAX);
  p7_ordering ordering = p7_ordering_of_grid(&whole, 0);
  p7_tiles tiles = {.shape = p7_model_largest_sample(grid)};
  tiles.window = p7_grid_box(&tiles.shape, 0);
  const int64_t cells = p7_box_cells(&tiles.window);
  int64_t *list = P7_NEW_HOST(ctx, P7_USE_IO, cells, int64_t);
  tiles.k = P7_NEW_HOST(ctx, P7_USE_IO, cells, double);
  for (int64_t cell = 0; cell < cells && p7_ok(ctx); cell++)
    list[cell] = cell_shown(&whole, &ordering.box, &tiles.shape, cell);
  if (cells < p7_ordering_rows(&ordering)) {
    ordering.box = (p7_box){.size = {cells, 1, 1}};
    ordering.list = list;
  }
  if (p7_ok(ctx))
    p7_field_read(ctx, &ordering, path, "/coefficient", tiles.k);
  p7_free(ctx, list);
  return tiles;
}

/* The mean relative step from a cell to its lower neighbours in the box. */
static double roughness(const p7_tiles *tiles, const p7_box *box) {
  const p7_grid part = {.cells = {box->size[0], box->size[1], box->size[2]}};
  const int64_t stride[3] = {1, box->size[0], box->size[0] * box->size[1]};
  double sum = 0;
  for (int64_t cell = 0; cell < p7_box_cells(box); cell++) {
    const double k = tiles->k[cell_shown(&tiles->shape, box, &part, cell)];
    for (int d = 0; d < 3; d++)
      if (cell / stride[d] % box->size[d] > 0) {
        const double lower = tiles->k[cell_shown(&tiles->shape, box, &part, cell - stride[d])];
        sum += fabs(k - lower) / (k + lower);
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

double *p7_tiles_draw(p7_context *ctx, const p7_tiles *tiles, const p7_grid *sample) {
  const int64_t cells = sample->cells[0] * sample->cells[1] * sample->cells[2];
  double *k = P7_NEW_HOST(ctx, P7_USE_IO, cells, double);
  for (int64_t cell = 0; k && cell < cells; cell++)
    k[cell] = tiles->k[cell_shown(&tiles->shape, &tiles->window, sample, cell)];
  return k;
}
