/* --find-max: a search by real solves. It ends when n has solved and n + 1 has run out of memory.
 * Under --dry-run, rank 0 makes the same search alone, with a dry run in place of each solve. */
#include "app/find_max.h"

#include "app/console.h"
#include "app/dry_run.h"
#include "app/memory_model.h"
#include "app/report.h"
#include "app/request.h"
#include "app/solve.h"
#include "app/summary.h"

#include <math.h>

enum { LARGEST_EDGE = 1 << 20, USUAL_ROW_BYTES = 100 };

typedef struct {
  p7_run *run;
  json_t *blank, *best, *tries; /* the report before any try, and that of the largest that solved */
  int64_t arena;                /* of the rank that has least */
  int64_t solved, failed;       /* the answer lies in [solved, failed) */
  int64_t stride;               /* doubles while tries keep the same outcome */
} search;

static p7_options with_edge(const p7_run *run, int64_t n) {
  p7_options options = run->options;
  options.grid = (p7_grid_request){.cells = {n, n, n}};
  return options;
}

static p7_grid cube(p7_run *run, int64_t n) {
  const p7_options options = with_edge(run, n);
  return p7_request_grid(run->world, &options, p7_context_ranks(run->world));
}

/* The model is made for a cube of about the right size. Without one, the search starts there. */
static int64_t predicted_edge(p7_run *run, int64_t arena, int ranks) {
  const double cells = (double)arena * ranks / USUAL_ROW_BYTES;
  int64_t n = (int64_t)fmin(cbrt(cells) + 1, LARGEST_EDGE - 1);
  const p7_grid largest = cube(run, LARGEST_EDGE);
  const p7_grid guess = p7_grid_shortened(&largest, n, ranks);
  p7_sampler sampler;
  if (!p7_sampler_open(&sampler, run, &guess))
    return n;
  p7_model *model = p7_sampler_model(&sampler, &guess, p7_run_is_for_stencil(run));
  if (model)
    n = p7_model_longest_side(model, &largest, LARGEST_EDGE, ranks, (double)arena);
  p7_model_destroy(model);
  p7_context_destroy(sampler.ctx);
  return P7_MAX(n, 1);
}

static int64_t peak_bytes(const p7_run *run) {
  return p7_report_integer(run->report,
                           run->options.dry_run ? "memory.predicted_bytes" : "memory.peak_bytes");
}

static void predict(p7_run *run, int64_t n) {
  const p7_options options = with_edge(run, n);
  p7_dry_run(run, &options);
  if (json_is_false(p7_report_get(run->report, "memory.fits")))
    p7_fail(run->world, P7_OUT_OF_MEMORY, "out of memory: by the model, no grid fits the arena");
}

static void solve(p7_run *run, int64_t n) {
  const p7_grid grid = cube(run, n);
  p7_solver_clear_peaks(run->solver);
  p7_solve_problem(run, &grid);
}

static p7_status try_edge(search *self, int64_t n) {
  p7_run *run = self->run;
  json_decref(run->report);
  run->report = json_deep_copy(self->blank);
  run->muted = true;
  (run->options.dry_run ? predict : solve)(run, n);
  run->muted = run->options.quiet;
  const p7_status status = p7_context_status(run->world);
  const int64_t peak = peak_bytes(run);
  const bool fits = run->options.dry_run && !status;
  json_array_append_new(self->tries, json_pack("{sI ss sI}", "n", (json_int_t)n, "status",
                                               fits ? "dry_run" : p7_status_word(status).text,
                                               "peak_bytes", (json_int_t)peak));
  if (status)
    p7_say(run, "Try      n = %lld: %s", (long long)n,
           status == P7_OUT_OF_MEMORY ? "out of memory" : "no answer");
  else if (fits)
    p7_say(run, "Try      n = %lld: fits, with a predicted peak of %s", (long long)n,
           p7_bytes(peak).text);
  else
    p7_say(run, "Try      n = %lld: solved in %lld iterations with a peak of %s", (long long)n,
           (long long)p7_report_integer(run->report, "iterations"), p7_bytes(peak).text);
  return status;
}

/* A solve's peak, scaled as n^3, points at the edge; without one the search gallops down. */
static int64_t next_edge(search *self, int64_t n, bool solved) {
  int64_t next = n - self->stride;
  if (solved) {
    const double room = (double)self->arena / (double)peak_bytes(self->run);
    next = P7_MAX((int64_t)((double)n * cbrt(room)), n + 1);
  }
  self->stride = solved ? 1 : 2 * self->stride;
  return next > self->solved && next < self->failed ? next : (self->solved + self->failed) / 2;
}

static void narrow(search *self, int64_t n) {
  p7_run *run = self->run;
  while (self->failed - self->solved > 1) {
    p7_recover(run->world);
    const p7_status status = try_edge(self, n);
    if (status == P7_OK) {
      self->solved = n;
      json_decref(self->best);
      self->best = json_incref(run->report);
    } else if (status == P7_OUT_OF_MEMORY) {
      self->failed = n;
    } else {
      return;
    }
    n = next_edge(self, n, status == P7_OK);
  }
  if (!self->best)
    return;
  p7_recover(run->world);
  json_decref(run->report);
  run->report = json_incref(self->best);
}

static void search_by_solving(search *self) {
  p7_run *run = self->run;
  p7_context *ctx = p7_solver_context(run->solver);
  self->arena = p7_solver_memory(run->solver).cap;
  MPI_Allreduce(MPI_IN_PLACE, &self->arena, 1, MPI_INT64_T, MPI_MIN, p7_context_comm(ctx));
  p7_say(run, "\nSearching within an arena of %s", p7_bytes(self->arena).text);
  int64_t n =
      p7_context_rank(ctx) == 0 ? predicted_edge(run, self->arena, p7_context_ranks(ctx)) : 0;
  MPI_Bcast(&n, 1, MPI_INT64_T, 0, p7_context_comm(ctx));
  narrow(self, n);
}

static void search_by_model(search *self) {
  p7_run *run = self->run;
  self->arena = p7_dry_run_arena(run);
  if (self->arena == P7_AUTO) {
    p7_fail(run->world, P7_BAD_INPUT,
            "--find-max --dry-run needs the memory of a GPU, and there is none here: give it in "
            "bytes, as in --arena 80GB");
    return;
  }
  if (run->options.ranks != P7_AUTO && !p7_options_has_arena_in_bytes(&run->options))
    p7_log(run->world, P7_LOG_WARNING,
           "each rank is taken to have the arena of a rank here, %s; for another machine, give "
           "--arena in bytes",
           p7_bytes(self->arena).text);
  p7_say(run, "\nSearching by the model within an arena of %s", p7_bytes(self->arena).text);
  narrow(self, predicted_edge(run, self->arena, p7_dry_run_computing_ranks(run)));
}

void p7_find_max(p7_run *run) {
  if (run->options.dry_run && p7_context_rank(run->world) != 0)
    return;
  search self = {.run = run,
                 .blank = json_incref(run->report),
                 .tries = json_array(),
                 .failed = LARGEST_EDGE,
                 .stride = 1};
  (run->options.dry_run ? search_by_model : search_by_solving)(&self);
  p7_report_set(run->report, "find_max.tries", self.tries);
  if (p7_ok(run->world)) {
    p7_report_set(run->report, "find_max.n", json_integer(self.solved));
    p7_summary_size(run);
    if (!run->options.dry_run)
      p7_summary_setup(run);
  }
  json_decref(self.blank);
  json_decref(self.best);
}
