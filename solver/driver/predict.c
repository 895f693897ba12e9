#include "solver/driver/predict.h"

#include "solver/amg/amg.h"
#include "solver/driver/plan.h"
#include "solver/structured/structured.h"

/* Bytes a row, without b and x: the most during set-up, what is held afterwards, and the part of
 * that which is kept from step to step. */
typedef struct {
  double setup, held, kept;
} cost;

typedef enum {
  AGGREGATION,
  PLAIN,
  SMOOTHED,
  PAIRS,
  FOURS,
  EIGHTS,
  CLASSICAL,
  UNAGGRESSIVE,
  ILU0,
  PARILUT,
  ONE_LEVEL,
  FAMILIES
} family;

/* Each is measured alone, and their differences from BASE add up. NOISY is a further step from
 * VARIABLE, and GHOST is in bytes a ghost. */
typedef enum {
  BASE,
  TWO_VALUES,
  VARIABLE,
  NOISY,
  TWO_AXES,
  ONE_AXIS,
  ALL_DOUBLE,
  ONE_TRIANGLE,
  TWO_TRIANGLES,
  GHOST,
  FEATURES
} feature;

static const cost costs[FAMILIES][FEATURES] = {
#include "solver/driver/costs.inc"
};

/* Of the 7-point CSR that the costs were measured with, and of its packed form if k varies. */
static const double csr_row_bytes = 92, band_row_bytes = 32;

static family family_of(const p7_settings *s) {
  if (s->precond == P7_PRECOND_ILU0 || s->precond == P7_PRECOND_PARILUT)
    return s->precond == P7_PRECOND_ILU0 ? ILU0 : PARILUT;
  if (s->precond == P7_PRECOND_JACOBI || s->precond == P7_PRECOND_SMOOTHER ||
      s->precond == P7_PRECOND_NONE || s->amg.max_levels == 1)
    return ONE_LEVEL;
  if (s->amg.selector == P7_SELECTOR_PMIS || s->amg.selector == P7_SELECTOR_HMIS)
    return s->amg.aggressive_levels > 0 ? CLASSICAL : UNAGGRESSIVE;
  if (s->amg.plain_levels == 0)
    return SMOOTHED;
  if (s->amg.selector == P7_SELECTOR_PAIRWISE)
    return PAIRS + P7_MIN(s->amg.pairwise_passes, 3) - 1;
  return s->amg.plain_levels > 1 ? PLAIN : AGGREGATION;
}

/* The axes along which multigrid coarsens. */
static int count_strong_axes(const p7_settings *settings, const p7_grid *grid) {
  double heaviest = 0;
  for (int d = 0; d < 3; d++)
    heaviest = fmax(heaviest, grid->cells[d] > 1 ? grid->weight[d] : 0);
  int axes = 0;
  for (int d = 0; d < 3; d++)
    axes += grid->cells[d] > 1 && grid->weight[d] >= settings->amg.strength_threshold * heaviest;
  return axes;
}

/* The growth over that of a noise of 3, where NOISY was measured: about logarithmic from 1 to 10.
 * It is all in coarse entries, which take 12 bytes in double precision and 8 in single. */
static double noise_weight(const p7_settings *settings, p7_coefficient_model model) {
  return log(fmin(fmax(model.noise, 1), 10)) / log(3) * (settings->all_double ? 1.5 : 1);
}

/* Whether algebraic multigrid will turn to double precision. Of n normal numbers the least is about
 * -sqrt(2 ln n), and a large diagonal needs two neighbours that reach 0.6 of that upwards. */
static bool is_too_wide_for_single(const p7_grid *grid, p7_coefficient_model model) {
  const double cells = (double)grid->cells[0] * (double)grid->cells[1] * (double)grid->cells[2];
  return model.jump + 1.6 * model.noise * sqrt(2 * log(cells)) > log(P7_WIDEST_SINGLE_RANGE);
}

