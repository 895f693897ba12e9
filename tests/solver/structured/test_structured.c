/* The stencil against a loop over the whole grid on the host, and the cycle against what defines
 * it, on seeded random grids, boundaries, weights and partitions. */
#include "tests/support/harness.h"

#include "solver/linalg/vector.h"
#include "solver/structured/stage.h"

#include <stdlib.h>

/* Of a variable k. Large grids of these get linear interpolation, the same, Galerkin levels,
 * islands, and linear interpolation with more smoothing. */
typedef enum { MILD, LAYERS, BLOCKS, GRAINS, ROUGH } medium;

typedef struct {
  p7_grid grid;
  bool variable;
  uint64_t seed;
  bool flow; /* it has widths and a shift */
  medium medium;
} problem;

static int pick(uint64_t *seed, int choices) {
  return (int)(p7_hash((*seed)++) % (uint64_t)choices);
}

/* The grid's ranks lie along the axes in turn; those that find no room stay empty. */
static problem split(problem p, int ranks) {
  uint64_t seed = p.seed;
  for (int d = 0; d < 3; d++)
    p.grid.parts[d] = 1;
  for (int factor = 2, d = pick(&seed, 3); ranks > 1; factor++)
    for (; ranks % factor == 0; ranks /= factor, d = (d + 1) % 3)
      p.grid.parts[d] = (int)P7_MIN((int64_t)p.grid.parts[d] * factor, p.grid.cells[d]);
  return p;
}

static problem random_problem(int number, int longest, int ranks) {
  uint64_t seed = 1000 * (uint64_t)number;
  problem p = {.variable = number % 2, .seed = seed + 500};
  for (int d = 0; d < 3; d++) {
    p.grid.cells[d] = 1 + pick(&seed, pick(&seed, 3) ? longest : 3);
    p.grid.boundary[d] = (p7_boundary)pick(&seed, 3);
    p.grid.weight[d] = pick(&seed, 4) ? 1 : pow(10, pick(&seed, 5) - 2);
  }
  const p7_boundary kinds[] = {P7_DIRICHLET, P7_NEUMANN, P7_WALL};
  for (int d = 0; d < 3 && number % 3 == 2; d++)
    if (p.grid.boundary[d] != P7_PERIODIC) {
      const p7_boundary low = kinds[pick(&seed, 3)], high = kinds[pick(&seed, 3)];
      p.grid.boundary[d] = P7_FACES(low, high);
    }
  return split(p, ranks);
}

static problem with_flow(problem p) {
  p.flow = p.variable = true;
  return p;
}

static problem made_of(problem p, medium kind) {
  p.variable = true;
  p.medium = kind;
  return p;
}

/* Large enough for a level on several ranks, and for a GPU's threads to march. */
static problem large_problem(int number, int ranks) {
  problem p = {{{131, 67, p7_test_on_cuda() ? 70 : 27}, {1, 1, 1}, {1, 1, 1}, {P7_DIRICHLET}},
               number % 2,
               (uint64_t)number,
               false,
               MILD};
  for (int d = 0; d < 3; d++)
    p.grid.boundary[d] = (p7_boundary)((d + number / 2) % 3);
  return split(p, ranks);
}

static int64_t cells_of(const problem *p) {
  return p->grid.cells[0] * p->grid.cells[1] * p->grid.cells[2];
}

/* Layers lie across z. */
static double k_at(const problem *p, int64_t cell) {
  const int64_t *n = p->grid.cells, layer = cell / n[0] / n[1];
  const double chance =
      p7_hash_unit(p->seed << 32 | (uint64_t)(p->medium == LAYERS ? layer : cell));
  if (p->medium == BLOCKS)
    return (1 + chance / 2) * ((cell % n[0] / 3 + cell / n[0] % n[1] / 3 + layer / 3) % 2 ? 90 : 1);
  if (p->medium == GRAINS)
    return exp(chance) * (chance > 0.88 ? pow(1e4, (chance - 0.88) / 0.12) : 1);
  return p->variable ? exp((p->medium == LAYERS ? 1 : p->medium == ROUGH ? 5 : 3) * chance) : 1;
}

