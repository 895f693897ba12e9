#include "app/advice.h"

#include "app/memory_model.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The shares of the room that advice plans to fill. The model may be 15% low, and more for the
 * small boxes of many ranks; it counts the structured multigrid of a constant coefficient. */
static const double SCALED_MARGIN = 0.85, RANKS_MARGIN = 0.75, COUNTED_MARGIN = 0.97;
/* A run that fails in this many times its predicted peak needs something that the model leaves out.
 */
static const double UNEXPLAINED = 1.25;
enum { MOST_RANKS = 1 << 24 };

typedef struct {
  p7_sampler sampler;
  const p7_model *model;
  bool stencil;
  int ranks;
  double room; /* of the rank that has least */
  char text[P7_MESSAGE_SIZE];
} advice;

static void offer(advice *a, const char *format, ...) P7_PRINTF(2);
static void offer(advice *a, const char *format, ...) {
  char item[P7_MESSAGE_SIZE / 8];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(item, sizeof item, format, arguments);
  va_end(arguments);
  const size_t used = strlen(a->text);
  snprintf(a->text + used, sizeof a->text - used, "%s %s", used ? ";" : "", item);
}

/* The grid that the model points at is checked with samples of its own. */
static void offer_grid(advice *a, double room) {
  const p7_grid *grid = &a->sampler.grid;
  const int64_t longest = P7_MAX(grid->cells[0], P7_MAX(grid->cells[1], grid->cells[2]));
  int64_t side = p7_model_longest_side(a->model, grid, longest, a->ranks, room);
  for (bool checked = false; side > 0 && !checked;) {
    const p7_grid smaller = p7_grid_shortened(grid, side, a->ranks);
    p7_model *own = p7_sampler_model(&a->sampler, &smaller, a->stencil);
    checked = own && p7_model_fits(own, &smaller, room);
    if (!checked)
      side = own ? p7_model_longest_side(own, grid, side, a->ranks, room) : 0;
    p7_model_destroy(own);
  }
  const p7_grid cut = p7_grid_cut(grid, side);
  if (side > 0)
    offer(a, "a grid of %" PRId64 " x %" PRId64 " x %" PRId64, cut.cells[0], cut.cells[1],
          cut.cells[2]);
}

/* With a coefficient file, the box that needs the most changes with the ranks. */
static void offer_ranks(advice *a, double needed, double room) {
  const double fewest = fmax(a->ranks * needed / room, a->ranks + 1);
  p7_model *own = NULL;
  for (int ranks = (int)fmin(fewest, MOST_RANKS); ranks < MOST_RANKS; ranks += 1 + ranks / 16) {
    const p7_grid grid = p7_grid_shortened(&a->sampler.grid, INT64_MAX, ranks);
    if (!own && a->sampler.tiles.file.path && p7_model_fits(a->model, &grid, room))
      own = p7_sampler_model(&a->sampler, &grid, a->stencil);
    if (p7_model_fits(own ? own : a->model, &grid, room)) {
      offer(a, "this grid on %d ranks with as much memory each", ranks);
      break;
    }
  }
  p7_model_destroy(own);
}

static void offer_structured(advice *a) {
  const p7_grid *grid = &a->sampler.grid;
  p7_model *model = p7_sampler_model(&a->sampler, grid, true);
  if (model && p7_model_fits(model, grid, COUNTED_MARGIN * a->room))
    offer(a, "--precond structured");
  p7_model_destroy(model);
}

/* False if the model does not explain the failure. `settable`: the most that --arena could give. */
static bool compose(advice *a, double settable) {
  const p7_prediction prediction = p7_model_predict(a->model, &a->sampler.grid);
  const double needed = (double)prediction.needed_bytes;
  if (prediction.indexable && a->room > UNEXPLAINED * needed)
    return false;
  /* The run has shown that it needs more than the room, whatever the model says. */
  const double room = prediction.indexable ? fmin(a->room, needed) : a->room;
  offer_grid(a, SCALED_MARGIN * room);
  offer_ranks(a, needed, RANKS_MARGIN * room);
  if (!a->stencil)
    offer_structured(a);
  const double enough = fmax(needed, a->room) / SCALED_MARGIN;
  if (prediction.indexable && enough < 0x1p62)
    offer(a, enough <= settable ? "an --arena of %s" : "%s free for each rank",
          p7_bytes((int64_t)enough).text);
  return true;
}

static void replace_remedies(p7_context *world, const char *text) {
  char message[P7_MESSAGE_SIZE];
  snprintf(message, sizeof message, "%s", p7_context_message(world));
  char *remedies = strstr(message, P7_REMEDIES);
  if (remedies)
    *remedies = '\0';
  p7_recover(world);
  p7_fail(world, P7_OUT_OF_MEMORY, "%s. What would fit, by the memory model:%s", message,
          *text ? text : " nothing");
}

void p7_advise_on_grid(p7_run *run, const p7_grid *grid) {
  p7_context *ctx = p7_solver_context(run->solver);
  const p7_placement *placement = p7_solver_placement(run->solver);
  const p7_memory_usage usage = p7_solver_memory(run->solver);
  struct {
    double room;
    int settable; /* this rank's --arena is what limits it */
  } least = {(double)usage.room,
             !p7_options_has(&run->options, "arena", "auto") && usage.room == usage.cap};
  MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, p7_context_comm(ctx));
  advice a = {
      .stencil = p7_run_is_for_stencil(run), .ranks = p7_context_ranks(ctx), .room = least.room};
  if (placement->rank != 0 || !p7_sampler_open(&a.sampler, run, grid))
    return;
  p7_model *model = p7_sampler_model(&a.sampler, grid, a.stencil);
  a.model = model;
  if (model && compose(&a, least.settable ? (double)placement->bindings[0].device_bytes : 0))
    replace_remedies(run->world, a.text);
  p7_model_destroy(model);
  p7_context_destroy(a.sampler.ctx);
}
