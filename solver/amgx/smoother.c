/* The keys of a smoother. */
#include "solver/amgx/solver.h"

static const struct {
  const char *kind;
  p7_smoother_kind ours;
  const char *relative; /* what runs, if it is not the same algorithm */
} relaxations[] = {
    {"BLOCK_JACOBI", P7_SMOOTHER_JACOBI, NULL},
    {"JACOBI_L1", P7_SMOOTHER_L1_JACOBI, NULL},
    {"CF_JACOBI", P7_SMOOTHER_JACOBI, "Jacobi on all rows at once"},
    {"MULTICOLOR_GS", P7_SMOOTHER_GAUSS_SEIDEL, NULL},
    {"GS", P7_SMOOTHER_GAUSS_SEIDEL, "multicolour Gauss-Seidel"},
    {"FIXCOLOR_GS", P7_SMOOTHER_GAUSS_SEIDEL, "multicolour Gauss-Seidel"},
    {"MULTICOLOR_DILU", P7_SMOOTHER_DILU, NULL},
    {"MULTICOLOR_ILU", P7_SMOOTHER_DILU, "multicolour DILU"},
};

static double weight_of(const p7_amgx_solver *solver) {
  const double weight = p7_amgx_real(solver, "relaxation_factor");
  return weight == 0 ? 1 : weight;
}

/* AMGX's bounds are those of its preconditioner, weight included, times the matrix. */
static void translate_bounds(const p7_amgx_solver *solver, double weight,
                             p7_smoother_settings *smoother) {
  const int mode = p7_amgx_integer(solver, "chebyshev_lambda_estimate_mode");
  if (mode < 2) {
    p7_amgx_note(solver, "CHEBYSHEV estimates its interval in poisson7's way, not by Lanczos");
    return;
  }
  smoother->lambda_max = (mode == 3 ? p7_amgx_real(solver, "cheby_max_lambda") : 0.9) / weight;
  smoother->lambda_min =
      mode == 3 ? p7_amgx_real(solver, "cheby_min_lambda") / weight : smoother->lambda_max / 8;
  if (!(smoother->lambda_min < smoother->lambda_max))
    p7_amgx_refuse(solver, "cheby_min_lambda", "is not below cheby_max_lambda");
}

static void translate_chebyshev(const p7_amgx_solver *solver, p7_smoother_settings *smoother) {
  const p7_amgx_solver inner = p7_amgx_nested(solver, "preconditioner");
  const bool l1 = p7_amgx_is(&inner, "JACOBI_L1");
  smoother->kind = l1 ? P7_SMOOTHER_L1_CHEBYSHEV : P7_SMOOTHER_CHEBYSHEV;
  smoother->degree = p7_amgx_integer(solver, "chebyshev_polynomial_order");
  if (l1 || p7_amgx_is(&inner, "BLOCK_JACOBI"))
    translate_bounds(solver, weight_of(&inner), smoother);
  else if (p7_amgx_is(&inner, "NOSOLVER"))
    p7_amgx_note(solver, "CHEBYSHEV without a preconditioner runs on the matrix divided by its "
                         "diagonal, with an estimated interval");
  else
    p7_amgx_refuse(solver, "preconditioner",
                   "is not supported under CHEBYSHEV: choose from JACOBI_L1|BLOCK_JACOBI|NOSOLVER");
}

static bool translate_polynomial(const p7_amgx_solver *solver, p7_smoother_settings *smoother) {
  const bool chebyshev = p7_amgx_is(solver, "CHEBYSHEV_POLY");
  if (!chebyshev && !p7_amgx_is(solver, "POLYNOMIAL") && !p7_amgx_is(solver, "KPZ_POLYNOMIAL"))
    return false;
  smoother->kind = P7_SMOOTHER_CHEBYSHEV;
  smoother->degree =
      p7_amgx_integer(solver, chebyshev ? "chebyshev_polynomial_order" : "kpz_order");
  p7_amgx_note(solver,
               "%s runs as Chebyshev's polynomial of degree %d in the matrix divided by its "
               "diagonal",
               solver->kind, smoother->degree);
  return true;
}

bool p7_amgx_translate_smoother(const p7_amgx_solver *solver, p7_smoother_settings *smoother) {
  for (int k = 0; k < P7_COUNT_OF(relaxations); k++) {
    if (!p7_amgx_is(solver, relaxations[k].kind))
      continue;
    smoother->kind = relaxations[k].ours;
    smoother->weight = weight_of(solver);
    if (smoother->kind == P7_SMOOTHER_GAUSS_SEIDEL && p7_amgx_integer(solver, "symmetric_GS"))
      smoother->kind = P7_SMOOTHER_SYMMETRIC_GAUSS_SEIDEL;
    if (relaxations[k].relative)
      p7_amgx_note(solver, "%s runs as %s", solver->kind, relaxations[k].relative);
    return true;
  }
  if (p7_amgx_is(solver, "CHEBYSHEV"))
    translate_chebyshev(solver, smoother);
  else if (!translate_polynomial(solver, smoother))
    return false;
  if (smoother->degree > P7_MAX_DEGREE)
    p7_amgx_note(solver, "a polynomial of degree %d runs with degree %d", smoother->degree,
                 P7_MAX_DEGREE);
  return true;
}