static double width_at(const problem *p, int64_t axis, int64_t cell) {
  for (int64_t d = 0; d < axis; d++)
    cell /= p->grid.cells[d];
  return p->flow ? 0.01 * (1 + 0.2 * sin((double)(cell % p->grid.cells[axis] + axis))) : 1;
}

static double shift_at(const problem *p, int64_t cell) {
  return p->flow ? 1e-3 * p7_hash_unit(p->seed << 33 | (uint64_t)cell) : 0;
}

static double *new_vector(const problem *p) {
  double *vector = calloc((size_t)cells_of(p), sizeof *vector);
  if (!vector)
    abort();
  return vector;
}

/* Values that a float holds exactly. */
static double *random_vector(const problem *p, uint64_t salt) {
  double *vector = new_vector(p);
  for (int64_t i = 0; i < cells_of(p); i++)
    vector[i] = (float)(p7_hash_unit(salt << 40 | (uint64_t)i) - 0.5);
  return vector;
}

static double dot(const problem *p, const double *x, const double *y) {
  double sum = 0;
  for (int64_t i = 0; i < cells_of(p); i++)
    sum += x[i] * y[i];
  return sum;
}

static double *host_multiply(const problem *p, const double *x) {
  double *y = new_vector(p);
  for (int64_t a = 0; a < cells_of(p); a++)
    y[a] = shift_at(p, a) * x[a];
  for (int64_t a = 0; a < cells_of(p); a++)
    for (int64_t face = 0, unit = 1; face < 6;
         unit *= face % 2 ? p->grid.cells[face / 2] : 1, face++) {
      const int64_t d = face / 2, n = p->grid.cells[d], here = a / unit % n;
      const int64_t there = here + (face % 2 ? 1 : -1), b = a + ((there + n) % n - here) * unit;
      const double ka = k_at(p, a) / width_at(p, d, a), kb = k_at(p, b) / width_at(p, d, b);
      const double weight =
          p->grid.weight[d] * width_at(p, (d + 1) % 3, a) * width_at(p, (d + 2) % 3, a);
      const p7_boundary kind = P7_FACE(p->grid.boundary[d], face % 2);
      if ((there >= 0 && there < n) || kind == P7_PERIODIC)
        y[a] += weight * 2 * ka * kb / (ka + kb) * (x[a] - x[b]);
      else if (kind != P7_NEUMANN)
        y[a] += (kind == P7_WALL ? 2 : 1) * weight * ka * x[a];
    }
  return y;
}

static int64_t global_index(const problem *p, const p7_box *box, int64_t i) {
  const int64_t row = i / box->size[0];
  return box->first[0] + i % box->size[0] +
         p->grid.cells[0] * (box->first[1] + row % box->size[1] +
                             p->grid.cells[1] * (box->first[2] + row / box->size[1]));
}

/* The rank's box of a whole vector, in scratch. */
static void *distribute(p7_context *ctx, const problem *p, const double *whole,
                        p7_precision precision) {
  const p7_box box = p7_grid_box(&p->grid, ctx->rank);
  const int64_t n = p7_box_cells(&box);
  double *own = new_vector(p);
  for (int64_t i = 0; i < n; i++)
    own[i] = whole[global_index(p, &box, i)];
  void *part = p7_vector_new(ctx, P7_USE_SCRATCH, precision, n);
  p7_vector_convert(ctx, n, precision, part, 1, P7_DOUBLE, p7_test_to_device(ctx, own, n, 8));
  free(own);
  return part;
}

static double *collect(p7_context *ctx, const problem *p, const void *part,
                       p7_precision precision) {
  const p7_box box = p7_grid_box(&p->grid, ctx->rank);
  const int64_t n = p7_box_cells(&box);
  const void *own = p7_test_to_host(ctx, part, n, p7_precision_size(precision));
  double *whole = new_vector(p);
  for (int64_t i = 0; i < n; i++)
    whole[global_index(p, &box, i)] =
        precision == P7_SINGLE ? ((const float *)own)[i] : ((const double *)own)[i];
  p7_all_reduce(ctx, whole, (int)cells_of(p), MPI_DOUBLE, MPI_SUM);
  return whole;
}

