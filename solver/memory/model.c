/* The peak of a grid's fullest rank. What a sample measured is scaled by the ratio of two counts,
 * the grid's over the sample's; what does not grow with the rows is taken out before and put back
 * after. The Krylov vectors and the structured multigrid are counted exactly. */
#include "solver/base/faces.h"
#include "solver/memory/share.h"
#include "solver/structured/structured.h"

#include <stdlib.h>

enum {
  VECTOR = sizeof(double),
  B_AND_X = 2 * VECTOR,
  /* While a matrix is handed over: a ghost's global row as given, sorted and kept, and its plan. */
  INPUT_GHOST = 5 * sizeof(int64_t)
};
/* Where the figure is promised as an upper bound, it allows for the error of the scaling. */
static const double BOUND_ALLOWANCE = 1.1;
/* From the first of these contrasts a solve may need iterative refinement, and from the second a
 * cycle in double precision. Whether it does depends on b, which the model does not know. */
static const double REFINED_CONTRAST = 1e8, DOUBLED_CONTRAST = 1e11;
/* Refinement's weights, residual and correction, the best iterates of x and of the correction, and
 * the row magnitudes of a singular system. */
enum { REFINEMENT = 6 * VECTOR };

struct p7_model {
  p7_model_problem problem;
  p7_amg_settings amg;
  bool self_halos; /* the samples run without */
  p7_memory_sample first, last;
};

/* `held` is what the Krylov vectors come on top of. */
typedef struct {
  double input, setup, held;
  bool indexable;
} need;

p7_model *p7_model_create(p7_context *ctx, const p7_settings *settings,
                          const p7_model_problem *problem) {
  p7_model *model = malloc(sizeof *model);
  if (!model) {
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory for the memory model");
    return NULL;
  }
  *model = (p7_model){
      .problem = *problem, .amg = settings->amg, .self_halos = settings->platform.self_halos};
  if (p7_ok(ctx))
    p7_memory_samples_take(ctx, settings, problem, &model->first, &model->last);
  if (p7_ok(ctx))
    return model;
  free(model);
  return NULL;
}

void p7_model_destroy(p7_model *model) {
  free(model);
}

static double sum(const double *values, int first, int end) {
  double total = 0;
  for (int k = first; k < end; k++)
    total += values[k];
  return total;
}

static double scale(double fixed, double measured, double factor) {
  return fmin(fixed, measured) + fmax(measured - fixed, 0) * factor;
}

static double scale_phase(const p7_model *model, p7_phase phase, double factor) {
  return scale(model->first.phase_bytes[phase], model->last.phase_bytes[phase], factor);
}

static need need_of_matrix(const p7_model *model, const p7_grid *grid) {
  const p7_memory_sample *sample = &model->last;
  const p7_hierarchy_share seen =
      p7_hierarchy_share_count(sample, &sample->grid, &sample->settings.amg);
  const p7_hierarchy_share share = p7_hierarchy_share_count(sample, grid, &model->amg);
  const int levels = share.level_count;
  const double vectors = B_AND_X * p7_box_rows(grid);
  const double fine = share.matrix[0] / seen.matrix[0];
  const double whole = sum(share.matrix, 0, levels) / sum(seen.matrix, 0, seen.level_count);
  const double coarse = sample->coarse_bytes / fmax(sum(seen.matrix, 1, seen.level_count), 1);
  const double parallel = coarse * sum(share.gathered, 1, levels) + sum(share.halos, 0, levels);

  need n = {.held = scale(model->first.fine_bytes, sample->fine_bytes, fine),
            .indexable = p7_box_rows(grid) + share.ghosts < INT32_MAX};
  for (int l = 0; l < levels; l++) {
    n.held += (l > 0 ? coarse * (share.matrix[l] + share.gathered[l]) : 0) + share.halos[l];
    const double next = l + 1 < levels ? share.matrix[l + 1] : 0;
    /* Fetched rows are held twice as they arrive, which is before the next level is allocated. */
    const double forming = n.held - vectors + next + share.fetched[l] / 2;
    n.setup = fmax(n.setup, fmax(forming, n.held - vectors + share.fetched[l]));
  }
  n.held += share.inverse + (model->self_halos ? p7_self_halo_bytes(sample, grid, &model->amg) : 0);
  /* A peak that is little more than the CSR comes while that is packed, before the halos stand. */
  const double peak = scale_phase(model, P7_PHASE_SETUP, whole);
  const double early = fmin(share.matrix[0] / peak, 1);
  n.setup = fmax(n.setup, peak + early * INPUT_GHOST * share.ghosts + (1 - early) * parallel);
  n.setup = fmax(n.setup, n.held - vectors + (model->problem.on_gpu ? 0 : share.inverting));
  n.input = scale_phase(model, P7_PHASE_INPUT, model->problem.steps > 1 ? whole : fine) +
            INPUT_GHOST * share.ghosts;
  return n;
}

