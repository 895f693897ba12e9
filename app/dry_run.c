#include "app/dry_run.h"

#include "app/console.h"
#include "app/problem.h"
#include "app/record.h"
#include "app/report.h"
#include "app/request.h"
#include "app/summary.h"
#include "mesh/partition.h"
#include "solver/backend/placement.h"
#include "solver/driver/plan.h"
#include "solver/driver/predict.h"

/* The machine at hand says nothing of the arena of another: there only a size in bytes is known. */
static int64_t known_arena(const p7_run *run) {
  const p7_platform_settings *platform = &run->options.settings->platform;
  const p7_placement *placement = p7_solver_placement(run->solver);
  const bool elsewhere =
      run->options.ranks != P7_AUTO || (platform->backend == P7_BACKEND_CUDA && !placement->on_gpu);
  if (elsewhere && (platform->arena.percent || platform->arena.value == P7_AUTO))
    return P7_AUTO;
  const int64_t asked = p7_size_bytes(platform->arena, placement->bindings[0].device_bytes);
  return asked == P7_AUTO ? p7_solver_context(run->solver)->arena.compute.cap : asked;
}

static void record_prediction(p7_run *run, const p7_prediction *prediction) {
  json_t *phases = json_object();
  for (int phase = P7_PHASE_INPUT; phase <= P7_PHASE_SOLVE; phase++)
    json_object_set_new(phases, p7_phase_name((p7_phase)phase),
                        json_integer(prediction->phase_bytes[phase]));
  p7_report_set(run->report, "memory.predicted_bytes", json_integer(prediction->peak_bytes));
  p7_report_set(run->report, "memory.predicted_phases", phases);
  p7_report_set(run->report, "memory.peak_bytes", json_integer(0));
  p7_say(run, "Model    peak %s on the fullest rank: input %s, set-up %s, solve %s",
         p7_bytes(prediction->peak_bytes).text,
         p7_bytes(prediction->phase_bytes[P7_PHASE_INPUT]).text,
         p7_bytes(prediction->phase_bytes[P7_PHASE_SETUP]).text,
         p7_bytes(prediction->phase_bytes[P7_PHASE_SOLVE]).text);
  if (prediction->upper_bound)
    p7_say(run, "         at most: GMRES takes its basis as it goes, and may converge sooner");
  if (!prediction->indexable) {
    p7_report_set(run->report, "memory.fits", json_false());
    p7_say(run,
           "Limit    a rank would hold over 2^31 rows: use more ranks or --precond structured");
  }
  const int64_t arena = known_arena(run);
  if (arena == P7_AUTO)
    return;
  const bool fits = prediction->indexable && prediction->peak_bytes <= arena;
  p7_report_set(run->report, "memory.arena_bytes", json_integer(arena));
  p7_report_set(run->report, "memory.fits", json_boolean(fits));
  p7_say(run, "Arena    %s: the model %s", p7_bytes(arena).text, fits ? "fits" : "does not fit");
}

/* A system is written through one vector, and two in host memory. */
static int vectors_to_write(const p7_run *run) {
  const bool on_gpu =
      p7_options_has(&run->options, "backend", "cuda") || p7_solver_placement(run->solver)->on_gpu;
  if (!*run->options.write_system)
    return 0;
  return on_gpu ? 1 : 3;
}

void p7_dry_run(p7_run *run) {
  const p7_options *options = &run->options;
  const bool here = options->ranks == P7_AUTO;
  const int ranks = here ? p7_context_ranks(run->world) : options->ranks;
  const int computing = here ? p7_solver_context(run->solver)->ranks : ranks;
  p7_plan_check(run->world, options->settings);
  if (!p7_ok(run->world))
    return;
  p7_grid grid = p7_request_grid(run->world, options, ranks);
  p7_problem_partition(&grid, computing);
  p7_mesh_size size = {0};
  p7_mesh_count(&grid, &size);
  p7_record_size(run, &grid, size.rows, size.entries);
  p7_report_set(run->report, "ranks", json_integer(ranks));
  p7_report_set(run->report, "computing_ranks", json_integer(computing));
  p7_summary_size(run);
  p7_prediction prediction =
      p7_predict(options->settings, &grid, p7_problem_coefficient_model(options));
  if (*options->write_matrix || *options->write_system)
    p7_predict_writing(&prediction, &grid, p7_problem_coefficient_model(options),
                       vectors_to_write(run));
  record_prediction(run, &prediction);
}
