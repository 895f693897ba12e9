/* Names the options that have no effect on the method in use. An option at its default value
 * changes nothing and is never named, and an AMGX config lists its own keys. */
#include "solver/amg/amg.h"
#include "solver/amg/inverse.h"
#include "solver/amg/weights.h"
#include "solver/api/state.h"
#include "solver/base/option.h"

typedef struct {
  const p7_settings *settings; /* with the automatic choices made */
  bool sets_up, solves, on_gpu, is_stencil, is_periodic, by_node;
  int levels;        /* the most there can be, if no hierarchy was built */
  int64_t last_rows; /* of the last level, likewise */
} situation;

typedef struct {
  bool holds;
  const char *otherwise; /* ends the sentence "the option is without effect ..." */
} condition;

static const char not_amg[] = "here: it belongs to algebraic multigrid, which is not in use";
_Static_assert(P7_MAX_WEIGHTS == 8 && P7_MAX_DEGREE == 32, "the messages name these limits");

static bool is_multigrid(p7_precond precond) {
  return precond == P7_PRECOND_AMG || precond == P7_PRECOND_CLASSICAL ||
         precond == P7_PRECOND_AGGREGATION || precond == P7_PRECOND_SCHUR;
}

static void judge_method(const situation *at, condition *c) {
  const p7_settings *s = at->settings;
  const p7_method method = s->krylov.method;
  const bool gmres = method == P7_METHOD_GMRES || method == P7_METHOD_FGMRES;
  const bool multigrid = is_multigrid(s->precond), one_level = p7_is_one_level(s->precond);
  c[P7_IF_SET_UP] = (condition){at->sets_up, "in a run that solves nothing"};
  c[P7_IF_SOLVED] = (condition){at->solves, "in a dry run"};
  c[P7_IF_SOLVED_OR_BASIS] = (condition){at->solves || gmres, "in a dry run"};
  c[P7_IF_GPU] = (condition){at->on_gpu, "on the CPU"};
  c[P7_IF_PERIODIC] =
      (condition){at->is_periodic, "unless the system is a grid with periodic faces"};
  c[P7_IF_MATRIX] = (condition){!at->is_stencil, "on a stencil, which stores no matrix"};
  c[P7_IF_COMBINED_RULE] =
      (condition){s->krylov.stop_rule == P7_STOP_COMBINED, "unless the stopping rule is combined"};
  c[P7_IF_GMRES] = (condition){gmres, "here: the Krylov method is not GMRES"};
  c[P7_IF_IDR] = (condition){method == P7_METHOD_IDR, "here: the Krylov method is not IDR"};
  c[P7_IF_PARILUT] =
      (condition){s->precond == P7_PRECOND_PARILUT, "here: the preconditioner is not ParILUT"};
  c[P7_IF_CYCLED] = (condition){multigrid || s->precond == P7_PRECOND_STRUCTURED,
                                "here: only multigrid runs in single precision"};
  c[P7_IF_RELAXED] = (condition){multigrid || one_level,
                                 "here: only algebraic multigrid and smoothers are repeated"};
  c[P7_IF_AMG] = (condition){multigrid, not_amg};
}

static void judge_hierarchy(const situation *at, condition *c) {
  const p7_amg_settings *amg = &at->settings->amg;
  const bool multigrid = is_multigrid(at->settings->precond);
  const bool coarsened = multigrid && amg->max_levels > 1;
  const bool classical = amg->selector == P7_SELECTOR_PMIS || amg->selector == P7_SELECTOR_HMIS;
  const bool pairwise = amg->selector == P7_SELECTOR_PAIRWISE;
  const bool last_smoothed = !amg->direct_coarse || at->last_rows > P7_MAX_DIRECT_ROWS;
  const char *in_amg = multigrid ? "on a hierarchy of one level" : not_amg;
  c[P7_IF_COARSENED] = (condition){coarsened, in_amg};
  c[P7_IF_CLASSICAL] =
      (condition){classical, "under aggregation: it belongs to classical coarsening"};
  c[P7_IF_AGGREGATION] =
      (condition){!classical, "under classical coarsening: it belongs to aggregation"};
  c[P7_IF_PAIRWISE] = (condition){pairwise, "unless the aggregation is pairwise"};
  c[P7_IF_NOT_PAIRWISE] =
      (condition){!pairwise, "on pairwise aggregates, which follow the heaviest edges; "
                             "only smoothed prolongators use it"};
  c[P7_IF_NOT_BY_NODE] = (condition){!at->by_node, "on a hierarchy that coarsens by node"};
  c[P7_IF_INTERPOLATED] = (condition){classical || amg->plain_levels < at->levels - 1,
                                      "here: no prolongator of this hierarchy is smoothed"};
  c[P7_IF_WIDTH_FITS] = (condition){classical || amg->interpolation_width <= P7_MAX_WEIGHTS,
                                    "beyond 8, the most that aggregation keeps"};
  c[P7_IF_FIXED_CORRECTION] =
      (condition){amg->correction == P7_CORRECTION_FIXED, "unless the correction's step is fixed"};
  c[P7_IF_THREE_LEVELS] =
      (condition){coarsened && amg->max_levels > 2,
                  coarsened ? "on two levels, where all cycles are alike" : in_amg};
  c[P7_IF_K_CYCLE] = (condition){amg->cycle == P7_CYCLE_K, "outside the K-cycle"};
  c[P7_IF_LAST_SMOOTHED] = (condition){
      multigrid && last_smoothed, multigrid ? "here: the last level is solved directly" : not_amg};
  c[P7_IF_LAST_SWEPT] =
      (condition){amg->coarse_sweeps > 0, "below 1: the last level needs one sweep"};
}

