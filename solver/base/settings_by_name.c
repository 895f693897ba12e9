#include "solver/base/settings_by_name.h"

#include "solver/base/option.h"

#include <stdio.h>
#include <string.h>

/* AMGX's relative rules ask no more than this of vectors in single precision. */
static const double LEAST_SINGLE_TOLERANCE = 1e-6;

/* For an unknown name, the index after the last. */
static int index_of(const char *name) {
  int index = 0;
  while (p7_settings_option(index) && strcmp(p7_settings_option(index)->name, name) != 0)
    index++;
  return index;
}

p7_origin p7_settings_origin(const p7_settings *settings, const char *name) {
  return settings && name ? (p7_origin)settings->origin[index_of(name)] : P7_ORIGIN_DEFAULT;
}

static bool is_named(const p7_settings *settings, const char *name) {
  return p7_settings_origin(settings, name) == P7_ORIGIN_NAMED;
}

bool p7_settings_is_given(const p7_settings *settings, const char *name) {
  return p7_settings_origin(settings, name) != P7_ORIGIN_DEFAULT;
}

/* What a config says about a stopping test or a preconditioner goes when that is replaced. */
static void forget_overruled(p7_settings *config, const p7_settings *named) {
  const p7_settings defaults = p7_settings_default();
  if (is_named(named, "tol")) {
    config->krylov.stop_rule = defaults.krylov.stop_rule;
    config->krylov.norm = defaults.krylov.norm;
    config->krylov.fixed_iterations = defaults.krylov.fixed_iterations;
  }
  if (is_named(named, "precond") && named->precond != config->precond) {
    config->precond_repeats = defaults.precond_repeats;
    config->smoother = defaults.smoother;
    config->amg = defaults.amg;
  } else if (config->amg.selector != P7_SELECTOR_AUTO) {
    config->origin[index_of("cycle")] = P7_ORIGIN_CONFIG; /* its multigrid always states one */
  }
}

void p7_settings_adopt(p7_settings *settings, p7_settings config) {
  const p7_settings defaults = p7_settings_default();
  forget_overruled(&config, settings);
  for (int k = 0; p7_settings_option(k); k++) {
    const p7_option *option = p7_settings_option(k);
    if (settings->origin[k] == P7_ORIGIN_NAMED)
      continue;
    memcpy((char *)settings + option->offset, (char *)&config + option->offset, option->size);
    settings->origin[k] =
        p7_option_is_same(option, &config, &defaults) ? config.origin[k] : P7_ORIGIN_CONFIG;
  }
}

p7_settings p7_settings_complete(const p7_settings *settings) {
  p7_settings complete = *settings;
  p7_krylov_settings *krylov = &complete.krylov;
  krylov->accept_rounding_floor = krylov->single_vectors && !is_named(settings, "tol");
  if (!krylov->accept_rounding_floor || krylov->stop_rule == P7_STOP_ABSOLUTE)
    return complete;
  if (krylov->stop_rule != P7_STOP_COMBINED)
    krylov->tolerance = fmax(krylov->tolerance, LEAST_SINGLE_TOLERANCE);
  else if (!is_named(settings, "alt-tol"))
    krylov->alt_tolerance = fmax(krylov->alt_tolerance, LEAST_SINGLE_TOLERANCE);
  return complete;
}

p7_status p7_settings_get(const p7_settings *settings, const char *name, char *text) {
  const p7_option *option = settings && name ? p7_settings_option(index_of(name)) : NULL;
  *text = '\0';
  if (!option)
    return P7_BAD_INPUT;
  const p7_settings complete = p7_settings_complete(settings);
  p7_option_get(option, &complete, text);
  return P7_OK;
}

p7_status p7_settings_set(p7_settings *settings, const char *name, const char *value) {
  if (!settings)
    return P7_BAD_INPUT;
  settings->message[0] = '\0';
  p7_nearest nearest = {.wanted = name ? name : ""};
  const p7_option *option = p7_settings_option(index_of(nearest.wanted));
  if (option) {
    if (!p7_option_set(option, name, settings, value ? value : "", settings->message))
      return P7_BAD_INPUT;
    settings->origin[index_of(option->name)] = P7_ORIGIN_NAMED;
    return P7_OK;
  }
  for (int k = 0; p7_settings_option(k); k++)
    p7_nearest_offer(&nearest, p7_settings_option(k)->name);
  snprintf(settings->message, sizeof settings->message, "unknown setting '%.200s'%s%s",
           nearest.wanted, nearest.best ? "; the nearest is " : "",
           nearest.best ? nearest.best : "");
  return P7_BAD_INPUT;
}
