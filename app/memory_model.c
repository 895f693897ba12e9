#include "app/memory_model.h"

#include "app/problem.h"
#include "mesh/partition.h"

bool p7_run_is_for_gpu(const p7_run *run) {
  return p7_options_has(&run->options, "backend", "cuda") ||
         p7_solver_placement(run->solver)->on_gpu;
}

bool p7_run_is_for_stencil(const p7_run *run) {
  return p7_options_has(&run->options, "precond", "structured");
}

bool p7_sampler_open(p7_sampler *sampler, const p7_run *run, const p7_grid *grid) {
  *sampler = (p7_sampler){.options = &run->options,
                          .ctx = p7_context_create(MPI_COMM_SELF, NULL, NULL),
                          .grid = *grid,
                          .on_gpu = p7_run_is_for_gpu(run)};
  if (!sampler->ctx)
    p7_fail(run->world, P7_OUT_OF_MEMORY, "out of host memory for the memory model");
  else if (run->options.coefficient.kind == P7_COEFFICIENT_FIELD)
    sampler->tiles = p7_tiles_read(sampler->ctx, run->options.coefficient.path, grid);
  return sampler->ctx != NULL;
}

static p7_status fill_sample(void *user, p7_solver *solver, const p7_grid *grid, int step) {
  const p7_sampler *sampler = user;
  p7_medium_file drawn = p7_tiles_draw(sampler->ctx, &sampler->tiles, grid);
  if (!p7_ok(sampler->ctx))
    return p7_context_status(sampler->ctx);
  p7_problem problem;
  p7_problem_init(&problem, sampler->options, solver, grid);
  p7_problem_take_medium(&problem, drawn);
  const p7_status status = p7_problem_hand_over(&problem, step, sampler->stencil, step > 0);
  p7_medium_file_close(sampler->ctx, &drawn);
  return status;
}

p7_model *p7_sampler_model(p7_sampler *sampler, const p7_grid *grid, bool stencil) {
  const p7_options *options = sampler->options;
  const bool is_random = options->coefficient.kind == P7_COEFFICIENT_LOGNORMAL;
  const p7_model_problem problem = {.grid = *grid,
                                    .stencil = stencil,
                                    .variable = p7_problem_has_coefficient(options),
                                    .log_deviation = is_random ? options->coefficient.parameter : 0,
                                    .steps = options->steps,
                                    .first_guess = *options->x0 || options->resume,
                                    .on_gpu = sampler->on_gpu,
                                    .fill = fill_sample,
                                    .user = sampler};
  sampler->stencil = stencil;
  if (sampler->tiles.file.path && p7_ok(sampler->ctx))
    p7_tiles_focus(&sampler->tiles, grid->parts);
  return p7_model_create(sampler->ctx, options->settings, &problem);
}

bool p7_model_fits(const p7_model *model, const p7_grid *grid, double room) {
  const p7_prediction prediction = p7_model_predict(model, grid);
  return prediction.indexable && (double)prediction.needed_bytes <= room;
}

p7_grid p7_grid_shortened(const p7_grid *grid, int64_t side, int ranks) {
  p7_grid shortened = p7_grid_cut(grid, side);
  p7_partition_choose(&shortened, ranks);
  return shortened;
}

int64_t p7_model_longest_side(const p7_model *model, const p7_grid *grid, int64_t limit, int ranks,
                              double room) {
  int64_t side = 0;
  while (limit - side > 1) {
    const int64_t middle = side + (limit - side) / 2;
    const p7_grid shortened = p7_grid_shortened(grid, middle, ranks);
    *(p7_model_fits(model, &shortened, room) ? &side : &limit) = middle;
  }
  return side;
}