static double total_sum(p7_context *ctx) {
  double sum = p7_sum_take(ctx);
  p7_all_reduce(ctx, &sum, 1, MPI_DOUBLE, MPI_SUM);
  return sum;
}

/* Frees `found`. */
static void assert_same(const problem *p, double *found, const double *expected, double tolerance) {
  const double bound = tolerance * sqrt(dot(p, expected, expected) / (double)cells_of(p));
  for (int64_t i = 0; i < cells_of(p); i++)
    assert_close(found[i], expected[i], bound);
  free(found);
}

static double *new_field(p7_context *ctx, const problem *p,
                         double (*at)(const problem *, int64_t)) {
  double *k = new_vector(p);
  for (int64_t i = 0; i < cells_of(p); i++)
    k[i] = at(p, i);
  const int64_t mark = p7_scratch_mark(ctx);
  double *coefficient = distribute(ctx, p, k, P7_DOUBLE);
  p7_keep(ctx, coefficient, P7_USE_MATRIX);
  p7_scratch_rewind(ctx, mark);
  free(k);
  return coefficient;
}

static p7_grid_fields new_fields(p7_context *ctx, const problem *p) {
  p7_grid_fields fields = {.k = p->variable ? new_field(ctx, p, k_at) : NULL,
                           .shift = p->flow ? new_field(ctx, p, shift_at) : NULL};
  for (int64_t d = 0, unit = 1; d < 3 && p->flow; unit *= p->grid.cells[d++]) {
    fields.width[d] = P7_NEW_HOST(ctx, P7_USE_MATRIX, p->grid.cells[d], double);
    for (int64_t i = 0; i < p->grid.cells[d]; i++)
      fields.width[d][i] = width_at(p, d, i * unit);
  }
  return fields;
}

static p7_operator *new_stencil(p7_context *ctx, const problem *p) {
  p7_operator *stencil = p7_stencil_create(ctx, &p->grid, new_fields(ctx, p));
  assert_ok(ctx);
  return stencil;
}

static p7_preconditioner *new_cycle(p7_context *ctx, p7_operator *stencil, p7_precision precision) {
  p7_settings settings = p7_settings_default();
  settings.all_double = precision == P7_DOUBLE;
  return p7_structured_create(ctx, &settings, stencil);
}

static void check_advance(p7_context *ctx, const problem *p, p7_operator *op, p7_advance step,
                          const double *direction, const double *product) {
  double *x = random_vector(p, 2), *r = random_vector(p, 3);
  const p7_step_length length = {.alpha = 0.3, .scale = 4};
  p7_step_length *on_device = P7_SCRATCH(ctx, 1, p7_step_length);
  p7_upload(ctx, on_device, &length, sizeof length);
  step.length = on_device;
  step.x = distribute(ctx, p, x, P7_DOUBLE);
  step.r = distribute(ctx, p, r, P7_DOUBLE);
  step.scaled = p7_vector_new(ctx, P7_USE_SCRATCH, step.precision, op->rows);
  op->advance(ctx, op, &step);
  for (int64_t i = 0; i < cells_of(p); i++) {
    x[i] += length.alpha * direction[i];
    r[i] -= length.alpha * product[i];
  }
  assert_close(total_sum(ctx), dot(p, r, r), 1e-11 * dot(p, r, r));
  assert_same(p, collect(ctx, p, step.x, P7_DOUBLE), x, 1e-13);
  assert_same(p, collect(ctx, p, step.r, P7_DOUBLE), r, 1e-12);
  for (int64_t i = 0; i < cells_of(p); i++)
    r[i] *= length.scale;
  assert_same(p, collect(ctx, p, step.scaled, step.precision), r, 1e-6);
  free(x);
  free(r);
}

static void check_stencil(p7_context *ctx, problem p, p7_precision precision) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_operator *op = new_stencil(ctx, &p);
  double *x = random_vector(&p, 1), *expected = host_multiply(&p, x);
  const double energy = dot(&p, x, expected);
  const void *part = distribute(ctx, &p, x, precision);
  double *y = P7_SCRATCH(ctx, op->rows, double);
  op->multiply(ctx, op, precision, part, y, false);
  assert_same(&p, collect(ctx, &p, y, P7_DOUBLE), expected, 1e-12);
  op->multiply(ctx, op, precision, part, NULL, true);
  assert_close(total_sum(ctx), energy, (precision == P7_SINGLE ? 1e-6 : 1e-11) * energy);
  check_advance(ctx, &p, op, (p7_advance){.precision = precision, .p = part}, x, expected);
  p7_stencil_destroy(ctx, op);
  p7_scratch_rewind(ctx, mark);
  free(x);
  free(expected);
}