static cost cost_of(const p7_settings *settings, const p7_grid *grid, p7_coefficient_model model) {
  const cost *measured = costs[family_of(settings)];
  const int axes = count_strong_axes(settings, grid);
  const double weight[FEATURES] = {
      [NOISY] = noise_weight(settings, model),
      [TWO_VALUES] = model.kind == P7_COEFFICIENT_MODEL_TWO_VALUES,
      [VARIABLE] =
          model.kind == P7_COEFFICIENT_MODEL_ANY || model.kind == P7_COEFFICIENT_MODEL_IN_TIME,
      [TWO_AXES] = axes == 2,
      [ONE_AXIS] = axes == 1,
      [ALL_DOUBLE] = settings->all_double,
      [ONE_TRIANGLE] = settings->smoother.kind == P7_SMOOTHER_GAUSS_SEIDEL,
      [TWO_TRIANGLES] = settings->smoother.kind > P7_SMOOTHER_GAUSS_SEIDEL};
  cost sum = measured[BASE];
  for (int f = 0; f < FEATURES; f++) {
    const cost *without = &measured[f == NOISY ? VARIABLE : BASE];
    sum.setup += weight[f] * (measured[f].setup - without->setup);
    sum.held += weight[f] * (measured[f].held - without->held);
    sum.kept += weight[f] * (measured[f].kept - without->kept);
  }
  return sum;
}

typedef struct {
  double rows, entries, ghosts;
} share;

/* The largest box, with as many neighbours as any. */
static share share_of(const p7_grid *grid) {
  double side[3];
  share s = {.rows = 1};
  for (int d = 0; d < 3; d++) {
    side[d] = ceil((double)grid->cells[d] / grid->parts[d]);
    s.rows *= side[d];
  }
  s.entries = s.rows;
  for (int d = 0; d < 3; d++) {
    const bool wraps = grid->boundary[d] == P7_PERIODIC && grid->cells[d] > 2;
    const int neighbours = wraps ? 2 : P7_MIN(grid->parts[d] - 1, 2);
    s.entries += (2 * (side[d] - 1) + neighbours) * s.rows / side[d];
    s.ghosts += grid->parts[d] > 1 ? neighbours * s.rows / side[d] : 0;
  }
  return s;
}

static double csr_bytes(share s) {
  return 8 * s.rows + 12 * s.entries;
}

static double input_bytes(share s, int vectors) {
  return csr_bytes(s) + 8 * vectors * s.rows + 40 * s.ghosts;
}

static bool is_indexable(share s) {
  return s.rows + s.ghosts < INT32_MAX;
}

/* Bytes a row. `recomputes`: the operator spares CG the vector A p. GMRES is taken to fill its
 * basis, which it may not need to. */
static double krylov_cost(const p7_settings *s, bool recomputes) {
  const bool is_multigrid = s->precond >= P7_PRECOND_AMG && s->precond <= P7_PRECOND_STRUCTURED;
  const double narrow = is_multigrid && !s->all_double ? 4 : 8;
  const double conversions = narrow == 4 ? 8 : 0;
  const double steps = P7_MIN(s->krylov.restart, s->krylov.max_iterations);
  const p7_traits laplacian = {.symmetric = true, .one_sign = true};
  const p7_method method = s->krylov.method == P7_METHOD_AUTO
                               ? p7_plan_method((p7_plan_step){0}, &laplacian, s->precond, NULL)
                               : s->krylov.method;
  const bool flexible =
      method == P7_METHOD_FCG || method == P7_METHOD_FGMRES || s->amg.cycle >= P7_CYCLE_F;
  switch (method) {
  case P7_METHOD_BICGSTAB:
    return 48 + conversions;
  case P7_METHOD_IDR:
    return 24 + 24 * s->krylov.shadow_dimension + conversions;
  case P7_METHOD_RICHARDSON:
    return 16 + conversions;
  case P7_METHOD_GMRES:
  case P7_METHOD_FGMRES:
    return 20 + steps * (flexible || narrow == 4 ? 8 + narrow : 8);
  default:
    return 8 + (flexible ? 3 : 2) * narrow + (recomputes ? narrow : 8);
  }
}

typedef struct {
  double input, setup, held, least;
} need;

/* cuSPARSE multiplies with the CSR itself, which stays, and with copies of x and y. A cycle adds
 * its own values and vectors, and its transfers are not packed either. */
static void add_vendor_spmv(need *n, const p7_settings *settings, share s) {
  const double system = csr_bytes(s) + 20 * s.rows;
  const bool factors = family_of(settings) == ILU0 || family_of(settings) == PARILUT;
  n->setup += factors ? system : 0; /* the others' peak then comes in the solve */
  n->held += system + (p7_precond_is_amg(settings->precond) ? 4 * s.entries + 12 * s.rows : 0);
}

