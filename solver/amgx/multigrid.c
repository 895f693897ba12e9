/* The keys of an AMG solver. */
#include "solver/amgx/solver.h"

/* A Krylov method smooths with a polynomial that it fits to each residual. A fixed one of this
 * degree damps about as well as a few of its steps, and keeps the cycle linear. */
enum { STAND_IN_DEGREE = 4 };

static void translate_classical(const p7_amgx_solver *amg, p7_amg_settings *settings) {
  const int selector = p7_amgx_choice(amg, "selector", "PMIS|HMIS|AGGRESSIVE_PMIS|AGGRESSIVE_HMIS");
  settings->selector = selector % 2 ? P7_SELECTOR_HMIS : P7_SELECTOR_PMIS;
  if (settings->selector == P7_SELECTOR_HMIS)
    p7_amgx_note(amg, "HMIS grows its first pass from many seeds at once, not from one point");
  const int aggressive = selector < 2 ? p7_amgx_integer(amg, "aggressive_levels") : P7_MAX_LEVELS;
  settings->aggressive_levels = P7_MIN(aggressive, P7_MAX_LEVELS);
  const char *interpolator = p7_amgx_word(amg, "interpolator");
  if (strcmp(interpolator, "D2") != 0)
    p7_amgx_note(amg, "interpolator %s runs as D2 (extended+i)", interpolator);
  const bool all_strong = p7_amgx_choice(amg, "strength", "AHAT|ALL") == 1;
  if (all_strong)
    p7_amgx_note(amg, "strength ALL runs as AHAT with a threshold of 0");
  settings->strength_threshold = all_strong ? 0 : p7_amgx_real(amg, "strength_threshold");
  settings->max_row_sum = p7_amgx_real(amg, "max_row_sum");
  const int width = p7_amgx_integer(amg, "interp_max_elements");
  settings->interpolation_width = P7_MAX(width, 0);
}

static void translate_aggregation(const p7_amgx_solver *amg, p7_amg_settings *settings) {
  static const p7_correction corrections[] = {P7_CORRECTION_FIXED, P7_CORRECTION_FIXED,
                                              P7_CORRECTION_RESIDUAL, P7_CORRECTION_ENERGY};
  const int size = p7_amgx_choice(amg, "selector", "MULTI_PAIRWISE|SIZE_2|SIZE_4|SIZE_8");
  settings->selector = P7_SELECTOR_PAIRWISE;
  settings->pairwise_passes = size ? size : p7_amgx_integer(amg, "aggregation_passes");
  settings->plain_levels = P7_MAX_LEVELS;
  settings->overcorrection = 1;
  const int scaling = p7_amgx_integer(amg, "error_scaling");
  if (scaling == 1)
    p7_amgx_refuse(amg, "error_scaling", "is not one of 0, 2 and 3");
  settings->correction = corrections[scaling];
  p7_amgx_note(amg,
               "%s pairs rows along their heaviest edges, but breaks ties and places leftover rows "
               "in poisson7's way",
               p7_amgx_word(amg, "selector"));
}

static void translate_cycle(const p7_amgx_solver *amg, p7_amg_settings *settings) {
  static const p7_cycle cycles[] = {P7_CYCLE_V, P7_CYCLE_W, P7_CYCLE_F, P7_CYCLE_K, P7_CYCLE_K};
  settings->cycle = cycles[p7_amgx_choice(amg, "cycle", "V|W|F|CG|CGF")];
  if (settings->cycle == P7_CYCLE_K)
    settings->cycle_iterations = p7_amgx_integer(amg, "cycle_iters");
  if (strcmp(p7_amgx_word(amg, "cycle"), "CG") == 0)
    p7_amgx_note(amg, "cycle CG runs as CGF, the K-cycle with flexible CG");
  const int levels = p7_amgx_integer(amg, "max_levels");
  settings->max_levels = P7_MIN(levels, P7_MAX_LEVELS);
}

static void translate_last_level(const p7_amgx_solver *amg, p7_amg_settings *settings) {
  const p7_amgx_solver coarse = p7_amgx_nested(amg, "coarse_solver");
  const bool dense = p7_amgx_is(&coarse, "DENSE_LU_SOLVER");
  settings->direct_coarse = !p7_amgx_is(&coarse, "NOSOLVER");
  if (!settings->direct_coarse)
    settings->coarse_sweeps = p7_amgx_integer(amg, "coarsest_sweeps");
  else if (!dense)
    p7_amgx_note(amg, "coarse_solver %s runs as a direct solve", coarse.kind);
  int rows = dense ? p7_amgx_integer(amg, "dense_lu_num_rows") : 0;
  if (rows == 0)
    rows = p7_amgx_integer(amg, "min_coarse_rows");
  settings->coarse_rows = P7_MAX(rows, 1);
}

static p7_spgemm translate_products(const p7_amgx_solver *amg) {
  static const p7_spgemm products[] = {P7_SPGEMM_ALG1, P7_SPGEMM_ALG1, P7_SPGEMM_ALG2,
                                       P7_SPGEMM_ALG3};
  return products[p7_amgx_choice(amg, "cusparse_spgemm_alg",
                                 "CUSPARSE_SPGEMM_DEFAULT|CUSPARSE_SPGEMM_ALG1|"
                                 "CUSPARSE_SPGEMM_ALG2|CUSPARSE_SPGEMM_ALG3")];
}

void p7_amgx_translate_multigrid(const p7_amgx_solver *amg, p7_settings *settings) {
  const bool classical = p7_amgx_choice(amg, "algorithm", "CLASSICAL|AGGREGATION") == 0;
  settings->precond = classical ? P7_PRECOND_CLASSICAL : P7_PRECOND_AGGREGATION;
  (classical ? translate_classical : translate_aggregation)(amg, &settings->amg);
  translate_cycle(amg, &settings->amg);
  translate_last_level(amg, &settings->amg);
  if (p7_amgx_integer(amg, "use_cusparse_spgemm"))
    settings->spgemm = translate_products(amg);
  settings->smoother.presweeps = p7_amgx_integer(amg, "presweeps");
  settings->smoother.postsweeps = p7_amgx_integer(amg, "postsweeps");
  const p7_amgx_solver smoother = p7_amgx_nested(amg, "smoother");
  if (p7_amgx_translate_smoother(&smoother, &settings->smoother))
    return;
  if (p7_amgx_is(&smoother, "NOSOLVER"))
    p7_amgx_refuse(amg, "smoother", "is not supported as a smoother");
  settings->smoother.kind = P7_SMOOTHER_L1_CHEBYSHEV;
  settings->smoother.degree = STAND_IN_DEGREE;
  p7_amgx_note(amg, "the smoother %s runs as Chebyshev's polynomial of degree %d over l1-Jacobi",
               smoother.kind, STAND_IN_DEGREE);
}