static void stencil_is_the_defined_operator(void **state) {
  p7_context *ctx = *state;
  for (int number = 0; number < 60; number++)
    check_stencil(ctx, random_problem(number, 9, ctx->ranks), number % 4 / 2);
  for (int number = 0; number < 20; number++)
    check_stencil(ctx, with_flow(random_problem(number, 9, ctx->ranks)), number % 2);
  for (int number = 0; number < 2; number++)
    check_stencil(ctx, large_problem(number, ctx->ranks), P7_SINGLE);
}

/* The cycle's approximation of the inverse of A times r. */
static double *precondition(p7_context *ctx, const problem *p, const double *r,
                            p7_precision precision) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_operator *op = new_stencil(ctx, p);
  p7_preconditioner *cycle = new_cycle(ctx, op, precision);
  assert_ok(ctx);
  void *part = p7_vector_new(ctx, P7_USE_SCRATCH, precision, op->rows);
  cycle->apply(ctx, cycle, distribute(ctx, p, r, precision), part, true);
  double *z = collect(ctx, p, part, precision);
  assert_close(total_sum(ctx), dot(p, r, z), 1e-5 * dot(p, r, z));
  for (int64_t i = 0; i < cells_of(p); i++)
    z[i] *= cycle->scale;
  cycle->destroy(ctx, cycle);
  p7_stencil_destroy(ctx, op);
  p7_scratch_rewind(ctx, mark);
  return z;
}

static p7_context *open_alone(void) {
  p7_context *alone = malloc(sizeof *alone);
  if (!alone)
    abort();
  p7_context_init(alone, MPI_COMM_SELF);
  p7_backend_open_cpu(alone, 1);
  return alone;
}

static void close_alone(p7_context *alone) {
  p7_backend_close(alone);
  free(alone);
}

static void check_cycle(p7_context *ctx, p7_context *alone, problem p, p7_precision precision) {
  const problem whole = split(p, 1);
  double *error = random_vector(&p, 4), *r = host_multiply(&p, error);
  double *z = precondition(alone, &whole, r, P7_DOUBLE);
  assert_same(&p, precondition(ctx, &p, r, precision), z, precision == P7_SINGLE ? 1e-3 : 1e-9);

  double *other = random_vector(&p, 5), *other_r = host_multiply(&p, other);
  double *other_z = precondition(alone, &whole, other_r, P7_DOUBLE);
  assert_close(dot(&p, other_r, z), dot(&p, r, other_z),
               1e-11 * sqrt(dot(&p, r, z) * dot(&p, other_r, other_z)));

  const double before = dot(&p, error, r);
  for (int64_t i = 0; i < cells_of(&p); i++)
    error[i] -= z[i];
  double *left = host_multiply(&p, error);
  assert_true(dot(&p, error, left) <= 0.05 * before);
  double *vectors[] = {error, r, z, other, other_r, other_z, left};
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    free(vectors[k]);
}

static void cycle_is_symmetric_contracts_and_ignores_the_partition(void **state) {
  p7_context *ctx = *state, *alone = open_alone();
  for (int number = 0; number < 48; number++)
    check_cycle(ctx, alone, random_problem(number, 14, ctx->ranks), number % 4 / 2);
  for (int number = 0; number < 12; number++)
    check_cycle(ctx, alone, with_flow(random_problem(number, 14, ctx->ranks)), number % 2);
  ctx->gpu_layout = false; /* nothing is fused */
  for (int number = 0; number < 24; number++)
    check_cycle(ctx, alone, made_of(random_problem(number, 14, ctx->ranks), BLOCKS + number % 2),
                number % 4 / 2);
  check_cycle(ctx, alone, made_of(large_problem(0, ctx->ranks), BLOCKS), P7_SINGLE);
  for (int number = 0; number < 4; number += 3)
    check_cycle(ctx, alone, large_problem(number, ctx->ranks), P7_SINGLE);
  ctx->gpu_layout = ctx->device != NULL;
  close_alone(alone);
}

