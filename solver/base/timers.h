/* Time, messages and kernel traffic of one rank, by phase and level. */
#ifndef P7_BASE_TIMERS_H
#define P7_BASE_TIMERS_H

#include "solver/base/portable.h"

P7_BEGIN_C

typedef struct p7_context p7_context;

enum { P7_MAX_LEVELS = 48, P7_MAX_PROFILED = 512 };

typedef enum {
  P7_PHASE_START,
  P7_PHASE_INPUT,
  P7_PHASE_SETUP,
  P7_PHASE_SOLVE,
  P7_PHASE_OUTPUT,
  P7_PHASES
} p7_phase;

typedef enum { P7_WORK_COMPUTE, P7_WORK_HALO, P7_WORK_REDUCTION, P7_WORKS } p7_work;

typedef struct {
  double seconds[P7_WORKS];
  int64_t messages, message_bytes, reductions;
} p7_tally;

typedef struct {
  const char *name;
  p7_phase phase;
  int level;
  int64_t calls;
  double seconds, bytes; /* bytes: what the kernel must move at least; 0 if not counted */
} p7_kernel_tally;

/* A GPU runs ahead of the host, so its compute time is known only with `profile`, which waits for
 * every kernel. */
typedef struct {
  p7_tally tally[P7_PHASES][P7_MAX_LEVELS];
  bool profile;
  double next_bytes; /* set before a launch to have its traffic counted */
  int kernel_count;
  p7_kernel_tally kernels[P7_MAX_PROFILED];
} p7_timers;

const char *p7_phase_name(p7_phase phase);
/* The tally of the context's current phase and level. */
p7_tally *p7_timers_current(p7_context *ctx);
void p7_timers_add_kernel(p7_context *ctx, const char *name, double seconds);
void p7_timers_add_messages(p7_context *ctx, int messages, int64_t bytes, double seconds);
void p7_timers_clear(p7_timers *timers);

P7_END_C
#endif
