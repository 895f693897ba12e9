#include "solver/backend/sparse.h"

typedef struct {
  p7_csr whole, pieces, sum;
  int longest;
} p7_pieces_args;
typedef p7_pieces_args p7_pieces_count_args, p7_pieces_list_args;

/* Both go over the rows of the whole. An empty row has one piece. */
P7_KERNEL(p7_pieces_count) {
  const int64_t length = a->whole.start[i + 1] - a->whole.start[i];
  a->sum.start[i] = P7_MAX(p7_divide_up(length, a->longest), 1);
}

P7_KERNEL(p7_pieces_list) {
  int64_t end = a->whole.start[i];
  for (int64_t piece = a->sum.start[i]; piece < a->sum.start[i + 1]; piece++) {
    end = P7_MIN(end + a->longest, a->whole.start[i + 1]);
    a->pieces.start[piece + 1] = end;
    a->sum.column[piece] = (int32_t)piece;
  }
}