/* Boxes that are thick enough to overlap on two levels, and thin ones that must be gathered. */
static void overlapping_levels_ignore_the_partition(void **state) {
  p7_context *ctx = *state, *alone = open_alone();
  const p7_grid grids[] = {{{75, 67, 61}, .weight = {1, 1, 1}},
                           {{701, 650, 1}, .weight = {1, 1, 1}},
                           {{14, 190, 190}, .weight = {300, 1, 1}}};
  for (int number = 0; number <= P7_COUNT_OF(grids); number++) {
    problem p = {.grid = grids[number % 3], .variable = number == 3};
    for (int d = 0; d < 3; d++) {
      p.grid.boundary[d] = (p7_boundary)((d + number + P7_PERIODIC) % 3);
      p.grid.parts[d] = d == 0 ? ctx->ranks : 1;
    }
    const problem whole = split(p, 1);
    double *r = random_vector(&p, 7), *z = precondition(alone, &whole, r, P7_DOUBLE);
    ctx->self_halos = ctx->ranks == 1;
    assert_same(&p, precondition(ctx, &p, r, P7_DOUBLE), z, 1e-9);
    ctx->gpu_layout = true; /* a GPU updates the last overlap early */
    assert_same(&p, precondition(ctx, &p, r, P7_DOUBLE), z, 1e-9);
    ctx->gpu_layout = ctx->device != NULL;
    ctx->self_halos = false;
    free(r);
    free(z);
  }
  close_alone(alone);
}

/* The reference is one CPU's. It fuses only the finest level; and for a rough k, whose smoother
 * has the same degree either way, not even that. */
static void check_fused_cycle(p7_context *ctx, p7_context *alone, problem p) {
  const problem whole = split(p, 1);
  double *error = random_vector(&p, 8), *r = host_multiply(&p, error);
  double *z = precondition(alone, &whole, r, p.medium == ROUGH ? P7_DOUBLE : P7_SINGLE);
  assert_same(&p, precondition(ctx, &p, r, P7_SINGLE), z,
              p.medium == ROUGH ? 1e-2
              : p.variable      ? 2e-3
                                : 1e-4);
  const double before = dot(&p, error, r);
  for (int64_t i = 0; i < cells_of(&p); i++)
    error[i] -= z[i];
  double *left = host_multiply(&p, error);
  assert_true(dot(&p, error, left) <= (p.variable ? 1e-2 : 2e-4) * before);
  double *vectors[] = {error, r, z, left};
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    free(vectors[k]);
}

/* Sizes at which a GPU's tiles overlap in each way, with each kind of face on each axis. */
static void fused_smoothers_match_separate_passes(void **state) {
  p7_context *ctx = *state, *alone = open_alone();
  const int boxes[][3] = {{60, 28, 16}, {61, 29, 17}, {115, 50, 23}, {122, 57, 34}, {64, 75, 21}};
  ctx->gpu_layout = alone->gpu_layout = true;
  for (int turn = 0; turn < 2 * P7_COUNT_OF(boxes) - 2; turn++) {
    const int number = turn % P7_COUNT_OF(boxes);
    if (!ctx->device && (number == 2 || number == 4)) /* the CPU has no tiles */
      continue;
    problem p = {.grid.weight = {1, 1.2, 0.9}, .variable = turn != number};
    p.medium = !p.variable ? MILD : number == 1 ? GRAINS : ROUGH;
    for (int d = 0; d < 3; d++) {
      const p7_boundary kinds[] = {P7_PERIODIC, P7_DIRICHLET, P7_NEUMANN, P7_WALL, P7_PERIODIC};
      p.grid.boundary[d] = kinds[(number + d) % P7_COUNT_OF(kinds)];
      p.grid.parts[d] = d == (number + 2) % 3 ? ctx->ranks : 1;
      p.grid.cells[d] = (int64_t)boxes[number][d] * p.grid.parts[d];
    }
    for (int looped = 0; looped <= (ctx->ranks == 1); looped++) {
      ctx->self_halos = looped;
      check_fused_cycle(ctx, alone, p);
    }
  }
  ctx->gpu_layout = ctx->device != NULL;
  ctx->self_halos = false;
  close_alone(alone);
}

