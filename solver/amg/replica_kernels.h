#include "solver/backend/sparse.h"

/* A rank's rows as one message. All ranks' messages have room for as many rows and entries. */
typedef struct {
  int64_t rows, entries, modes;
} p7_message_room;

typedef struct {
  int64_t *range; /* the first row, and the number of rows */
  int64_t *start; /* in the whole matrix */
  double *mode, *value;
  int32_t *column;
} p7_row_message;

P7_INLINE int64_t p7_row_message_words(p7_message_room room) {
  return 2 + (room.rows + 1) + room.modes * room.rows + room.entries + (room.entries + 1) / 2;
}

P7_INLINE p7_row_message p7_row_message_open(void *messages, p7_message_room room, int64_t rank) {
  p7_row_message message;
  message.range = (int64_t *)messages + rank * p7_row_message_words(room);
  message.start = message.range + 2;
  message.mode = (double *)(message.start + room.rows + 1);
  message.value = message.mode + room.modes * room.rows;
  message.column = (int32_t *)(message.value + room.entries);
  return message;
}

typedef struct {
  void *messages;
  p7_message_room room;
  p7_csr csr;
  double *mode;
  int64_t first_row, first_entry;
  const int64_t *ghost_id;
} p7_replica_args;
typedef p7_replica_args p7_replica_write_args, p7_replica_read_args;

/* Over the rank's rows, into a zeroed message. */
P7_KERNEL(p7_replica_write) {
  const p7_row_message message = p7_row_message_open(a->messages, a->room, 0);
  if (i == 0) {
    message.range[0] = a->first_row;
    message.range[1] = a->csr.rows;
    message.start[0] = a->first_entry;
  }
  message.start[i + 1] = a->first_entry + a->csr.start[i + 1];
  for (int64_t k = 0; k < a->room.modes; k++)
    message.mode[k * a->room.rows + i] = a->mode[k * a->csr.rows + i];
  for (int64_t at = a->csr.start[i]; at < a->csr.start[i + 1]; at++) {
    message.column[at] =
        (int32_t)p7_column_id(a->csr.column[at], a->csr.rows, a->first_row, a->ghost_id);
    message.value[at] = a->csr.value.exact[at];
  }
}

/* Over the room for rows in all ranks' messages. */
P7_KERNEL(p7_replica_read) {
  const p7_row_message message = p7_row_message_open(a->messages, a->room, i / a->room.rows);
  const int64_t local = i % a->room.rows;
  const int64_t row = message.range[0] + local;
  if (local >= message.range[1])
    return;
  if (row == 0)
    a->csr.start[0] = 0;
  a->csr.start[row + 1] = message.start[local + 1];
  for (int64_t k = 0; k < a->room.modes; k++)
    a->mode[k * a->csr.rows + row] = message.mode[k * a->room.rows + local];
  for (int64_t at = message.start[local]; at < message.start[local + 1]; at++) {
    a->csr.column[at] = message.column[at - message.start[0]];
    a->csr.value.exact[at] = message.value[at - message.start[0]];
  }
}

typedef struct {
  int64_t *id;
  int64_t first;
  int32_t owned, ghosts;
  const int64_t *ghost_id;
} p7_replica_columns_args;

/* The global index of each local column, then -1. */
P7_KERNEL(p7_replica_columns) {
  a->id[i] =
      i < a->owned + a->ghosts ? p7_column_id((int32_t)i, a->owned, a->first, a->ghost_id) : -1;
}
