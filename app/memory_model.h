/* The library's memory model, for the problem that the options describe. Calls are local. */
#ifndef P7_APP_MEMORY_MODEL_H
#define P7_APP_MEMORY_MODEL_H

#include "app/field_sample.h"
#include "app/run.h"

/* Where the model's samples come from. */
typedef struct {
  const p7_options *options;
  p7_context *ctx; /* of this rank alone: it has the failure */
  p7_grid grid;
  bool on_gpu;
  bool stencil;   /* of the latest model */
  p7_tiles tiles; /* of a coefficient file */
} p7_sampler;

/* False, with the run's failure set, if the host has no memory at all. Else the caller destroys
 * sampler->ctx. */
bool p7_sampler_open(p7_sampler *sampler, const p7_run *run, const p7_grid *grid);
/* A model of the sampler's grid, or of one cut from it. NULL after a failure. */
p7_model *p7_sampler_model(p7_sampler *sampler, const p7_grid *grid, bool stencil);

/* Whether the run, or the one that a dry run speaks of, computes on a GPU. */
bool p7_run_is_for_gpu(const p7_run *run);
/* Whether the options ask for the structured multigrid. */
bool p7_run_is_for_stencil(const p7_run *run);

bool p7_model_fits(const p7_model *model, const p7_grid *grid, double room);
/* The grid with no axis longer than `side`, divided among the ranks. */
p7_grid p7_grid_shortened(const p7_grid *grid, int64_t side, int ranks);
/* The longest such side below `limit` that fits, or 0. */
int64_t p7_model_longest_side(const p7_model *model, const p7_grid *grid, int64_t limit, int ranks,
                              double room);

#endif
