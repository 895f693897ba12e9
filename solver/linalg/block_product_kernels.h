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
