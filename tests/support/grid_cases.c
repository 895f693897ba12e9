#include "tests/support/grid_cases.h"

#include "solver/linalg/vector.h"

static int pick(uint64_t *seed, int choices) {
  return (int)(p7_hash((*seed)++) % (uint64_t)choices);
}

p7_case p7_case_split(p7_case p, int ranks) {
  uint64_t seed = p.seed;
  for (int d = 0; d < 3; d++)
    p.grid.parts[d] = 1;
  for (int factor = 2, d = pick(&seed, 3); ranks > 1; factor++)
    for (; ranks % factor == 0; ranks /= factor, d = (d + 1) % 3)
      p.grid.parts[d] = (int)P7_MIN((int64_t)p.grid.parts[d] * factor, p.grid.cells[d]);
  return p;
}

p7_case p7_case_random(int number, int longest, int ranks) {
  uint64_t seed = 1000 * (uint64_t)number;
  p7_case p = {.variable = number % 2, .seed = seed + 500};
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
  return p7_case_split(p, ranks);
}

p7_case p7_case_with_flow(p7_case p) {
  p.flow = p.variable = true;
  return p;
}

p7_case p7_case_made_of(p7_case p, p7_case_medium kind) {
  p.variable = true;
  p.medium = kind;
  return p;
}

p7_case p7_case_large(int number, int ranks) {
  p7_case p = {{{131, 67, p7_test_on_cuda() ? 70 : 27}, {1, 1, 1}, {1, 1, 1}, {P7_DIRICHLET}},
               number % 2,
               (uint64_t)number,
               false,
               P7_MILD};
  for (int d = 0; d < 3; d++)
    p.grid.boundary[d] = (p7_boundary)((d + number / 2) % 3);
  return p7_case_split(p, ranks);
}

int64_t p7_case_cells(const p7_case *p) {
  return p->grid.cells[0] * p->grid.cells[1] * p->grid.cells[2];
}

double p7_case_k(const p7_case *p, int64_t cell) {
  const int64_t *n = p->grid.cells, layer = cell / n[0] / n[1];
  const double chance =
      p7_hash_unit(p->seed << 32 | (uint64_t)(p->medium == P7_LAYERS ? layer : cell));
  if (p->medium == P7_BLOCKS)
    return (1 + chance / 2) * ((cell % n[0] / 3 + cell / n[0] % n[1] / 3 + layer / 3) % 2 ? 90 : 1);
  if (p->medium == P7_GRAINS)
    return exp(chance) * (chance > 0.88 ? pow(1e4, (chance - 0.88) / 0.12) : 1);
  return p->variable ? exp((p->medium == P7_LAYERS  ? 1
                            : p->medium == P7_ROUGH ? 5
                                                    : 3) *
                           chance)
                     : 1;
}

double p7_case_width(const p7_case *p, int64_t axis, int64_t cell) {
  for (int64_t d = 0; d < axis; d++)
    cell /= p->grid.cells[d];
  return p->flow ? 0.01 * (1 + 0.2 * sin((double)(cell % p->grid.cells[axis] + axis))) : 1;
}

double p7_case_shift(const p7_case *p, int64_t cell) {
  return p->flow ? 1e-3 * p7_hash_unit(p->seed << 33 | (uint64_t)cell) : 0;
}

double *p7_case_zeros(const p7_case *p) {
  double *vector = calloc((size_t)p7_case_cells(p), sizeof *vector);
  if (!vector)
    abort();
  return vector;
}

double *p7_case_noise(const p7_case *p, uint64_t salt) {
  double *vector = p7_case_zeros(p);
  for (int64_t i = 0; i < p7_case_cells(p); i++)
    vector[i] = (float)(p7_hash_unit(salt << 40 | (uint64_t)i) - 0.5);
  return vector;
}

double p7_case_dot(const p7_case *p, const double *x, const double *y) {
  double sum = 0;
  for (int64_t i = 0; i < p7_case_cells(p); i++)
    sum += x[i] * y[i];
  return sum;
}

double *p7_case_multiply(const p7_case *p, const double *x) {
  double *y = p7_case_zeros(p);
  for (int64_t a = 0; a < p7_case_cells(p); a++)
    y[a] = p7_case_shift(p, a) * x[a];
  for (int64_t a = 0; a < p7_case_cells(p); a++)
    for (int64_t face = 0, unit = 1; face < 6;
         unit *= face % 2 ? p->grid.cells[face / 2] : 1, face++) {
      const int64_t d = face / 2, n = p->grid.cells[d], here = a / unit % n;
      const int64_t there = here + (face % 2 ? 1 : -1), b = a + ((there + n) % n - here) * unit;
      const double ka = p7_case_k(p, a) / p7_case_width(p, d, a),
                   kb = p7_case_k(p, b) / p7_case_width(p, d, b);
      const double weight =
          p->grid.weight[d] * p7_case_width(p, (d + 1) % 3, a) * p7_case_width(p, (d + 2) % 3, a);
      const p7_boundary kind = P7_FACE(p->grid.boundary[d], face % 2);
      if ((there >= 0 && there < n) || kind == P7_PERIODIC)
        y[a] += weight * 2 * ka * kb / (ka + kb) * (x[a] - x[b]);
      else if (kind != P7_NEUMANN)
        y[a] += (kind == P7_WALL ? 2 : 1) * weight * ka * x[a];
    }
  return y;
}

