/* The outer solver of a configuration, its stopping rule and its preconditioner. */
#include "solver/amgx/solver.h"

static const double LEAST_REDUCTION = 1e-12; /* at which AMGX's relative rules succeed anyway */

/* Stands in for a direct solve: as tight as rounding allows on a matrix of a direct solver's size.
 */
static const double DIRECT_TOLERANCE = 1e-10;

static const struct {
  const char *kind;
  p7_method method;
  bool preconditioned;
} krylov_kinds[] = {
    {"CG", P7_METHOD_CG, false},
    {"PCG", P7_METHOD_CG, true},
    {"PCGF", P7_METHOD_FCG, true},
    {"BICGSTAB", P7_METHOD_BICGSTAB, false},
    {"PBICGSTAB", P7_METHOD_BICGSTAB, true},
    {"GMRES", P7_METHOD_GMRES, true},
    {"FGMRES", P7_METHOD_FGMRES, true},
    {"IDR", P7_METHOD_IDR, true},
    {"IDRMSYNC", P7_METHOD_IDR, true},
};

/* The solver's row of the table, or -1. */
static int krylov_kind_of(const p7_amgx_solver *solver) {
  for (int k = 0; k < P7_COUNT_OF(krylov_kinds); k++)
    if (p7_amgx_is(solver, krylov_kinds[k].kind))
      return k;
  return -1;
}

static double relative_tolerance(const p7_amgx_solver *outer, const char *key) {
  const double tolerance = p7_amgx_real(outer, key);
  if (tolerance < LEAST_REDUCTION)
    p7_amgx_note(outer, "%s=%g acts as %g: AMGX's relative rules stop there", key, tolerance,
                 LEAST_REDUCTION);
  return fmax(tolerance, LEAST_REDUCTION);
}

static void translate_stopping(const p7_amgx_solver *outer, p7_krylov_settings *krylov) {
  static const p7_norm norms[] = {P7_NORM_L2, P7_NORM_L1, P7_NORM_MAX, P7_NORM_L1_SCALED};
  static const p7_stop_rule rules[] = {P7_STOP_ABSOLUTE, P7_STOP_COMBINED, P7_STOP_INITIAL,
                                       P7_STOP_INITIAL,  P7_STOP_LARGEST,  P7_STOP_LARGEST};
  krylov->max_iterations = p7_amgx_integer(outer, "max_iters");
  krylov->fixed_iterations = !p7_amgx_integer(outer, "monitor_residual");
  krylov->norm = norms[p7_amgx_choice(outer, "norm", "L2|L1|LMAX|L1_SCALED")];
  krylov->stop_rule = rules[p7_amgx_choice(outer, "convergence",
                                           "ABSOLUTE|COMBINED_REL_INI_ABS|RELATIVE_INI|"
                                           "RELATIVE_INI_CORE|RELATIVE_MAX|RELATIVE_MAX_CORE")];
  const bool combined = krylov->stop_rule == P7_STOP_COMBINED;
  krylov->tolerance = combined || krylov->stop_rule == P7_STOP_ABSOLUTE
                          ? p7_amgx_real(outer, "tolerance")
                          : relative_tolerance(outer, "tolerance");
  if (combined)
    krylov->alt_tolerance = relative_tolerance(outer, "alt_rel_tolerance");
  if (krylov->fixed_iterations && !outer->table->for_interface)
    p7_amgx_note(outer,
                 "monitor_residual=0: all of max_iters=%d are run, and the residual is judged then",
                 krylov->max_iterations);
}

/* What a Krylov method or Richardson's iteration applies `repeats` times in each step. */
static void translate_stationary(const p7_amgx_solver *parent, const p7_amgx_solver *solver,
                                 int repeats, p7_settings *settings) {
  settings->precond_repeats = repeats;
  if (p7_amgx_is(solver, "AMG")) {
    p7_amgx_translate_multigrid(solver, settings);
    solver->config->prints.grid_stats |= p7_amgx_integer(solver, "print_grid_stats");
  } else if (p7_amgx_is(solver, "MULTICOLOR_ILU")) {
    const bool fills = p7_amgx_integer(solver, "ilu_sparsity_level") > 0;
    settings->precond = fills ? P7_PRECOND_PARILUT : P7_PRECOND_ILU0;
    p7_amgx_note(solver, "MULTICOLOR_ILU runs as %s, undamped and in the matrix's own order",
                 fills ? "ParILUT" : "ILU(0)");
  } else if (p7_amgx_translate_smoother(solver, &settings->smoother)) {
    settings->precond = P7_PRECOND_SMOOTHER;
    settings->smoother.presweeps = repeats;
    settings->precond_repeats = 1;
  } else {
    p7_amgx_refuse(parent, solver->role, "is not supported in this place");
  }
}

