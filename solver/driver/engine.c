#include "solver/driver/engine.h"

#include <stdarg.h>
#include <stdio.h>

void p7_engine_drop_preconditioner(p7_engine *engine) {
  if (engine->preconditioner)
    engine->preconditioner->destroy(engine->ctx, engine->preconditioner);
  engine->preconditioner = NULL;
  engine->ready = false;
}

void p7_engine_take_full_rank(p7_engine *engine) {
  p7_null_space_destroy(engine->ctx, &engine->null_space);
  if (engine->op) {
    engine->op->null_space = NULL;
    engine->op->singular &= engine->traits.stencil;
  }
}

void p7_engine_drop_operator(p7_engine *engine) {
  p7_preconditioner *kept = engine->preconditioner;
  const p7_plan plan = engine->policy.plan;
  if (kept && kept->refresh && !engine->rebuild.met && !plan.fallback && !plan.all_double)
    kept->drop_values(engine->ctx, kept);
  else
    p7_engine_drop_preconditioner(engine);
  p7_engine_take_full_rank(engine);
  engine->op = NULL;
  engine->ready = false;
  engine->policy = (p7_policy){0};
  engine->outcome.fallback_count = 0;
  engine->setup_seconds = 0;
}

void p7_engine_note_fallback(p7_engine *engine, const char *format, ...) {
  p7_outcome *outcome = &engine->outcome;
  char text[P7_FALLBACK_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (int k = 0; k < outcome->fallback_count; k++)
    if (!strcmp(outcome->fallbacks[k], text))
      return;
  p7_log(engine->ctx, P7_LOG_WARNING, "fallback: %s", text);
  if (outcome->fallback_count < P7_MAX_FALLBACKS)
    memcpy(outcome->fallbacks[outcome->fallback_count++], text, sizeof text);
}
