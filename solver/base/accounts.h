/* What a context records of memory and time. The calls are in arena.h and timers.h. */
#ifndef P7_BASE_ACCOUNTS_H
#define P7_BASE_ACCOUNTS_H

#include "solver/base/portable.h"

typedef struct {
  int64_t cap, used, peak;
  int64_t idle;       /* the gaps in slabs, which count against the cap and for the peak */
  int64_t refused_at; /* what was held when the system last refused memory below the cap, or 0 */
} p7_budget;

/* Room for a matrix's arrays, as given and as packed; and for the events of a few steps. */
enum { P7_MAX_SLABS = 8, P7_MAX_EVENTS = 1024 };

typedef struct {
  char *memory;
  int64_t bytes;
} p7_slab;

/* Takes memory from the system; `take` returns NULL when the system refuses. */
typedef struct {
  void *(*take)(p7_context *ctx, p7_space space, size_t bytes);
  void (*give)(p7_context *ctx, p7_space space, void *memory, size_t bytes);
} p7_memory_source;

typedef struct {
  void *memory;
  int64_t bytes, serial;
  p7_space space;
  p7_use use;
  int level;
} p7_block;

/* A block was taken or freed, with `used` bytes in use before. */
typedef struct {
  int64_t serial, bytes, used;
  p7_space space;
  p7_use use;
  bool freed;
} p7_arena_event;

/* See reuse.h. */
typedef struct {
  bool on;
  int64_t solved, decided; /* the arena's serial at the last solve's end, and last decision */
  int events;
  p7_arena_event log[P7_MAX_EVENTS];
} p7_reuse;

typedef struct {
  p7_memory_source source;
  p7_budget compute; /* what --arena limits */
  p7_budget host;    /* host memory beside a GPU */
  int64_t phase_peak[P7_PHASES];
  p7_block *blocks;
  int block_count, block_room;
  int64_t serial;              /* allocations asked for so far */
  int64_t refuse_at;           /* tests: the allocation with this serial, counted from 1, fails */
  p7_slab slabs[P7_MAX_SLABS]; /* see reuse.h */
  int slab_count;
  p7_reuse reuse;
  bool pinning_refused;
  void *spare_pages; /* the host source's: see solver/backend/cpu/memory.c */
} p7_arena;

enum { P7_MAX_PROFILED = 512 };

typedef struct {
  p7_tally tally[P7_PHASES][P7_MAX_LEVELS];
  bool profile;
  double next_bytes; /* set before a launch to have its traffic counted */
  int kernel_count;
  p7_kernel_tally kernels[P7_MAX_PROFILED];
} p7_timers;

#endif
