/* Names the program's own options that have no effect on the kind of run that was asked for. */
#include "app/options.h"

#include "mesh/partition.h"

#include <string.h>

static bool uses_seed(const p7_options *options) {
  p7_grid grid = {0};
  memcpy(grid.boundary, options->boundary, sizeof grid.boundary);
  const bool closed = !*options->matrix && p7_mesh_is_singular(&grid);
  const bool random_rhs = *options->rhs ? !strcmp(options->rhs, "random") : closed;
  return options->coefficient.kind == P7_COEFFICIENT_LOGNORMAL || (random_rhs && !options->dry_run);
}

static bool aggregates(const p7_options *options) {
  return (p7_options_has(options, "precond", "auto") || p7_options_has(options, "precond", "amg") ||
          p7_options_has(options, "precond", "aggregation")) &&
         !p7_options_has(options, "selector", "pmis") &&
         !p7_options_has(options, "selector", "hmis");
}

void p7_options_warn_unused(const p7_context *ctx, const p7_options *options) {
  const struct {
    bool holds;
    const char *otherwise;
  } conditions[P7_RUN_CONDITIONS] = {
      [P7_RUN_PROBLEM] = {p7_options_has_problem(options), "in a run that has no problem to solve"},
      [P7_RUN_BUILT] = {!options->dry_run, "in a dry run"},
      [P7_RUN_SOLVED] = {!*options->write_system, "in a run that only writes the system"},
      [P7_RUN_COUNTED] = {options->duration == 0, "here: --duration decides how many rounds run"},
      [P7_RUN_OWN_GRID] = {!options->find_max, "in a search for the largest grid"},
      [P7_RUN_SPLIT] = {!options->grid.parts[0], "here: six numbers already give each rank's grid"},
      [P7_RUN_RANDOM] = {uses_seed(options), "here: nothing in this run is random"},
      [P7_RUN_ENTRIES] = {!p7_options_has(options, "precond", "structured") ||
                              *options->write_matrix || *options->write_system,
                          "on a stencil, which stores no matrix"},
      [P7_RUN_AGGREGATED] = {aggregates(options), "here: only aggregation coarsens by node"},
      [P7_RUN_UNPLACED] = {!*options->partition, "here: --partvec gives each row its rank"},
      [P7_RUN_CHECKPOINTS] = {*options->checkpoint, "in a run that writes no checkpoints"},
      [P7_RUN_CONFIG] = {!options->config_overruled,
                         "on the settings: the saved options file lists them all, and wins"},
      [P7_RUN_MODE] = {!options->mode_overruled, "here: long options overrule all that it implies"},
      [P7_RUN_NEVER] = {false, "in any run: it is accepted for the sake of AMGX's command lines"}};
  for (int index = 0; p7_options_own(index); index++) {
    const p7_option *option = p7_options_own(index);
    int k = 0;
    while (k < P7_RUN_CONDITIONS && (!(option->needs >> k & 1) || conditions[k].holds))
      k++;
    if (k < P7_RUN_CONDITIONS &&
        (k == P7_RUN_NEVER ? options->ignored : !p7_options_is_default(options, option->name)))
      p7_log(ctx, P7_LOG_WARNING, "--%s%s%s%s is without effect %s", option->name,
             option->aliases ? " (" : "", option->aliases ? option->aliases : "",
             option->aliases ? ")" : "", conditions[k].otherwise);
  }
}