static need need_of_matrix(const p7_settings *settings, const p7_grid *grid,
                           p7_coefficient_model model) {
  const share s = share_of(grid);
  const p7_coefficient_model unpacked = {.noise = model.noise};
  const cost row = cost_of(settings, grid, settings->vendor_spmv ? unpacked : model);
  const cost ghost = costs[family_of(settings)][GHOST];
  const double csr = csr_bytes(s);
  need n = {.input = input_bytes(s, model.kind != P7_COEFFICIENT_MODEL_NONE),
            .setup = row.setup * csr / csr_row_bytes + ghost.setup * s.ghosts,
            .held = row.held * s.rows + ghost.held * s.ghosts,
            .least = 0.9 * csr};
  if (settings->vendor_spmv)
    add_vendor_spmv(&n, settings, s);
  if (model.kind == P7_COEFFICIENT_MODEL_IN_TIME) {
    const double kept = (16 + row.kept) * s.rows + ghost.kept * s.ghosts;
    n.input += kept;
    n.setup = fmax(n.setup + 16 * s.rows, kept + csr + band_row_bytes * s.rows);
  }
  return n;
}

static need need_of_stencil(const p7_settings *settings, const p7_grid *grid,
                            p7_coefficient_model model) {
  const double rows = share_of(grid).rows;
  const bool variable = model.kind != P7_COEFFICIENT_MODEL_NONE;
  int64_t setup = INT64_MAX;
  int64_t held = INT64_MAX;
  if (rows < 0x1p52)
    p7_structured_predict(grid, variable, settings->all_double ? P7_DOUBLE : P7_SINGLE, &setup,
                          &held);
  need n = {.input = variable ? 8 * rows : 0,
            .setup = (double)setup,
            .held = (double)held,
            .least = 32 * rows};
  if (model.kind == P7_COEFFICIENT_MODEL_IN_TIME) {
    n.input += n.held + 16 * rows;
    n.setup = fmax(n.setup + 16 * rows, n.input);
  }
  return n;
}

static int64_t saturate(double bytes) {
  return bytes < 0x1p63 ? (int64_t)bytes : INT64_MAX;
}

p7_prediction p7_predict(const p7_settings *settings, const p7_grid *grid,
                         p7_coefficient_model model) {
  p7_settings resolved = p7_plan_settings(settings, P7_PLAN_ASKED);
  resolved.all_double |= p7_precond_is_amg(resolved.precond) && is_too_wide_for_single(grid, model);
  const bool is_stencil = resolved.precond == P7_PRECOND_STRUCTURED;
  const need n = (is_stencil ? need_of_stencil : need_of_matrix)(&resolved, grid, model);
  const bool is_coded = !resolved.vendor_spmv && (model.kind == P7_COEFFICIENT_MODEL_NONE ||
                                                  model.kind == P7_COEFFICIENT_MODEL_TWO_VALUES);
  const double rows = share_of(grid).rows;
  const p7_method method = resolved.krylov.method;
  const double output = n.held + 16 * rows;
  const double solve = output + krylov_cost(&resolved, is_stencil || is_coded) * rows;
  return (p7_prediction){.peak_bytes = saturate(fmax(n.input, fmax(n.setup, solve))),
                         .phase_bytes = {[P7_PHASE_INPUT] = saturate(n.input),
                                         [P7_PHASE_SETUP] = saturate(n.setup),
                                         [P7_PHASE_SOLVE] = saturate(solve),
                                         [P7_PHASE_OUTPUT] = saturate(output)},
                         .least_bytes = saturate(n.least),
                         .indexable = is_stencil || is_indexable(share_of(grid)),
                         .upper_bound = method == P7_METHOD_GMRES || method == P7_METHOD_FGMRES};
}

void p7_predict_writing(p7_prediction *prediction, const p7_grid *grid, p7_coefficient_model model,
                        int vectors) {
  const share s = share_of(grid);
  const int64_t bytes =
      saturate(input_bytes(s, P7_MAX(vectors, model.kind != P7_COEFFICIENT_MODEL_NONE)));
  int64_t *input = &prediction->phase_bytes[P7_PHASE_INPUT];
  *input = P7_MAX(*input, bytes);
  prediction->peak_bytes = P7_MAX(prediction->peak_bytes, bytes);
  prediction->indexable &= is_indexable(s);
}