static void halos_to_oneself_change_nothing(void **state) {
  p7_context *ctx = *state, *alone = open_alone();
  ctx->self_halos = ctx->ranks == 1;
  for (int number = 48; number < 96 && ctx->self_halos; number++) {
    const problem p = random_problem(number, 14, 1);
    ctx->gpu_layout = ctx->device || number % 4 < 2;
    check_stencil(ctx, p, P7_DOUBLE);
    check_cycle(ctx, alone, p, P7_DOUBLE);
  }
  assert_true(!ctx->self_halos || p7_timers_counts(ctx).exchanges > 0);
  ctx->gpu_layout = ctx->device != NULL;
  ctx->self_halos = false;
  close_alone(alone);
}

/* Carries a vector of a variable problem's stage to the stage before it. */
static double *host_prolong(const problem *p, const p7_grid_stage *stage, const double *coarse) {
  const int d = stage->move, *size = stage->next->weights.brick.size;
  const p7_axis axis = stage->layout.axes[d];
  const double *interpolation = stage->interpolation.data;
  double *fine = new_vector(p);
  for (int64_t i = 0; i < p7_volume(stage->weights.brick.size); i++) {
    int at[3];
    p7_unflatten(stage->weights.brick.size, i, at);
    const int above = p7_axis_kept_before(axis, at[d]);
    const double w = p7_axis_keeps(axis, at[d]) ? 0 : interpolation[i];
    for (int point = above - 1; point <= above; point++) {
      at[d] = axis.boundary == P7_PERIODIC ? (point + size[d]) % size[d] : point;
      if (at[d] >= 0 && at[d] < size[d])
        fine[i] += (point < above ? w : 1 - w) * coarse[p7_flatten(size, at[0], at[1], at[2])];
    }
  }
  return fine;
}

static double stored_energy(const p7_grid_stage *level, const double *u) {
  const p7_brick *brick = &level->weights.brick;
  double energy = 0;
  for (int64_t entry = 0; entry < P7_DIRECTIONS * p7_volume(brick->size); entry++) {
    const int64_t i = entry / P7_DIRECTIONS;
    int at[3], to[3], step[3];
    bool wall = false;
    p7_unflatten(brick->size, i, at);
    for (int d = 0; d < 3; d++) {
      step[d] = p7_direction_step((int)(entry % P7_DIRECTIONS), d);
      to[d] = (at[d] + step[d] + brick->size[d]) % brick->size[d];
      wall |= to[d] != at[d] + step[d] && !brick->wraps[d];
    }
    if (entry % P7_DIRECTIONS != P7_CENTRE)
      energy += ((double *)level->weights.values)[p7_stored_index(brick->size, at, step)] * u[i] *
                (u[i] - (wall ? 0 : u[p7_flatten(brick->size, to[0], to[1], to[2])]));
  }
  return energy;
}

static double *host_prolong_from(const problem *p, const p7_grid_stage *stage,
                                 const p7_grid_stage *level) {
  if (stage == level)
    return random_vector(p, 6);
  double *coarse = host_prolong_from(p, stage->next, level), *fine = host_prolong(p, stage, coarse);
  free(coarse);
  return fine;
}

static void coarse_operators_are_galerkin_products(void **state) {
  (void)state;
  p7_context *alone = open_alone();
  int checked = 0;
  for (int number = 1; number < 80; number += 2) {
    const problem p = made_of(random_problem(number, 14, 1), BLOCKS);
    const p7_structured *cycle =
        (p7_structured *)new_cycle(alone, new_stencil(alone, &p), P7_DOUBLE);
    assert_ok(alone);
    for (const p7_grid_stage *level = cycle->finest->next; level; level = level->next) {
      if (level->degree == 0 || cycle->linear)
        continue;
      checked++;
      double *u = random_vector(&p, 6), *x = host_prolong_from(&p, cycle->finest, level);
      double *y = host_multiply(&p, x);
      const double energy = cycle->base.scale * dot(&p, x, y);
      assert_close(stored_energy(level, u), energy, 1e-9 * fabs(energy) + 1e-14);
      free(u);
      free(x);
      free(y);
    }
  }
  assert_true(checked > 60);
  close_alone(alone);
}

