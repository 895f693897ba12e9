/* Matrix entries on their way between a file and the ranks that own their rows. All memory here is
 * host scratch. */
#ifndef P7_IO_MATRIX_TRIPLETS_H
#define P7_IO_MATRIX_TRIPLETS_H

#include "solver/base/comm.h"

typedef struct {
  int64_t row, key;
  double value;
} p7_triplet;

/* A key is a column and whether the entry is marked. */
static inline int64_t p7_key(int64_t column, bool marked) {
  return 2 * column + marked;
}

/* What the mark means, and with it what becomes of an entry that is given more than once. */
typedef enum {
  P7_REPEATS_SUMMED, /* marked: a mirror image, which must not meet an entry that was given */
  P7_REPEATS_REFUSED /* marked: a contribution to another part's row, which alone is added */
} p7_repeats;

static inline int64_t p7_key_column(int64_t key) {
  return key >> 1;
}

/* A system's vectors travel with its rows, as the columns from -P7_VECTOR_COLUMNS to -1. */
enum { P7_COLUMN_RHS = -1, P7_COLUMN_GUESS = -2, P7_COLUMN_FILE_ROW = -3, P7_VECTOR_COLUMNS = 3 };

typedef struct p7_batch {
  struct p7_batch *next;
  p7_triplet *item;
  int64_t count;
} p7_batch;

/* Triplets in no order. Zeroed, it is empty. */
typedef struct {
  p7_batch *top;
  int64_t count;
} p7_pile;

enum { P7_BATCH_SIZE = 1 << 16 };

/* Local. p7_ok for the turn `turn` of a long loop, with a p7_poll once in a batch. */
static inline bool p7_poll_at(p7_context *ctx, int64_t turn) {
  return turn % P7_BATCH_SIZE ? p7_ok(ctx) : p7_poll(ctx);
}

/* Local. Takes over `item`, which is a block of scratch. */
void p7_pile_push(p7_context *ctx, p7_pile *pile, p7_triplet *item, int64_t count);
/* Local. The caller frees `item`, which is NULL if the pile is empty. */
p7_batch p7_pile_pop(p7_context *ctx, p7_pile *pile);
/* Local. Moves the batches one by one, which reverses their order. */
void p7_pile_pour(p7_pile *to, p7_pile *from);
/* Collective. Adds each triplet to the pile of its row's owner, and frees `item`. */
void p7_pile_send(p7_context *ctx, p7_pile *pile, const int64_t *split, p7_triplet *item,
                  int64_t count);
/* Collective. Moves a whole pile to the owners, a batch at a time. */
void p7_pile_move(p7_context *ctx, p7_pile *pile, const int64_t *split);

typedef struct {
  int64_t key;
  double value;
} p7_keyed;

typedef struct {
  int64_t first, count;
  int64_t *start;
  p7_keyed *cell;
} p7_rows;

/* Local. Empties a pile of this rank's rows of `split`. A row is sorted by key and then by value,
 * so that sums over it depend on neither the order of the file nor the ranks. */
p7_rows p7_pile_sort(p7_context *ctx, p7_pile *pile, const int64_t *split);

#endif
