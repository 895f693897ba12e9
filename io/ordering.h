/* Where a rank's rows lie in the order of the files, which no rank count changes. */
#ifndef P7_IO_ORDERING_H
#define P7_IO_ORDERING_H

#include "solver/poisson7_extended.h"

/* A matrix's rows are the cells of a grid of rows x 1 x 1. A rank's file rows always ascend. */
typedef struct {
  int dimensions; /* of a dataset: 3 for a grid, 1 for a matrix, 2 for several of its vectors */
  int64_t cells[3];
  p7_box box;          /* with a list, only size[0] counts */
  const int64_t *list; /* host, not owned: the file row of each row; NULL for a box or a range */
} p7_ordering;

static inline p7_ordering p7_ordering_of_grid(const p7_grid *grid, int rank) {
  return (p7_ordering){
      3, {grid->cells[0], grid->cells[1], grid->cells[2]}, p7_grid_box(grid, rank), NULL};
}

static inline p7_ordering p7_ordering_of_range(int64_t total, int64_t first, int64_t rows) {
  return (p7_ordering){1, {total, 1, 1}, {{first, 0, 0}, {rows, 1, 1}}, NULL};
}

static inline p7_ordering p7_ordering_of_list(int64_t total, const int64_t *list, int64_t rows) {
  return (p7_ordering){1, {total, 1, 1}, {{0, 0, 0}, {rows, 1, 1}}, list};
}

static inline int64_t p7_ordering_rows(const p7_ordering *ordering) {
  return p7_box_cells(&ordering->box);
}

static inline int64_t p7_ordering_total(const p7_ordering *ordering) {
  return ordering->cells[0] * ordering->cells[1] * ordering->cells[2];
}

/* The file row of the rank's row `row`. */
static inline int64_t p7_ordering_file_row(const p7_ordering *ordering, int64_t row) {
  if (ordering->list)
    return ordering->list[row];
  const p7_box *box = &ordering->box;
  const int64_t line = row / box->size[0];
  const int64_t y = box->first[1] + line % box->size[1];
  const int64_t z = box->first[2] + line / box->size[1];
  return box->first[0] + row % box->size[0] + ordering->cells[0] * (y + ordering->cells[1] * z);
}

/* Local. The file rows of all the rank's rows, in device scratch. */
int64_t *p7_ordering_list(p7_context *ctx, const p7_ordering *ordering);

/* Local. That of `count` vectors of a matrix, one after another, in a dataset of count x rows. The
 * caller frees its list. */
p7_ordering p7_ordering_stack(p7_context *ctx, const p7_ordering *ordering, int count);

#endif