/* The resistance across the layers between two points of the finest grid, or -1 and its length for
 * the Dirichlet faces. */
static double resistance_between(const problem *p, int low, int high) {
  const int64_t n = p->grid.cells[2], plane = cells_of(p) / n;
  double sum = 0;
  for (int64_t end = 2 * (int64_t)low + 1; end <= 2 * (int64_t)high; end++) {
    const int64_t layer = (end + 2) / 2 - 1;
    const bool periodic = p->grid.boundary[2] == P7_PERIODIC;
    sum += 0.5 / k_at(p, plane * (periodic ? (layer + n) % n : P7_MIN(P7_MAX(layer, 0), n - 1)));
  }
  return sum;
}

static void coarse_faces_are_exact_across_layers(void **state) {
  (void)state;
  p7_context *alone = open_alone();
  for (int n = 17; n < 41; n++) {
    const p7_boundary ends = n % 4 < 2 ? P7_DIRICHLET : P7_PERIODIC;
    const problem p = made_of(
        (problem){.grid = {{9, 6, n}, {1, 1, 1}, {1, 1, 1}, {P7_NEUMANN, P7_PERIODIC, ends}}},
        LAYERS);
    const p7_structured *cycle =
        (p7_structured *)new_cycle(alone, new_stencil(alone, &p), P7_DOUBLE);
    assert_ok(alone);
    assert_true(cycle->linear);
    for (const p7_grid_stage *level = cycle->finest->next; level->next; level = level->next) {
      const int *size = level->own.size;
      const p7_axis axis = level->layout.axes[2];
      double total[41] = {0};
      for (int i = 0, at[3]; i < p7_volume(size) * 2; i++) {
        p7_unflatten(size, i / 2, at);
        if (i % 2 || at[2] == 0)
          total[at[2] + i % 2] +=
              ((double *)level->weights.faces)[p7_face_index(size, at, 2, i % 2)];
      }
      for (int face = 0; face <= size[2]; face++)
        assert_close(total[face] * resistance_between(&p, (int)p7_axis_position(axis, face - 1),
                                                      (int)p7_axis_position(axis, face)),
                     9 * 6 * cycle->base.scale, 1e-10);
    }
  }
  close_alone(alone);
}

/* The sum of v over the cells that weights above the threshold connect with this one. */
static double flood(const problem *p, const double *v, double threshold, int64_t a, double *seen) {
  double sum = v[a];
  seen[a] = 1;
  for (int64_t face = 0, unit = 1; face < 6;
       unit *= face % 2 ? p->grid.cells[face / 2] : 1, face++) {
    const int64_t n = p->grid.cells[face / 2], here = a / unit % n;
    const int64_t there = here + (face % 2 ? 1 : -1), b = a + ((there + n) % n - here) * unit;
    const bool inside = (there >= 0 && there < n) || p->grid.boundary[face / 2] == P7_PERIODIC;
    if (inside && seen[b] == 0 && 2 / (1 / k_at(p, a) + 1 / k_at(p, b)) > threshold)
      sum += flood(p, v, threshold, b, seen);
  }
  return sum;
}

