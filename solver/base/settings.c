#include "solver/base/settings.h"

#include <stdlib.h>

p7_settings p7_settings_default(void) {
  return (p7_settings){
      .platform = {.threads = P7_AUTO, .arena = {.value = P7_AUTO}, .reserve = {.value = P7_AUTO}},
      .krylov = {.tolerance = 1e-8,
                 .alt_tolerance = 1e-12,
                 .max_iterations = 1000,
                 .restart = 30,
                 .shadow_dimension = 4},
      .precond_repeats = 1,
      .smoother = {.presweeps = P7_AUTO,
                   .postsweeps = P7_AUTO,
                   .weight = P7_AUTO,
                   .degree = P7_AUTO,
                   .lambda_min = P7_AUTO,
                   .lambda_max = P7_AUTO},
      .amg = {.strength_threshold = P7_AUTO,
              .max_row_sum = 0.9,
              .aggressive_levels = 1,
              .interpolation_width = 4,
              .pairwise_passes = 3,
              .plain_levels = P7_AUTO,
              .overcorrection = P7_AUTO,
              .cycle_iterations = 2,
              .max_levels = P7_MAX_LEVELS,
              .coarse_rows = P7_AUTO,
              .direct_coarse = true,
              .coarse_sweeps = 2},
      .ilu = {.sweeps = 5, .fill = 2},
  };
}

p7_settings *p7_settings_copy(const p7_settings *settings) {
  p7_settings *copy = settings ? malloc(sizeof *copy) : NULL;
  if (copy)
    *copy = *settings;
  return copy;
}

p7_settings *p7_settings_create(void) {
  const p7_settings defaults = p7_settings_default();
  return p7_settings_copy(&defaults);
}

const char *p7_settings_message(const p7_settings *settings) {
  return settings ? settings->message : "there was no memory for the settings";
}

void p7_settings_destroy(p7_settings *settings) {
  free(settings);
}
