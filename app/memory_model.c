#include "app/memory_model.h"

#include "app/problem.h"
#include "io/field.h"
#include "mesh/partition.h"

/* A coefficient file is sampled in so many tiles along each axis, from one end to the other. More
 * would add seams that the field does not have, and unpack more chunks of a compressed file. */
enum { TILES = 4 };

bool p7_run_is_for_gpu(const p7_run *run) {
  return p7_options_has(&run->options, "backend", "cuda") ||
         p7_solver_placement(run->solver)->on_gpu;
}

bool p7_run_is_for_stencil(const p7_run *run) {
  return p7_options_has(&run->options, "precond", "structured");
}

/* The cell of `whole` that a cell of `sample` shows. Both are numbered with x fastest. */
static int64_t cell_in_tiles(const p7_grid *whole, const p7_grid *sample, int64_t cell) {
  int64_t number = 0;
  int64_t stride = 1;
  for (int d = 0; d < 3; d++) {
    const int64_t at = cell % sample->cells[d];
    const int64_t tile = at * TILES / sample->cells[d];
    number += stride * (at + (whole->cells[d] - sample->cells[d]) * tile / (TILES - 1));
    stride *= whole->cells[d];
    cell /= sample->cells[d];
  }
  return number;
}

static int64_t count_cells(const p7_grid *grid) {
  return grid->cells[0] * grid->cells[1] * grid->cells[2];
}

static void read_tiles(p7_sampler *sampler) {
  p7_context *ctx = sampler->ctx;
  const p7_grid largest = p7_model_largest_sample(&sampler->grid);
  const p7_grid whole = p7_grid_cut(&sampler->grid, INT64_MAX);
  const int64_t cells = count_cells(&largest);
  int64_t *list = P7_NEW_HOST(ctx, P7_USE_IO, cells, int64_t);
  sampler->tiles = P7_NEW_HOST(ctx, P7_USE_IO, cells, double);
  p7_ordering ordering = p7_ordering_of_grid(&whole, 0);
  if (cells < count_cells(&whole)) {
    ordering.box = (p7_box){.size = {cells, 1, 1}};
    ordering.list = list;
  }
  for (int64_t cell = 0; cell < cells && p7_ok(ctx); cell++)
    list[cell] = cell_in_tiles(&whole, &largest, cell);
  if (p7_ok(ctx))
    p7_field_read(ctx, &ordering, sampler->options->coefficient.path, "/coefficient",
                  sampler->tiles);
  p7_free(ctx, list);
}

bool p7_sampler_open(p7_sampler *sampler, const p7_run *run, const p7_grid *grid) {
  *sampler = (p7_sampler){.options = &run->options,
                          .ctx = p7_context_create(MPI_COMM_SELF, NULL, NULL),
                          .grid = *grid,
                          .on_gpu = p7_run_is_for_gpu(run)};
  if (!sampler->ctx)
    p7_fail(run->world, P7_OUT_OF_MEMORY, "out of host memory for the memory model");
  else if (run->options.coefficient.kind == P7_COEFFICIENT_FIELD)
    read_tiles(sampler);
  return sampler->ctx != NULL;
}

void p7_sampler_close(p7_sampler *sampler) {
  p7_context_destroy(sampler->ctx);
}

static p7_status fill_sample(void *user, p7_solver *solver, const p7_grid *grid, int step) {
  const p7_sampler *sampler = user;
  const p7_grid largest = p7_model_largest_sample(&sampler->grid);
  const int64_t cells = count_cells(grid);
  double *field = sampler->tiles ? P7_NEW_HOST(sampler->ctx, P7_USE_IO, cells, double) : NULL;
  if (!p7_ok(sampler->ctx))
    return p7_context_status(sampler->ctx);
  for (int64_t cell = 0; field && cell < cells; cell++)
    field[cell] = sampler->tiles[cell_in_tiles(&largest, grid, cell)];
  p7_problem problem;
  p7_problem_init(&problem, sampler->options, solver, grid);
  problem.field = field;
  const p7_status status = p7_problem_hand_over(&problem, step, sampler->stencil, step > 0);
  p7_free(sampler->ctx, field);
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
