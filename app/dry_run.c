#include "app/dry_run.h"

#include "app/console.h"
#include "app/medium_report.h"
#include "app/memory_model.h"
#include "app/problem.h"
#include "app/record.h"
#include "app/report.h"
#include "app/request.h"
#include "app/summary.h"
#include "io/matrix_write.h"
#include "mesh/partition.h"

#include <stdlib.h>
#include <string.h>

/* The machine at hand says nothing of the arena of another: there only a size in bytes is known. A
 * search needs an arena, so it takes the other machine's ranks to be like this one. */
int64_t p7_dry_run_arena(const p7_run *run) {
  const p7_placement *placement = p7_solver_placement(run->solver);
  const bool elsewhere = (run->options.ranks != P7_AUTO && !run->options.find_max) ||
                         p7_run_is_for_gpu(run) != placement->on_gpu;
  char text[P7_OPTION_TEXT_SIZE];
  p7_settings_get(run->options.settings, "arena", text);
  if (!strcmp(text, "auto"))
    return elsewhere ? P7_AUTO : p7_solver_memory(run->solver).cap;
  const bool percent = strchr(text, '%');
  const double unit = percent ? (double)placement->bindings[0].device_bytes / 100 : 1;
  return percent && elsewhere ? P7_AUTO : p7_saturate(strtod(text, NULL) * unit);
}

static void record_prediction(p7_run *run, const p7_prediction *prediction) {
  json_t *phases = json_object();
  for (int phase = P7_PHASE_INPUT; phase <= P7_PHASE_SOLVE; phase++)
    json_object_set_new(phases, p7_phase_name((p7_phase)phase),
                        json_integer(prediction->phase_bytes[phase]));
  p7_report_set(run->report, "memory.predicted_bytes", json_integer(prediction->peak_bytes));
  p7_report_set(run->report, "memory.sufficient_bytes", json_integer(prediction->needed_bytes));
  p7_report_set(run->report, "memory.predicted_phases", phases);
  p7_report_set(run->report, "memory.peak_bytes", json_integer(0));
  p7_say(run, "Model    peak %s on the fullest rank: input %s, set-up %s, solve %s",
         p7_bytes(prediction->peak_bytes).text,
         p7_bytes(prediction->phase_bytes[P7_PHASE_INPUT]).text,
         p7_bytes(prediction->phase_bytes[P7_PHASE_SETUP]).text,
         p7_bytes(prediction->phase_bytes[P7_PHASE_SOLVE]).text);
  if (prediction->upper_bound)
    p7_say(run, "         at most: GMRES takes its basis as it goes, and may converge sooner");
  if (prediction->needed_bytes > prediction->peak_bytes)
    p7_say(run, "         up to %s if the high contrast calls for refinement or double precision",
           p7_bytes(prediction->needed_bytes).text);
  if (!prediction->indexable) {
    p7_report_set(run->report, "memory.fits", json_false());
    p7_say(run,
           "Limit    a rank would hold over 2^31 rows: use more ranks or --precond structured");
  }
  const int64_t arena = p7_dry_run_arena(run);
  if (arena == P7_AUTO)
    return;
  const bool fits = prediction->indexable && prediction->peak_bytes <= arena;
  p7_report_set(run->report, "memory.arena_bytes", json_integer(arena));
  p7_report_set(run->report, "memory.fits", json_boolean(fits));
  p7_say(run, "Arena    %s: the model %s", p7_bytes(arena).text, fits ? "fits" : "does not fit");
}

/* A matrix is written from a CSR of its own, and a system through one vector and two more in host
 * memory. The last rank has the largest box. */
static void allow_for_writing(const p7_run *run, const p7_grid *grid, p7_prediction *prediction) {
  const p7_mesh_size size =
      p7_mesh_share(grid, grid->parts[0] * grid->parts[1] * grid->parts[2] - 1);
  const int to_write = p7_run_is_for_gpu(run) ? 1 : 3;
  const int vectors =
      *run->options.write_system ? to_write : p7_problem_has_coefficient(&run->options);
  const double bytes =
      (double)size.rows * (double)(sizeof(int64_t) + (size_t)vectors * sizeof(double)) +
      (double)size.entries * (sizeof(int32_t) + sizeof(double)) +
      (p7_run_is_for_gpu(run) ? 0 : (double)p7_matrix_write_bytes(size.entries));
  int64_t *input = &prediction->phase_bytes[P7_PHASE_INPUT];
  *input = P7_MAX(*input, p7_saturate(bytes));
  prediction->peak_bytes = P7_MAX(prediction->peak_bytes, *input);
  prediction->needed_bytes = P7_MAX(prediction->needed_bytes, *input);
  prediction->indexable &= size.rows + size.ghosts < INT32_MAX;
}

static void predict(p7_run *run, const p7_grid *grid) {
  p7_sampler sampler;
  if (!p7_sampler_open(&sampler, run, grid))
    return;
  p7_model *model = p7_sampler_model(&sampler, grid, p7_run_is_for_stencil(run));
  if (model) {
    p7_describe_medium(run, &sampler.tiles.file, grid, NULL);
    p7_prediction prediction = p7_model_predict(model, grid);
    if (*run->options.write_matrix || *run->options.write_system)
      allow_for_writing(run, grid, &prediction);
    record_prediction(run, &prediction);
  } else {
    p7_fail(run->world, p7_context_status(sampler.ctx), "%s", p7_context_message(sampler.ctx));
  }
  p7_model_destroy(model);
  p7_context_destroy(sampler.ctx);
}

int p7_dry_run_computing_ranks(const p7_run *run) {
  const int ranks = run->options.ranks;
  return ranks == P7_AUTO ? p7_solver_placement(run->solver)->computing_ranks : ranks;
}

void p7_dry_run(p7_run *run, const p7_options *options) {
  const int ranks = options->ranks == P7_AUTO ? p7_context_ranks(run->world) : options->ranks;
  const int computing = p7_dry_run_computing_ranks(run);
  p7_grid grid = p7_request_grid(run->world, options, ranks);
  p7_problem_partition(&grid, computing);
  p7_mesh_size size = {0};
  p7_mesh_count(&grid, &size);
  p7_record_size(run, &grid, size.rows, size.entries);
  p7_report_set(run->report, "ranks", json_integer(ranks));
  p7_report_set(run->report, "computing_ranks", json_integer(computing));
  p7_summary_size(run);
  if (p7_context_rank(run->world) == 0)
    predict(run, &grid);
}