int64_t p7_case_global_index(const p7_case *p, const p7_box *box, int64_t i) {
  const int64_t row = i / box->size[0];
  return box->first[0] + i % box->size[0] +
         p->grid.cells[0] * (box->first[1] + row % box->size[1] +
                             p->grid.cells[1] * (box->first[2] + row / box->size[1]));
}

void *p7_case_distribute(p7_context *ctx, const p7_case *p, const double *whole,
                         p7_precision precision) {
  const p7_box box = p7_grid_box(&p->grid, ctx->rank);
  const int64_t n = p7_box_cells(&box);
  double *own = p7_case_zeros(p);
  for (int64_t i = 0; i < n; i++)
    own[i] = whole[p7_case_global_index(p, &box, i)];
  void *part = p7_vector_new(ctx, P7_USE_SCRATCH, precision, n);
  p7_vector_convert(ctx, n, precision, part, 1, P7_DOUBLE, p7_test_to_device(ctx, own, n, 8));
  free(own);
  return part;
}

double *p7_case_collect(p7_context *ctx, const p7_case *p, const void *part,
                        p7_precision precision) {
  const p7_box box = p7_grid_box(&p->grid, ctx->rank);
  const int64_t n = p7_box_cells(&box);
  const void *own = p7_test_to_host(ctx, part, n, p7_precision_size(precision));
  double *whole = p7_case_zeros(p);
  for (int64_t i = 0; i < n; i++)
    whole[p7_case_global_index(p, &box, i)] =
        precision == P7_SINGLE ? ((const float *)own)[i] : ((const double *)own)[i];
  p7_all_reduce(ctx, whole, (int)p7_case_cells(p), MPI_DOUBLE, MPI_SUM);
  return whole;
}

double p7_test_total_sum(p7_context *ctx) {
  double sum = p7_sum_take(ctx);
  p7_all_reduce(ctx, &sum, 1, MPI_DOUBLE, MPI_SUM);
  return sum;
}

void p7_case_assert_same(const p7_case *p, double *found, const double *expected,
                         double tolerance) {
  const double bound =
      tolerance * sqrt(p7_case_dot(p, expected, expected) / (double)p7_case_cells(p));
  for (int64_t i = 0; i < p7_case_cells(p); i++)
    assert_close(found[i], expected[i], bound);
  free(found);
}

static double *new_field(p7_context *ctx, const p7_case *p,
                         double (*at)(const p7_case *, int64_t)) {
  double *k = p7_case_zeros(p);
  for (int64_t i = 0; i < p7_case_cells(p); i++)
    k[i] = at(p, i);
  const int64_t mark = p7_scratch_mark(ctx);
  double *coefficient = p7_case_distribute(ctx, p, k, P7_DOUBLE);
  p7_keep(ctx, coefficient, P7_USE_MATRIX);
  p7_scratch_rewind(ctx, mark);
  free(k);
  return coefficient;
}

p7_grid_fields p7_case_fields(p7_context *ctx, const p7_case *p) {
  p7_grid_fields fields = {.k = p->variable ? new_field(ctx, p, p7_case_k) : NULL,
                           .shift = p->flow ? new_field(ctx, p, p7_case_shift) : NULL};
  for (int64_t d = 0, unit = 1; d < 3 && p->flow; unit *= p->grid.cells[d++]) {
    fields.width[d] = P7_NEW_HOST(ctx, P7_USE_MATRIX, p->grid.cells[d], double);
    for (int64_t i = 0; i < p->grid.cells[d]; i++)
      fields.width[d][i] = p7_case_width(p, d, i * unit);
  }
  return fields;
}

p7_operator *p7_case_stencil(p7_context *ctx, const p7_case *p) {
  p7_operator *stencil = p7_stencil_create(ctx, &p->grid, p7_case_fields(ctx, p));
  assert_ok(ctx);
  return stencil;
}

p7_preconditioner *p7_case_cycle(p7_context *ctx, p7_operator *stencil, p7_precision precision) {
  p7_settings settings = p7_settings_default();
  settings.all_double = precision == P7_DOUBLE;
  return p7_structured_create(ctx, &settings, stencil);
}
