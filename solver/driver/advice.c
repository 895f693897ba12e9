/* What would fit, for the message of a lack of memory. */
#include "solver/driver/predict.h"
#include "solver/driver/state.h"

#include <inttypes.h>

/* The share of the room that advice plans to fill: the model may be 10% low. */
static const double margin = 0.9;

typedef struct {
  p7_settings settings;
  p7_coefficient_model model;
  double room;
} limit;

static bool fits(const limit *l, const p7_grid *grid) {
  const p7_prediction prediction = p7_predict(&l->settings, grid, l->model);
  return prediction.indexable && (double)prediction.peak_bytes <= l->room;
}

/* The side of the largest cube on the same process grid, or 0. */
static int64_t largest_cube(const limit *l, p7_grid grid) {
  const int64_t least = P7_MAX(grid.parts[0], P7_MAX(grid.parts[1], grid.parts[2]));
  int64_t side = least - 1;
  for (int64_t step = 1 << 20; step > 0; step /= 2) {
    grid.cells[0] = grid.cells[1] = grid.cells[2] = side + step;
    side += fits(l, &grid) ? step : 0;
  }
  return side >= least ? side : 0;
}

/* Cuts the longest side of the boxes until they fit. 0 if that takes over 2^24 ranks. */
static int enough_ranks(const limit *l, p7_grid grid) {
  for (;;) {
    int longest = 0;
    for (int d = 1; d < 3; d++)
      if (grid.cells[d] / grid.parts[d] >= grid.cells[longest] / grid.parts[longest])
        longest = d;
    grid.parts[longest] += 1 + grid.parts[longest] / 16;
    const double ranks = (double)grid.parts[0] * grid.parts[1] * grid.parts[2];
    if (grid.parts[longest] > grid.cells[longest] || ranks > 0x1p24)
      return 0;
    if (fits(l, &grid))
      return (int)ranks;
  }
}

/* A larger --arena helps only if the user has set one and the device has that much. */
static void advise_on_room(p7_solver *solver, double bytes) {
  const p7_placement *placement = &solver->placement;
  const bool is_set = solver->asked.platform.arena.value != P7_AUTO;
  const bool exists = bytes <= (double)placement->bindings[placement->rank].device_bytes;
  p7_failure_add(&solver->failure,
                 is_set && exists ? " an --arena of %s;" : " %s free for each rank;",
                 p7_bytes((int64_t)bytes).text);
}

static void advise_on_grid(p7_solver *solver) {
  p7_failure *failure = &solver->failure;
  limit l = {solver->asked, solver->model, 0};
  if (solver->is_grid)
    l.settings.precond = P7_PRECOND_STRUCTURED;
  const p7_prediction prediction = p7_predict(&l.settings, &solver->grid, l.model);
  const int64_t needed = prediction.peak_bytes;
  /* A refusal below the cap shows that there is less than the cap promises. */
  const bool capped = failure->wanted > failure->allowed - failure->in_use;
  const int64_t room = failure->wanted == 0 ? solver->ctx.arena.compute.cap
                       : capped             ? failure->allowed
                                            : failure->in_use;
  l.room = margin * (double)P7_MIN(room, needed);
  const int64_t side = largest_cube(&l, solver->grid);
  const int ranks = enough_ranks(&l, solver->grid);
  p7_failure_add(failure, ". What would fit, by the memory model:");
  if (side > 0)
    p7_failure_add(failure, " a grid of %" PRId64 " x %" PRId64 " x %" PRId64 ";", side, side,
                   side);
  if (ranks > 0)
    p7_failure_add(failure, " this grid on %d ranks with as much memory each;", ranks);
  l.settings.precond = P7_PRECOND_STRUCTURED;
  if (!solver->is_grid && fits(&l, &solver->grid))
    p7_failure_add(failure, " --precond structured;");
  const double seen = (double)failure->in_use + (double)failure->wanted;
  const double enough = fmax((double)needed, seen) / margin;
  if (prediction.indexable && enough < 0x1p62)
    advise_on_room(solver, enough);
  char *last = failure->message + strlen(failure->message) - 1;
  if (*last == ';')
    *last = '\0';
  else
    p7_failure_add(failure, " nothing");
}

void p7_advise(p7_solver *solver) {
  const p7_precond precond = solver->asked.precond;
  if (solver->admitted) {
    advise_on_grid(solver);
    return;
  }
  const bool has_leaner = !p7_plan_is_open(&solver->asked) && precond != P7_PRECOND_JACOBI &&
                          precond != P7_PRECOND_NONE && solver->stage >= P7_STAGE_PREPARED;
  p7_failure_add(&solver->failure,
                 ". What may fit: more ranks with memory of their own; a larger --arena%s",
                 has_leaner ? "; --precond jacobi" : "");
}