/* A Krylov method in this place gives way to its own preconditioner. One without a scope reads the
 * same keys again, and would never end. */
static void translate_preconditioner(const p7_amgx_solver *outer, p7_settings *settings) {
  const p7_amgx_solver inner = p7_amgx_nested(outer, "preconditioner");
  const int kind = krylov_kind_of(&inner);
  if (kind >= 0) {
    p7_amgx_note(&inner, "the inner %s is left out: its own preconditioner, if any, is applied",
                 inner.kind);
    if (krylov_kinds[kind].preconditioned && strcmp(inner.scope, "default") != 0)
      translate_preconditioner(&inner, settings);
    return;
  }
  if (p7_amgx_is(&inner, "DENSE_LU_SOLVER")) {
    p7_amgx_note(&inner, "the preconditioner DENSE_LU_SOLVER runs as poisson7's default one");
    settings->precond = P7_PRECOND_AUTO;
    return;
  }
  if (p7_amgx_is(&inner, "NOSOLVER"))
    return;
  if (p7_amgx_is(&inner, "AMG") && strcmp(inner.scope, "default") == 0)
    p7_amgx_refuse(outer, "preconditioner",
                   "needs a scope of its own, as in config_version=2,preconditioner(amg)=AMG,"
                   "amg:max_iters=1");
  const int repeats = p7_amgx_integer(&inner, "max_iters");
  if (repeats == 0)
    p7_amgx_refuse(&inner, "max_iters", "leaves the preconditioner nothing to do");
  if (repeats > 1)
    p7_amgx_note(&inner, "each use of the preconditioner runs all %d iterations of %s:max_iters",
                 repeats, inner.scope);
  translate_stationary(outer, &inner, repeats, settings);
}

static void translate_krylov(const p7_amgx_solver *outer, int kind, p7_settings *settings) {
  const p7_method method = settings->krylov.method = krylov_kinds[kind].method;
  if (method == P7_METHOD_GMRES || method == P7_METHOD_FGMRES)
    settings->krylov.restart = p7_amgx_integer(outer, "gmres_n_restart");
  if (method == P7_METHOD_IDR)
    settings->krylov.shadow_dimension = p7_amgx_integer(outer, "subspace_dim_s");
  if (p7_amgx_is(outer, "IDRMSYNC"))
    p7_amgx_note(outer, "IDRMSYNC runs as IDR(s), from which it differs in its reductions");
  settings->precond = P7_PRECOND_NONE;
  if (krylov_kinds[kind].preconditioned)
    translate_preconditioner(outer, settings);
}

static void translate_direct(const p7_amgx_solver *outer, p7_settings *settings) {
  settings->krylov.tolerance = DIRECT_TOLERANCE;
  p7_amgx_note(outer,
               "DENSE_LU_SOLVER runs as poisson7's default method, to a relative residual of %g",
               DIRECT_TOLERANCE);
}

void p7_amgx_translate(const p7_amgx_solver *root, p7_settings *settings) {
  p7_amgx_config *config = root->config;
  const p7_amgx_solver outer = p7_amgx_nested(root, "solver");
  snprintf(config->scope, sizeof config->scope, "%s", outer.scope);
  const bool direct = p7_amgx_is(&outer, "DENSE_LU_SOLVER");
  if (!direct)
    translate_stopping(&outer, &settings->krylov);
  config->prints.grid_stats = p7_amgx_integer(&outer, "print_grid_stats");
  config->prints.solve_stats = p7_amgx_integer(&outer, "print_solve_stats");
  config->prints.timings = p7_amgx_integer(&outer, "obtain_timings");
  config->prints.config = p7_amgx_integer(&outer, "print_config");
  config->prints.config |= p7_amgx_integer(root, "print_config");
  config->rhs_from_matrix = p7_amgx_integer(root, "rhs_from_a");
  if (direct) {
    translate_direct(&outer, settings);
  } else if (krylov_kind_of(&outer) >= 0) {
    translate_krylov(&outer, krylov_kind_of(&outer), settings);
  } else {
    settings->krylov.method = P7_METHOD_RICHARDSON;
    translate_stationary(root, &outer, 1, settings);
  }
}