static need count_stencil(const p7_model *model, const p7_grid *grid, bool self_halos) {
  const p7_model_problem *problem = &model->problem;
  const double rows = p7_box_rows(grid);
  const p7_structured_bytes bytes =
      p7_structured_predict(grid, self_halos, problem->variable, model->last.levels[1].storage,
                            model->last.precision, problem->on_gpu);
  need n = {.input = problem->variable ? VECTOR * rows : 0,
            .setup = bytes.setup,
            .held = bytes.held + B_AND_X * rows,
            .indexable = true};
  if (problem->steps > 1) {
    n.input += n.held;
    n.setup = fmax(n.setup + B_AND_X * rows, n.input);
  }
  return n;
}

/* The count halves the axes as their weights ask. A coefficient with layers asks for others. */
static need need_of_stencil(const p7_model *model, const p7_grid *grid) {
  const p7_memory_sample *sample = &model->last;
  const need counted = count_stencil(model, &sample->grid, false);
  need n = count_stencil(model, grid, model->self_halos);
  if (model->problem.variable) {
    n.setup *= sample->phase_bytes[P7_PHASE_SETUP] / counted.setup;
    n.held *= (sample->fine_bytes + sample->coarse_bytes) / counted.held;
  }
  return n;
}

/* A solve keeps a copy of its best iterate: of a first guess, unless it is CG on a definite system,
 * and from the first true residual that does not end it, which only these methods compute. */
static bool keeps_a_copy(const p7_model *model, p7_method method, bool restarts) {
  const bool definite = p7_faces_hold(model->problem.grid.boundary);
  const bool is_cg = p7_method_is_cg(method);
  const bool guesses = model->problem.first_guess || model->problem.steps > 1;
  return restarts || method == P7_METHOD_RICHARDSON || (guesses && !(is_cg && definite));
}

/* What a high contrast may add to the solve. Double precision at most doubles the hierarchy. */
static double extra_for_contrast(const p7_memory_sample *sample, const need *n, double rows) {
  const bool doubles = sample->contrast >= DOUBLED_CONTRAST && sample->precision == P7_SINGLE;
  return (sample->contrast >= REFINED_CONTRAST ? REFINEMENT * rows : 0) +
         (doubles ? n->held - B_AND_X * rows + VECTOR * rows : 0);
}

p7_prediction p7_model_predict(const p7_model *model, const p7_grid *grid) {
  const need n = (model->problem.stencil ? need_of_stencil : need_of_matrix)(model, grid);
  const p7_method method = model->last.settings.krylov.method;
  const bool is_gmres = method == P7_METHOD_GMRES || method == P7_METHOD_FGMRES;
  const double allowance = is_gmres ? BOUND_ALLOWANCE : 1;
  const double krylov =
      (model->last.workspace + VECTOR * keeps_a_copy(model, method, is_gmres)) * p7_box_rows(grid);
  const double solve = allowance * n.held + krylov;
  const double input = allowance * n.input, setup = allowance * n.setup;
  const double peak = fmax(input, fmax(setup, solve));
  const double hardest = solve + extra_for_contrast(&model->last, &n, p7_box_rows(grid));
  return (p7_prediction){.peak_bytes = p7_saturate(peak),
                         .needed_bytes = p7_saturate(fmax(peak, hardest)),
                         .phase_bytes = {[P7_PHASE_INPUT] = p7_saturate(input),
                                         [P7_PHASE_SETUP] = p7_saturate(setup),
                                         [P7_PHASE_SOLVE] = p7_saturate(solve),
                                         [P7_PHASE_OUTPUT] = p7_saturate(n.held)},
                         .indexable = n.indexable,
                         .upper_bound = is_gmres};
}
