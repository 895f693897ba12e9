/* Finds the nodes' positions x from the stiffness matrix K, up to a shift and a scale. A rotation
 * w x x has no energy, whatever the axis w. The sum of its energies over the axes is x . B x with
 *
 *   (B x)_I = sum over J of (trace(K_IJ) - K_IJ^T) (x_J - x_I),
 *
 * so x is a null vector of B. The traces alone form a Laplacian L. Against it, B is small only for
 * fields that are everywhere near a multiple of the positions, and those give good rotations too. A
 * few steps of CG on B x = 0, from a smooth random field and with a multigrid cycle for L, leave
 * just such a field. They stop early, since beside a support K lacks entries and B is not exact. */
#include "solver/amg/nodes/geometry.h"

#include "solver/amg/amg.h"
#include "solver/amg/nodes/geometry_kernels.h"
#include "solver/amg/nodes/modes.h"
#include "solver/linalg/parts.h"
#include "solver/linalg/vector.h"

/* A few solves with L leave mostly the fields of the lowest frequencies, linear ones among them. */
enum { SMOOTHING_SOLVES = 3 };
/* Stretched cells and stiff inclusions take about fifteen. */
enum { MOST_STEPS = 20 };
/* Of x . B x over x . L x, which is about 1/2 for a field that has nothing to do with the
 * positions. Below the first, further steps save fewer iterations than they cost. Below the second,
 * a step that raises it has begun to take out the positions. Above the third, the rotations are of
 * no use. */
static const double GOOD_MISFIT = 0.004, FAIR_MISFIT = 0.04, MOST_MISFIT = 0.15;

typedef struct {
  p7_context *ctx;
  p7_block_matrix stiffness;
  p7_system laplacian; /* borrows the pattern of `stiffness` */
  p7_parts parts;
  double *weight_sums, *sums; /* by part */
  p7_preconditioner *cycle;
  void *rounded[2]; /* an axis of r and z in the cycle's precision */
  p7_geometry_args args;
} search;

static void make_laplacian(search *s) {
  p7_context *ctx = s->ctx;
  p7_geometry_args *args = &s->args;
  p7_system *laplacian = &s->laplacian;
  const int32_t n = s->stiffness.nodes.rows.count;
  laplacian->matrix = p7_block_matrix_graph(ctx, &s->stiffness, &args->laplacian);
  args->free = P7_SCRATCH(ctx, args->stride, uint8_t);
  args->weight = P7_SCRATCH(ctx, n, double);
  p7_launch(ctx, &p7_geometry_mark_kernel, n, args);
  p7_halo_extend(ctx, &laplacian->matrix.halo, args->free, n, sizeof *args->free);
  p7_launch(ctx, &p7_geometry_laplacian_kernel, n, args);
  s->parts = p7_parts_find(ctx, &laplacian->matrix, 0);
  s->weight_sums = P7_SCRATCH(ctx, s->parts.count, double);
  s->sums = P7_SCRATCH(ctx, s->parts.count, double);
  if (p7_agree(ctx))
    p7_parts_sum(ctx, &s->parts, args->weight, NULL, s->weight_sums);
  laplacian->facts = p7_matrix_survey(ctx, &laplacian->matrix);
  laplacian->symmetric = true;
  laplacian->op =
      (p7_operator){.total_rows = laplacian->matrix.rows.total, .singular = s->parts.total == 1};
}

static void make_cycle(search *s) {
  p7_settings settings = p7_settings_default();
  settings.precond = P7_PRECOND_AMG;
  settings.smoother.degree = 1; /* a higher one saves no steps */
  p7_amg_resolve(&settings);
  s->cycle = p7_agree(s->ctx) ? p7_amg_create(s->ctx, &settings, &s->laplacian) : NULL;
}

/* z = L^-1 r, roughly and times a constant. On each part r loses its sum, which L cannot reach, and
 * z its mean. */
static void solve(const search *s) {
  p7_context *ctx = s->ctx;
  const p7_geometry_args *args = &s->args;
  const p7_precision precision = s->cycle->precision;
  const int32_t n = args->k.shape.rows;
  for (int axis = 0; axis < args->k.shape.height; axis++) {
    double *r = args->r + axis * args->stride, *z = args->z + axis * args->stride;
    p7_parts_sum(ctx, &s->parts, r, NULL, s->sums);
    p7_parts_spread(ctx, &s->parts, r, 1, -1, args->weight, s->sums, s->weight_sums);
    p7_vector_convert(ctx, n, precision, s->rounded[0], 1, P7_DOUBLE, r);
    if (p7_agree(ctx))
      s->cycle->apply(ctx, s->cycle, s->rounded[0], s->rounded[1], false);
    p7_vector_convert(ctx, n, P7_DOUBLE, z, 1, precision, s->rounded[1]);
    p7_parts_sum(ctx, &s->parts, z, args->weight, s->sums);
    p7_parts_spread(ctx, &s->parts, z, 1, -1, NULL, s->sums, s->weight_sums);
  }
}

static void add_up(p7_context *ctx, double *sums, int count) {
  p7_sums_take(ctx, sums, count);
  p7_all_reduce(ctx, sums, count, MPI_DOUBLE, MPI_SUM);
}

