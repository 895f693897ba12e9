/* The finite lists of plans that the solver goes through where the user has left it the choice. */
#ifndef P7_DRIVER_PLAN_H
#define P7_DRIVER_PLAN_H

#include "solver/base/settings.h"
#include "solver/driver/traits.h"

typedef enum {
  P7_PLAN_ASKED,
  /* Leaner and leaner. */
  P7_PLAN_PLAIN,
  P7_PLAN_JACOBI,
  /* Sturdier. */
  P7_PLAN_DIRECT, /* for a small matrix */
  P7_PLAN_FULL_AMG,
  P7_PLAN_BALANCED,
  P7_PLAN_ILU0,
  P7_PLAN_PARILUT,
  P7_PLAN_LATE_DIRECT, /* for one that takes longer to factor */
  P7_PLANS
} p7_plan_kind;

typedef struct {
  p7_plan_kind kind;
  bool gmres; /* CG has failed with this preconditioner */
} p7_plan_step;

/* Zeroed, it is the start of the lists. */
typedef struct {
  p7_plan_step now;
  bool stalled; /* the latest iteration was given up as too slow */
  bool has_best, is_last;
  p7_plan_step best; /* the fastest of those that were given up as too slow */
  double best_rate;
  bool best_is_cg;
  p7_failure cause; /* why the latest iteration failed */
} p7_plan;

/* Is it one of those that p7_amg_create serves? */
static inline bool p7_precond_is_amg(p7_precond precond) {
  return precond == P7_PRECOND_AMG || precond == P7_PRECOND_CLASSICAL ||
         precond == P7_PRECOND_AGGREGATION || precond == P7_PRECOND_JACOBI ||
         precond == P7_PRECOND_SMOOTHER;
}

static inline bool p7_method_is_cg(p7_method method) {
  return method == P7_METHOD_CG || method == P7_METHOD_FCG;
}

static inline bool p7_plan_is_sturdy(p7_plan_kind kind) {
  return kind >= P7_PLAN_DIRECT;
}

static inline bool p7_plan_is_direct(p7_plan_kind kind) {
  return kind == P7_PLAN_DIRECT || kind == P7_PLAN_LATE_DIRECT;
}

/* Has the user left the preconditioner open, and allowed fallbacks? */
bool p7_plan_is_open(const p7_settings *asked);
/* The settings of a plan's preconditioner, with every automatic choice made. */
p7_settings p7_plan_settings(const p7_settings *asked, p7_plan_kind kind);
/* What `--solver auto` stands for. `preconditioner` may be NULL. */
p7_method p7_plan_method(p7_plan_step step, const p7_traits *traits, p7_precond precond,
                         const p7_preconditioner *preconditioner);
/* The plan after `kind` in its list, or P7_PLANS. */
p7_plan_kind p7_plan_leaner(p7_plan_kind kind);
p7_plan_kind p7_plan_sturdier(p7_plan_kind kind, const p7_system *system);
const char *p7_plan_name(p7_plan_kind kind);

/* Local. Refuses settings that contradict each other. */
void p7_plan_check(p7_context *ctx, const p7_settings *asked);

#endif
