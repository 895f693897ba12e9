/* Sparse matrices given by a formula for each row, so that any rank can work out any row. */
#ifndef P7_TESTS_RECIPES_H
#define P7_TESTS_RECIPES_H

#include "solver/linalg/matrix.h"
#include "tests/support/harness.h"

typedef enum {
  P7_RECIPE_CONSTANT,    /* a band with one value on each diagonal */
  P7_RECIPE_MANY_KINDS,  /* mostly such rows, but more distinct ones than there are codes */
  P7_RECIPE_SYMMETRIC,   /* a band of random values */
  P7_RECIPE_UNSYMMETRIC, /* the same, but for one pair of entries */
  P7_RECIPE_SCATTERED,   /* up to `width` random columns, some rows empty */
  P7_RECIPE_ONES,        /* the same as a pattern */
  P7_RECIPE_BLOCKS       /* `width` or one fewer random blocks in each block row, with some gaps */
} p7_recipe_kind;

typedef struct {
  p7_recipe_kind kind;
  int64_t rows, columns;
  int width; /* bands: the number of diagonals, 3, 5, 7 or 9 */
  int side;  /* bands: the offsets are 0, 1, side, side^2 and side + 1; blocks: P7_RECIPE_SHAPE */
  int long_row; /* row 5 has this many entries, if not 0 */
  uint64_t seed;
} p7_recipe;

enum { P7_RECIPE_LONGEST = 4000 };

/* For a recipe of blocks, whose `long_row` then counts the blocks of block row 5. */
#define P7_RECIPE_SHAPE(height, width) (100 * (height) + (width))
/* The heights and widths that have kernels of their own, and some that have not. */
enum { P7_RECIPE_SHAPES = 13 };
extern const int p7_recipe_shapes[P7_RECIPE_SHAPES][2];

typedef struct {
  int length;
  int64_t column[P7_RECIPE_LONGEST];
  double value[P7_RECIPE_LONGEST];
} p7_recipe_row;

void p7_recipe_get_row(const p7_recipe *recipe, int64_t index, p7_recipe_row *row);
/* Collective. Shares out unevenly; the second of three or more ranks gets nothing. */
p7_range p7_recipe_range(p7_context *ctx, int64_t total);
p7_matrix p7_recipe_build(p7_context *ctx, const p7_recipe *recipe);

#endif
