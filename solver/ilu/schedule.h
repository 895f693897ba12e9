/* The order in which a triangular solve takes its rows. All calls are local. */
#ifndef P7_ILU_SCHEDULE_H
#define P7_ILU_SCHEDULE_H

#include "solver/backend/backend.h"
#include "solver/ilu/rows.h"

typedef enum { P7_LOWER, P7_UPPER } p7_side;

typedef struct {
  int32_t first, count;
  bool serial; /* one thread takes the rows in turn; else they are independent */
} p7_ilu_stage_plan;

/* Its arrays are lasting. */
typedef struct {
  int32_t *order; /* device */
  int32_t width;  /* the mean size of a colour or level, rounded up */
  int32_t stages;
  p7_ilu_stage_plan *stage; /* host */
} p7_schedule;

/* The rows of a group, such as a colour, are independent. Colours descend for the upper side. */
p7_schedule p7_schedule_by_group(p7_context *ctx, const int32_t *group, int32_t groups,
                                 int32_t rows, bool descending);
/* A row's level is one above the highest of the rows that it reads on that side of m. */
p7_schedule p7_schedule_by_level(p7_context *ctx, const p7_ilu_rows *m, p7_side side);
void p7_schedule_destroy(p7_context *ctx, p7_schedule *schedule);

/* Launches `kernel` for every stage, which it writes to `stage`, a member of `args`. */
void p7_schedule_run(p7_context *ctx, const p7_schedule *schedule, const p7_kernel *kernel,
                     const void *args, p7_ilu_stage *stage);
/* The same for set-up, where it can be stopped. `work` is that of a row: see backend/pace.h. */
void p7_schedule_run_paced(p7_context *ctx, const p7_schedule *schedule, const p7_kernel *kernel,
                           const void *args, p7_ilu_stage *stage, double work);

#endif
