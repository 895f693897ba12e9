#include "solver/backend/blocks.h"

typedef struct {
  double *id;
  int64_t first;
} p7_block_ids_args;

P7_KERNEL(p7_block_ids) {
  a->id[i] = (double)(a->first + i);
}

typedef struct {
  int64_t *to;
  const double *from;
} p7_block_ids_read_args;

P7_KERNEL(p7_block_ids_read) {
  a->to[i] = (int64_t)a->from[i];
}

typedef struct {
  p7_blocks from;
  const double *foreign; /* the blocks from position from.positions on */
  const int32_t *position;
  const double *id; /* the positions, if `position` is NULL */
  bool transposes;
  double *to;
} p7_blocks_copy_args;

/* Over the columns of the new blocks. */
P7_KERNEL(p7_blocks_copy) {
  const p7_block_shape *shape = &a->from.shape;
  const int height = a->transposes ? shape->width : shape->height;
  const int width = a->transposes ? shape->height : shape->width;
  const int64_t block = i / width;
  const int c = (int)(i - block * width);
  const int64_t position = a->position ? a->position[block] : (int64_t)a->id[block];
  const int64_t foreign = position - a->from.positions;
  const int64_t first = (foreign < 0 ? position : foreign) * p7_block_area(shape);
  for (int r = 0; r < height; r++) {
    const int64_t at = first + (a->transposes ? r * width + c : c * height + r);
    a->to[i * height + r] = foreign < 0 ? p7_values_get(&a->from.value, at) : a->foreign[at];
  }
}

typedef struct {
  int32_t *to;
  const int32_t *from;
  const int64_t *from_id; /* of the foreign columns */
  const int64_t *to_id;   /* ascending */
  int32_t owned, ghosts;
} p7_columns_translate_args;

/* A column that the new numbering lacks gets a number beyond it. */
P7_KERNEL(p7_columns_translate) {
  int32_t column = a->from[i];
  if (column >= a->owned) {
    const int64_t id = a->from_id[column - a->owned];
    const int32_t ghost = (int32_t)p7_lower_bound(a->to_id, a->ghosts, id);
    column = a->owned + (ghost < a->ghosts && a->to_id[ghost] == id ? ghost : a->ghosts);
  }
  a->to[i] = column;
}

enum { P7_TILE = 3 };

typedef struct {
  p7_blocks left, right;
  p7_blocks right_ghosts; /* the rows for the ghost columns of left */
  p7_blocks out;          /* with its pattern, whose column numbers right has too */
} p7_block_product_args;
typedef p7_block_product_args p7_block_product_tiles_args;

P7_INLINE int p7_block_tiles(const p7_block_shape *shape) {
  return (int)(p7_divide_up(shape->height, P7_TILE) * p7_divide_up(shape->width, P7_TILE));
}

typedef struct {
  int r, c; /* where it begins in its block */
  double sum[P7_TILE][P7_TILE];
} p7_tile;

/* Beyond the block's edge the tile repeats the last row or column. */
P7_INLINE void p7_tile_add(p7_tile *tile, const p7_blocks *left, int64_t left_position,
                           const p7_values *right, int64_t right_position, int width) {
  const int height = left->shape.height, inner = left->shape.width, bits = left->shape.slice_bits;
  const int64_t left_first = p7_blocks_place(left, left_position, 0, 0);
  const int64_t right_first = right_position * (inner * width);
  for (int k = 0; k < inner; k++) {
    double u[P7_TILE], v[P7_TILE];
    for (int e = 0; e < P7_TILE; e++) {
      u[e] = p7_values_get(&left->value,
                           left_first + ((k * height + P7_MIN(tile->r + e, height - 1)) << bits));
      v[e] = p7_values_get(right, right_first + (P7_MIN(tile->c + e, width - 1) * inner + k));
    }
    for (int r = 0; r < P7_TILE; r++)
      for (int c = 0; c < P7_TILE; c++)
        tile->sum[r][c] += u[r] * v[c];
  }
}

/* Over the tiles of the product's blocks. Each looks for its own terms, so no two threads add to
 * one sum, and neighbouring threads read the same factors. */
P7_KERNEL(p7_block_product_tiles) {
  const int height = a->out.shape.height, width = a->out.shape.width;
  const int tiles = p7_block_tiles(&a->out.shape), down = (int)p7_divide_up(height, P7_TILE);
  const int64_t position = i / tiles;
  const int number = (int)(i - position * tiles);
  p7_tile tile = {number % down * P7_TILE, number / down * P7_TILE, {{0}}};
  const int32_t column = a->out.column[position];
  const p7_block_row row = p7_blocks_row(&a->left, p7_blocks_row_at(&a->out, position));
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t at = p7_blocks_position(&a->left, row, slot);
    const int32_t node = a->left.column[at], ghost = node - a->right.shape.rows;
    if (node < 0)
      break;
    const p7_blocks *right = ghost < 0 ? &a->right : &a->right_ghosts;
    const int64_t *start = right->start + (ghost < 0 ? node : ghost);
    const int32_t *columns = right->column + start[0];
    const int32_t count = (int32_t)(start[1] - start[0]);
    int32_t found = -1;
    for (int32_t k = 0; k < count; k++)
      found = columns[k] == column ? k : found;
    if (found >= 0)
      p7_tile_add(&tile, &a->left, at, &right->value, start[0] + found, width);
  }
  double *out = a->out.value.exact + position * (height * width);
  for (int r = 0; r < P7_TILE; r++)
    for (int c = 0; c < P7_TILE; c++)
      if (tile.r + r < height && tile.c + c < width)
        out[(tile.c + c) * height + tile.r + r] = tile.sum[r][c];
}