static void extend(const search *s, double *field) {
  for (int axis = 0; axis < s->args.k.shape.height; axis++)
    p7_halo_extend(s->ctx, &s->stiffness.nodes.halo, field + axis * s->args.stride,
                   s->args.k.shape.rows, sizeof *field);
}

/* p = z + beta p and q = B p, with their sums. */
static void multiply(search *s, double beta, double sums[P7_GEOMETRY_SUMS]) {
  s->args.beta = beta;
  p7_launch(s->ctx, &p7_geometry_direction_kernel, s->args.k.shape.rows, &s->args);
  extend(s, s->args.p);
  p7_launch(s->ctx, &p7_geometry_multiply_kernel, s->args.k.shape.rows, &s->args);
  add_up(s->ctx, sums, P7_GEOMETRY_SUMS);
}

/* Returns the misfit of x. The first step goes from zero to the smooth field. */
static double iterate(search *s) {
  p7_context *ctx = s->ctx;
  p7_geometry_args *args = &s->args;
  const int32_t n = args->k.shape.rows;
  for (args->solves = 0; args->solves < SMOOTHING_SOLVES; args->solves++) {
    p7_launch(ctx, &p7_geometry_load_kernel, n, args);
    solve(s);
  }
  p7_fill_bytes(ctx, args->r, 0, (size_t)(args->stride * args->k.shape.height) * sizeof *args->r);
  double energy = 0, size = 0, beta = 0, rz = INFINITY;
  for (int step = 0;; step++) {
    double sums[P7_GEOMETRY_SUMS];
    multiply(s, beta, sums);
    if (step > 0 && !(sums[P7_GEOMETRY_PBP] > 0))
      return energy / size;
    const double alpha = args->alpha = step ? rz / sums[P7_GEOMETRY_PBP] : 1;
    const double new_energy = energy + alpha * (sums[P7_GEOMETRY_XBP] - sums[P7_GEOMETRY_PR] +
                                                alpha * sums[P7_GEOMETRY_PBP]);
    const double new_size =
        size + alpha * (2 * sums[P7_GEOMETRY_XLP] + alpha * sums[P7_GEOMETRY_PLP]);
    if (energy < FAIR_MISFIT * size && new_energy * size > energy * new_size)
      return energy / size;
    p7_launch(ctx, &p7_geometry_advance_kernel, n, args);
    energy = new_energy;
    size = new_size;
    if (!(energy > GOOD_MISFIT * size) || step == MOST_STEPS)
      return energy / size;
    const double former = rz;
    solve(s);
    p7_launch(ctx, &p7_geometry_dot_kernel, n, args);
    add_up(ctx, &rz, 1);
    beta = rz / former;
  }
}

p7_nodes p7_geometry_find_modes(p7_context *ctx, const p7_system *system) {
  const p7_matrix *m = &system->matrix;
  const int dimension = system->nodes.block_size;
  p7_nodes nodes = {dimension, dimension * (dimension + 1) / 2, NULL};
  nodes.mode = P7_SCRATCH(ctx, (int64_t)nodes.modes * m->rows.count, double);
  const int64_t mark = p7_scratch_mark(ctx);
  search s = {.ctx = ctx, .stiffness = p7_block_matrix_of(ctx, m, dimension, dimension)};
  const p7_matrix *pattern = &s.stiffness.nodes;
  p7_geometry_args *args = &s.args;
  *args = (p7_geometry_args){
      .k = s.stiffness.local,
      .scale = copysign(p7_unit_scale(system->facts.magnitude_max), system->facts.diagonal_max),
      .stride =
          p7_divide_up((int64_t)pattern->rows.count + pattern->halo.ghosts, P7_SLICE) * P7_SLICE,
      .first = m->rows.first / dimension};
  const int64_t values = args->stride * dimension;
  args->x = P7_ZEROS(ctx, P7_USE_SCRATCH, values, double);
  args->p = P7_ZEROS(ctx, P7_USE_SCRATCH, values, double);
  args->q = P7_SCRATCH(ctx, values, double);
  args->r = P7_SCRATCH(ctx, values, double);
  args->z = P7_SCRATCH(ctx, values, double);
  for (int k = 0; k < 2; k++)
    s.rounded[k] = P7_SCRATCH(ctx, pattern->rows.count, double);
  make_laplacian(&s);
  make_cycle(&s);
  const bool fits = s.cycle && iterate(&s) < MOST_MISFIT;
  if (fits) {
    extend(&s, args->x);
    p7_launch(ctx, &p7_geometry_positions_kernel, pattern->rows.count, args);
    p7_modes_set_rigid(ctx, &nodes, m->rows, dimension, args->q);
  }
  if (s.cycle)
    s.cycle->destroy(ctx, s.cycle);
  p7_parts_destroy(ctx, &s.parts);
  p7_block_matrix_destroy(ctx, &s.stiffness);
  p7_scratch_rewind(ctx, mark);
  if (!fits)
    p7_free(ctx, nodes.mode);
  return fits ? nodes : system->nodes;
}
