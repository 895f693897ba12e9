#include "solver/driver/plan.h"

#include "solver/amg/amg.h"

enum { STURDY_RESTART = 100 };

const char *p7_plan_name(p7_plan_kind kind) {
  static const char *const names[P7_PLANS] = {
      "the first preconditioner",
      "multigrid with unsmoothed aggregates",
      "Jacobi",
      "double-precision classical multigrid with Gauss-Seidel",
      "multigrid on the matrix scaled to a unit diagonal",
      "ILU(0)",
      "ParILUT",
      "a banded LU factorisation on one rank"};
  return names[kind];
}

bool p7_plan_is_open(const p7_settings *asked) {
  return asked->precond == P7_PRECOND_AUTO && !asked->no_fallback &&
         asked->amg.selector == P7_SELECTOR_AUTO && asked->amg.cycle == P7_CYCLE_V &&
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
  if (kind >= P7_PLAN_FULL_AMG)
    make_sturdy(&settings, kind);
  if (p7_precond_is_amg(settings.precond))
    p7_amg_resolve(&settings);
  return settings;
}

p7_method p7_plan_method(p7_plan_step step, const p7_traits *traits, p7_precond precond,
                         const p7_preconditioner *preconditioner) {
  const bool varies = preconditioner && preconditioner->varies;
  const bool suits_cg = precond != P7_PRECOND_PARILUT && step.kind != P7_PLAN_DIRECT;
  if (traits->symmetric && traits->one_sign && suits_cg && !step.gmres)
    return varies ? P7_METHOD_FCG : P7_METHOD_CG;
  const bool rounds = preconditioner && preconditioner->precision == P7_SINGLE;
  return varies || rounds ? P7_METHOD_FGMRES : P7_METHOD_GMRES;
}

p7_plan_kind p7_plan_leaner(p7_plan_kind kind) {
  return kind < P7_PLAN_JACOBI ? kind + 1 : P7_PLANS;
}

p7_plan_kind p7_plan_sturdier(p7_plan_kind kind, const p7_traits *traits) {
  if (kind == P7_PLAN_ASKED)
    return traits->zero_diagonal ? P7_PLAN_ILU0 : P7_PLAN_FULL_AMG;
  return kind >= P7_PLAN_FULL_AMG ? kind + 1 : P7_PLANS;
}
