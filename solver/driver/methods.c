#include "solver/driver/methods.h"

#include "solver/amg/amg.h"
#include "solver/base/settings_by_name.h"
#include "solver/direct/direct.h"
#include "solver/equilibration/equilibration.h"
#include "solver/ilu/ilu.h"
#include "solver/indefinite/schur.h"
#include "solver/indefinite/waves.h"
#include "solver/structured/structured.h"

/* A matrix of up to SMALL_ROWS factors in about a second, so it need not try other methods first.
 * The robust methods are for hard matrices, on which short cycles of GMRES stall. */
enum { SMALL_ROWS = 20000, ROBUST_RESTART = 100, ROBUST_FILL = 4 };

static p7_preconditioner *amg(p7_context *ctx, const p7_settings *settings, p7_operator *op) {
  p7_system *system = (p7_system *)op;
  const bool shifts = settings->krylov.method == P7_METHOD_MINRES && !op->definite &&
                      !op->singular && system->facts.zero_diagonal_row < 0;
  return shifts ? p7_shifted_create(ctx, settings, system) : p7_amg_create(ctx, settings, system);
}

static p7_preconditioner *ilu0(p7_context *ctx, const p7_settings *settings, p7_operator *op) {
  return p7_ilu0_create(ctx, settings, &((p7_system *)op)->matrix);
}

static p7_preconditioner *parilut(p7_context *ctx, const p7_settings *settings, p7_operator *op) {
  return p7_parilut_create(ctx, settings, &((p7_system *)op)->matrix);
}

static void use_tentative_prolongators(p7_settings *settings) {
  settings->amg.plain_levels = P7_MAX_LEVELS;
  p7_amg_resolve(settings);
}

static void use_gauss_seidel(p7_settings *settings) {
  settings->amg.aggressive_levels = 0;
  settings->smoother.kind = P7_SMOOTHER_SYMMETRIC_GAUSS_SEIDEL;
  p7_amg_resolve(settings);
}

/* Transport spreads the eigenvalues that the approximate Schur complement leaves. */
static void use_long_cycles(p7_settings *settings) {
  if (!p7_settings_is_given(settings, "restart"))
    settings->krylov.restart = ROBUST_RESTART;
}

static void use_more_fill(p7_settings *settings) {
  settings->ilu.fill = fmax(settings->ilu.fill, ROBUST_FILL);
}

/* A benchmark must time the method that was asked for, or none. */
static bool is_not_on_grid(const p7_traits *traits) {
  return !traits->on_grid;
}

static bool has_diagonal(const p7_traits *traits) {
  return !traits->zero_diagonal;
}

static bool factors_quickly(const p7_traits *traits) {
  return traits->rows <= SMALL_ROWS && p7_direct_applies(traits->rows, traits->nonzeros);
}

static bool factors_slowly(const p7_traits *traits) {
  return traits->rows > SMALL_ROWS && p7_direct_applies(traits->rows, traits->nonzeros);
}

