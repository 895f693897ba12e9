/* A small real set-up of a grid's problem, on the CPU and on this rank alone. Calls are local. */
#ifndef P7_MEMORY_SAMPLE_H
#define P7_MEMORY_SAMPLE_H

#include "solver/base/settings.h"

typedef struct {
  p7_grid grid;
  p7_settings settings; /* in effect */
  p7_precision precision;
  bool on_gpu; /* the real run is */
  int level_count;
  p7_level_facts levels[P7_MAX_LEVELS];
  double phase_bytes[P7_PHASES];
  double fine_bytes, coarse_bytes; /* held after set-up, b and x included: on level 0, and below */
  double workspace;                /* of the Krylov method on the whole grid, in bytes per row */
  double contrast;                 /* of the strongest coupling to the weakest */
} p7_memory_sample;

/* Takes ever larger samples, as far as the work allows. `first` is so small that it shows what does
 * not grow with the rows. They have no dense coarsest solve. Fails through `ctx`. */
void p7_memory_samples_take(p7_context *ctx, const p7_settings *settings,
                            const p7_model_problem *problem, p7_memory_sample *first,
                            p7_memory_sample *last);

/* The cells of the grid, and of its largest box. */
double p7_grid_rows(const p7_grid *grid);
double p7_box_rows(const p7_grid *grid);

#endif