/* After the hierarchy. */
static void judge_smoother(const p7_settings *s, condition *c) {
  const p7_smoother_kind smoother = s->smoother.kind;
  const bool multigrid = is_multigrid(s->precond), one_level = p7_is_one_level(s->precond);
  const bool coarsened = c[P7_IF_COARSENED].holds;
  const bool chebyshev = smoother == P7_SMOOTHER_AUTO || smoother == P7_SMOOTHER_CHEBYSHEV ||
                         smoother == P7_SMOOTHER_L1_CHEBYSHEV;
  c[P7_IF_SMOOTHED] =
      (condition){one_level || coarsened || c[P7_IF_LAST_SMOOTHED].holds,
                  multigrid ? "on one level that is solved directly"
                            : "here: this preconditioner has no smoother to choose or tune"};
  c[P7_IF_NOT_JACOBI] = (condition){s->precond != P7_PRECOND_JACOBI,
                                    "here: the preconditioner jacobi always relaxes by Jacobi"};
  c[P7_IF_PRESWEPT] = (condition){coarsened || (one_level && s->smoother.presweeps > 0),
                                  one_level ? "below 1: a smoother alone needs one sweep"
                                            : c[P7_IF_COARSENED].otherwise};
  c[P7_IF_WEIGHTED] =
      (condition){!chebyshev, "under Chebyshev smoothing, which has its own weights"};
  c[P7_IF_CHEBYSHEV] = (condition){chebyshev, "here: the smoother is not Chebyshev's"};
  c[P7_IF_DEGREE_FITS] =
      (condition){s->smoother.degree <= P7_MAX_DEGREE, "beyond 32, the highest degree of a sweep"};
  c[P7_IF_LOWER_END] =
      (condition){s->smoother.lambda_min != 0, "at 0: the automatic lower end is used"};
}

/* Why an option that needs these conditions has no effect, or NULL. */
static const char *why_unused(uint64_t needs, const condition *conditions) {
  if (needs & ~(UINT64_C(1) << P7_IF_GPU)) /* all the others are about the method */
    needs |= UINT64_C(1) << P7_IF_SET_UP;
  for (int k = 0; k < P7_CONDITIONS; k++)
    if ((needs >> k & 1) && !conditions[k].holds)
      return conditions[k].otherwise;
  return NULL;
}

static void warn(p7_solver *solver, const p7_settings *asked, const situation *at) {
  if (solver->has_warned)
    return;
  solver->has_warned = true;
  const p7_settings defaults = p7_settings_default();
  condition conditions[P7_CONDITIONS] = {{0}};
  judge_method(at, conditions);
  judge_hierarchy(at, conditions);
  judge_smoother(at->settings, conditions);
  const p7_option *option = NULL;
  for (int k = 0; (option = p7_settings_option(k)); k++) {
    if (asked->origin[k] != P7_ORIGIN_NAMED || p7_option_is_same(option, asked, &defaults))
      continue;
    const char *why = why_unused(option->needs, conditions);
    if (why)
      p7_log(p7_solver_context(solver), P7_LOG_WARNING, "--%s is without effect %s", option->name,
             why);
  }
}

static bool is_periodic(const p7_solver *solver) {
  const p7_boundary *kind = solver->grid.boundary;
  return solver->has_grid &&
         (kind[0] == P7_PERIODIC || kind[1] == P7_PERIODIC || kind[2] == P7_PERIODIC);
}

void p7_warn_unused(p7_solver *solver) {
  const p7_outcome *outcome = p7_solver_outcome(solver);
  p7_settings chosen = *p7_solver_settings(solver);
  if (chosen.precond == P7_PRECOND_SCHUR) /* each block makes its own choices */
    p7_amg_resolve(&chosen);
  warn(solver, &solver->engine.asked,
       &(situation){.settings = &chosen,
                    .sets_up = true,
                    .solves = true,
                    .on_gpu = p7_solver_placement(solver)->on_gpu,
                    .is_stencil = solver->is_stencil,
                    .is_periodic = is_periodic(solver),
                    .by_node = outcome->modes > 0,
                    .levels = outcome->level_count,
                    .last_rows = outcome->levels[outcome->level_count - 1].rows});
}

/* A prediction is for a grid, whose matrix suits CG, and may be for another machine's GPUs. */
void p7_solver_warn_unused(p7_solver *solver, const p7_settings *settings, bool predicts) {
  const p7_traits grid = {.symmetric = true, .one_sign = true};
  const p7_settings chosen = p7_plan_settings(settings, &grid, (p7_plan){0}, NULL);
  warn(solver, settings,
       &(situation){.settings = &chosen,
                    .sets_up = predicts,
                    .on_gpu = p7_solver_placement(solver)->on_gpu ||
                              (predicts && chosen.platform.backend == P7_BACKEND_CUDA),
                    .is_stencil = chosen.precond == P7_PRECOND_STRUCTURED,
                    .levels = chosen.amg.max_levels,
                    .last_rows = INT64_MAX});
}
