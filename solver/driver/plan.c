#include "solver/driver/plan.h"

#include "solver/amg/amg.h"
#include "solver/driver/direct.h"

enum { STURDY_RESTART = 100, SMALL_ROWS = 20000 };

const char *p7_plan_name(p7_plan_kind kind) {
  static const char *const names[P7_PLANS] = {
      "the first preconditioner",
      "multigrid with unsmoothed aggregates",
      "Jacobi",
      "a banded LU factorisation",
      "double-precision classical multigrid with Gauss-Seidel",
      "multigrid on the matrix scaled to a unit diagonal",
      "ILU(0)",
      "ParILUT",
      "a banded LU factorisation"};
  return names[kind];
}

bool p7_plan_is_open(const p7_settings *asked) {
  return asked->precond == P7_PRECOND_AUTO && !asked->no_fallback &&
         asked->amg.selector == P7_SELECTOR_AUTO && asked->amg.cycle == P7_CYCLE_V &&
         !p7_settings_is_given(asked, "cycle") && asked->amg.plain_levels == P7_AUTO &&
         asked->smoother.kind == P7_SMOOTHER_AUTO;
}

static void make_sturdy(p7_settings *settings, p7_plan_kind kind) {
  settings->all_double = true;
  settings->krylov.restart = P7_MAX(settings->krylov.restart, STURDY_RESTART);
  if (kind == P7_PLAN_FULL_AMG || kind == P7_PLAN_BALANCED) {
    settings->precond = P7_PRECOND_CLASSICAL;
    settings->amg.aggressive_levels = 0;
    settings->smoother.kind = P7_SMOOTHER_SYMMETRIC_GAUSS_SEIDEL;
  } else if (kind == P7_PLAN_ILU0) {
    settings->precond = P7_PRECOND_ILU0;
  } else if (kind == P7_PLAN_PARILUT) {
    settings->precond = P7_PRECOND_PARILUT;
    settings->ilu.fill = P7_MAX(settings->ilu.fill, 4);
  } else {
    settings->precond = P7_PRECOND_AUTO;
  }
}

p7_settings p7_plan_settings(const p7_settings *asked, p7_plan_kind kind) {
  p7_settings settings = *asked;
  if (settings.precond == P7_PRECOND_AUTO)
    settings.precond = kind == P7_PLAN_JACOBI ? P7_PRECOND_JACOBI : P7_PRECOND_AMG;
  if (kind == P7_PLAN_PLAIN) {
    settings.precond = P7_PRECOND_AGGREGATION;
    settings.amg.plain_levels = P7_MAX_LEVELS;
  }
  if (p7_plan_is_sturdy(kind))
    make_sturdy(&settings, kind);
  if (p7_precond_is_amg(settings.precond))
    p7_amg_resolve(&settings);
  return settings;
}

p7_method p7_plan_method(p7_plan_step step, const p7_traits *traits, p7_precond precond,
                         const p7_preconditioner *preconditioner) {
  const bool varies = preconditioner && preconditioner->varies;
  const bool suits_cg = precond != P7_PRECOND_PARILUT && !p7_plan_is_direct(step.kind);
  if (traits->symmetric && traits->one_sign && suits_cg && !step.gmres)
    return varies ? P7_METHOD_FCG : P7_METHOD_CG;
  const bool rounds = preconditioner && preconditioner->precision == P7_SINGLE;
  return varies || rounds ? P7_METHOD_FGMRES : P7_METHOD_GMRES;
}

p7_plan_kind p7_plan_leaner(p7_plan_kind kind) {
  return kind < P7_PLAN_JACOBI ? kind + 1 : P7_PLANS;
}

static bool suits(p7_plan_kind kind, const p7_system *system) {
  const bool is_small = system->op.total_rows <= SMALL_ROWS;
  if (p7_plan_is_direct(kind))
    return p7_direct_admits(&system->matrix) && is_small == (kind == P7_PLAN_DIRECT);
  return kind >= P7_PLAN_ILU0 || system->facts.zero_diagonal_row < 0;
}

p7_plan_kind p7_plan_sturdier(p7_plan_kind kind, const p7_system *system) {
  if (kind != P7_PLAN_ASKED && !p7_plan_is_sturdy(kind))
    return P7_PLANS;
  p7_plan_kind next = P7_MAX(kind + 1, P7_PLAN_DIRECT);
  while (next < P7_PLANS && !suits(next, system))
    next++;
  return next;
}

void p7_plan_check(p7_context *ctx, const p7_settings *asked) {
  const p7_selector selector = asked->amg.selector;
  const bool splits = selector == P7_SELECTOR_PMIS || selector == P7_SELECTOR_HMIS;
  if (selector != P7_SELECTOR_AUTO &&
      asked->precond == (splits ? P7_PRECOND_AGGREGATION : P7_PRECOND_CLASSICAL))
    p7_fail(ctx, P7_BAD_INPUT, "this selector belongs to the preconditioner %s",
            splits ? "classical, not aggregation" : "aggregation, not classical");
}