#define NAMED(word, ...)                                                                           \
  { "the first preconditioner", P7_ROLE_NAMED, P7_PRECOND_##word, __VA_ARGS__ }
#define LOW_MEMORY(name, word, ...)                                                                \
  { name, P7_ROLE_LOW_MEMORY, P7_PRECOND_##word, __VA_ARGS__ }
#define ROBUST(name, word, ...)                                                                    \
  { name, P7_ROLE_ROBUST, P7_PRECOND_##word, __VA_ARGS__ }

const p7_method_row p7_methods[] = {
    NAMED(AMG, .create = amg, .configure = p7_amg_resolve, .definite = true),
    NAMED(CLASSICAL, .create = amg, .configure = p7_amg_resolve, .definite = true),
    NAMED(AGGREGATION, .create = amg, .configure = p7_amg_resolve, .definite = true),
    NAMED(JACOBI, .create = amg, .configure = p7_amg_resolve, .definite = true),
    NAMED(SMOOTHER, .create = amg, .configure = p7_amg_resolve, .definite = true),
    NAMED(STRUCTURED, .create = p7_structured_create),
    NAMED(ILU0, .create = ilu0),
    NAMED(PARILUT, .create = parilut, .unsymmetric = true),
    NAMED(NONE, .create = NULL, .definite = true),
    NAMED(SCHUR, .create = p7_schur_create, .configure = use_long_cycles, .definite = true),
    NAMED(POLYNOMIAL, .create = p7_polynomial_create, .definite = true),

    {"algebraic multigrid on all levels", P7_ROLE_ASSEMBLED, P7_PRECOND_STRUCTURED,
     .create = p7_structured_create_algebraic},

    LOW_MEMORY("multigrid with unsmoothed aggregates", AGGREGATION, .create = amg,
               .configure = use_tentative_prolongators, .applies = is_not_on_grid),
    LOW_MEMORY("Jacobi", JACOBI, .create = amg, .configure = p7_amg_resolve,
               .applies = is_not_on_grid),

    ROBUST("a banded LU factorisation", AUTO, .create = p7_direct_create,
           .applies = factors_quickly, .unsymmetric = true),
    ROBUST("double-precision classical multigrid with Gauss-Seidel", CLASSICAL, .create = amg,
           .configure = use_gauss_seidel, .applies = has_diagonal),
    ROBUST("multigrid on the matrix scaled to a unit diagonal", CLASSICAL,
           .create = p7_equilibration_create, .configure = use_gauss_seidel,
           .applies = has_diagonal),
    ROBUST("ParILUT", PARILUT, .create = parilut, .configure = use_more_fill, .unsymmetric = true),
    ROBUST("a banded LU factorisation", AUTO, .create = p7_direct_create, .applies = factors_slowly,
           .unsymmetric = true),
};
const int p7_method_count = P7_COUNT_OF(p7_methods);

bool p7_chooses_preconditioner(const p7_settings *asked, const p7_traits *traits) {
  return !traits->stencil && asked->precond == P7_PRECOND_AUTO &&
         asked->amg.selector == P7_SELECTOR_AUTO && asked->amg.cycle == P7_CYCLE_V &&
         !p7_settings_is_given(asked, "cycle") && asked->amg.plain_levels == P7_AUTO &&
         asked->smoother.kind == P7_SMOOTHER_AUTO;
}

static p7_precond automatic_preconditioner(const p7_settings *asked, const p7_traits *traits) {
  if (traits->stencil)
    return P7_PRECOND_STRUCTURED;
  if (!p7_chooses_preconditioner(asked, traits))
    return P7_PRECOND_AMG;
  if (traits->saddle && !p7_method_is_cg(asked->krylov.method))
    return P7_PRECOND_SCHUR;
  return traits->indefinite && traits->short_waves ? P7_PRECOND_POLYNOMIAL : P7_PRECOND_AMG;
}

const p7_method_row *p7_plan_row(const p7_settings *asked, const p7_traits *traits, p7_plan plan) {
  const p7_precond automatic = automatic_preconditioner(asked, traits);
  const p7_method_row *row = p7_methods;
  while (row->precond != (asked->precond == P7_PRECOND_AUTO ? automatic : asked->precond))
    row++;
  return plan.fallback ? plan.fallback : row;
}

p7_settings p7_plan_settings(const p7_settings *asked, const p7_traits *traits, p7_plan plan,
                             const p7_preconditioner *preconditioner) {
  const p7_method_row *row = p7_plan_row(asked, traits, plan);
  p7_settings settings = *asked;
  settings.precond = row->precond;
  settings.all_double |= plan.all_double || row->role == P7_ROLE_ROBUST;
  if (row->role == P7_ROLE_ROBUST)
    settings.krylov.restart = P7_MAX(settings.krylov.restart, ROBUST_RESTART);
  if (traits->stretched)
    p7_amg_resolve_stretched(&settings);
  if (traits->has_modes)
    p7_amg_resolve_nodes(&settings, traits->symmetric);
  if (row->role == P7_ROLE_NAMED)
    p7_amg_resolve_character(&settings, traits->character);
  if (row->configure)
    row->configure(&settings);
  if (asked->krylov.method != P7_METHOD_AUTO)
    return settings;
  const bool varies = preconditioner && preconditioner->varies;
  const bool rounds = preconditioner && preconditioner->precision == P7_SINGLE;
  const bool symmetric = traits->symmetric && !row->unsymmetric && !plan.gmres;
  const bool blocks = row->precond == P7_PRECOND_SCHUR;
  if (symmetric && traits->one_sign && !traits->indefinite && !traits->saddle)
    settings.krylov.method = varies ? P7_METHOD_FCG : P7_METHOD_CG;
  else if (symmetric && row->definite && (traits->indefinite || blocks) && !varies)
    settings.krylov.method = P7_METHOD_MINRES;
  else
    settings.krylov.method = varies || rounds ? P7_METHOD_FGMRES : P7_METHOD_GMRES;
  return settings;
}

void p7_settings_check(p7_context *ctx, const p7_settings *asked) {
  const p7_selector selector = asked->amg.selector;
  const bool splits = selector == P7_SELECTOR_PMIS || selector == P7_SELECTOR_HMIS;
  if (selector != P7_SELECTOR_AUTO &&
      asked->precond == (splits ? P7_PRECOND_AGGREGATION : P7_PRECOND_CLASSICAL))
    p7_fail(ctx, P7_BAD_INPUT, "this selector belongs to the preconditioner %s",
            splits ? "classical, not aggregation" : "aggregation, not classical");
}