static void islands_are_the_connected_cells_on_any_partition(void **state) {
  p7_context *ctx = *state;
  const p7_grid grid = {
      {15, 13, 14}, {1, 1, 1}, {1, 1, 1}, {P7_PERIODIC, P7_DIRICHLET, P7_PERIODIC}};
  for (uint64_t seed = 0; seed < 3; seed++) {
    const int64_t mark = p7_scratch_mark(ctx);
    const problem p = split(made_of((problem){.grid = grid, .seed = seed}, GRAINS), ctx->ranks);
    const p7_box box = p7_grid_box(&p.grid, ctx->rank);
    p7_operator *op = new_stencil(ctx, &p);
    p7_preconditioner *cycle = new_cycle(ctx, op, P7_DOUBLE);
    p7_islands *islands = ((p7_structured *)cycle)->finest->islands;
    assert_non_null(islands);
    double *v = random_vector(&p, 8);
    p7_island_sums_take(ctx, &islands->sums, distribute(ctx, &p, v, P7_DOUBLE), NULL,
                        islands->residual);
    const p7_island_nodes *nodes = &islands->nodes;
    const double *sums = p7_test_to_host(ctx, islands->residual, islands->sums.count, sizeof *sums);
    const int32_t *cell = p7_test_to_host(ctx, nodes->cell, nodes->count, sizeof *cell);
    const int32_t *island = p7_test_to_host(ctx, nodes->island, nodes->count, sizeof *island);
    for (int node = 0, tier = 0; node < nodes->count; node++) {
      tier = node > 0 && cell[node] == cell[node - 1] ? tier + 1 : 0;
      const double threshold = islands->rigid_weight / cycle->scale * pow(8, tier - P7_RIGID_TIER);
      double *seen = new_vector(&p);
      assert_close(sums[island[node]],
                   flood(&p, v, threshold, global_index(&p, &box, cell[node]), seen), 1e-12);
      free(seen);
    }
    assert_true(p7_all_sum(ctx, nodes->count) > cells_of(&p) / 20);
    assert_true(ctx->ranks == 1 || p7_all_sum(ctx, islands->sums.halo.ghosts) > 0);
    cycle->destroy(ctx, cycle);
    p7_stencil_destroy(ctx, op);
    p7_scratch_rewind(ctx, mark);
    free(v);
  }
}

static void any_allocation_may_fail_on_one_rank(void **state) {
  p7_context *ctx = *state;
  for (int variable = 0; variable < 5; variable++) {
    const problem p = split((problem){{{7, 6, 2}, {1, 1, 1}, {1, 1, 1}, {P7_PERIODIC}},
                                      .variable = variable,
                                      .flow = variable == 2,
                                      .medium = variable < 3 ? MILD : BLOCKS + variable % 3},
                            ctx->ranks);
    bool failed = true;
    for (int64_t nth = 1; failed; nth++) {
      const p7_grid_fields fields = new_fields(ctx, &p);
      ctx->arena.refuse_at = ctx->rank == 0 ? ctx->arena.serial + nth : 0;
      p7_operator *op = p7_stencil_create(ctx, &p.grid, fields);
      p7_preconditioner *cycle = op ? new_cycle(ctx, op, P7_SINGLE) : NULL;
      failed = !cycle;
      assert_int_equal(ctx->failure.status, failed ? P7_OUT_OF_MEMORY : P7_OK);
      assert_true(failed || nth > 10);
      if (cycle)
        cycle->destroy(ctx, cycle);
      p7_stencil_destroy(ctx, op);
      assert_int_equal(ctx->arena.block_count, 0);
      ctx->arena.refuse_at = 0;
      p7_recover(ctx);
    }
  }
}

static void grids_beyond_the_indices_are_refused(void **state) {
  p7_context *ctx = *state;
  const int64_t cells[2][3] = {{1, 1, 1LL << 32}, {50000, 50000, 1}};
  for (int k = 0; k < 2; k++) {
    const p7_grid grid = {{cells[k][0], cells[k][1], cells[k][2]}, {1, 1, 1}, {1, 1, 1}, {0}};
    assert_null(p7_stencil_create(ctx, &grid, (p7_grid_fields){0}));
    assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
    assert_int_equal(ctx->arena.block_count, 0);
    p7_recover(ctx);
  }
}

P7_SUITE(structured, P7_TEST(stencil_is_the_defined_operator),
         P7_TEST(cycle_is_symmetric_contracts_and_ignores_the_partition),
         P7_TEST(overlapping_levels_ignore_the_partition), P7_TEST(halos_to_oneself_change_nothing),
         P7_TEST(fused_smoothers_match_separate_passes),
         P7_TEST(coarse_operators_are_galerkin_products),
         P7_TEST(coarse_faces_are_exact_across_layers),
         P7_TEST(islands_are_the_connected_cells_on_any_partition),
         P7_TEST(any_allocation_may_fail_on_one_rank),
         P7_TEST(grids_beyond_the_indices_are_refused))
