/* Takes the box cube by cube, each with the layers around it. */
#include "solver/backend/sweeps.h"

enum { CUBE = 8, SPAN = CUBE + 2 * P7_SWEEPS };

typedef struct {
  const p7_sweeps_args *a;
  int first[3], span[3];
  float f[SPAN * SPAN * SPAN], u[2][SPAN * SPAN * SPAN];
} cube;

/* Takes `at` over the cells that are at least `inset` layers inside. */
#define FOR_CELLS(c, inset)                                                                        \
  for (int at[3] = {0, 0, (inset)}; at[2] < (c)->span[2] - (inset); at[2]++)                       \
    for (at[1] = (inset); at[1] < (c)->span[1] - (inset); at[1]++)                                 \
      for (at[0] = (inset); at[0] < (c)->span[0] - (inset); at[0]++)

static int item_of(const int at[3]) {
  return at[0] + SPAN * (at[1] + SPAN * at[2]);
}

static float value_at(const cube *c, const p7_sweeps_part *parts, const int at[3]) {
  p7_sweeps_part part;
  const float *value = p7_sweeps_find(parts, c->a->size, c->first[0] + at[0], c->first[1] + at[1],
                                      c->first[2] + at[2], &part);
  return value ? *value : 0;
}

/* f - A u, which a sweep multiplies by its step and by `factor`. */
typedef struct {
  float residual, factor;
} row_result;

static row_result separable_row(const cube *c, const float *u, const int at[3]) {
  float per_mass = 1, diagonal = 0, product = 0;
  for (int d = 0, unit = 1; d < 3; d++, unit *= SPAN) {
    const p7_sweeps_point row = c->a->points[d][c->first[d] + at[d]];
    per_mass *= row.per_mass;
    diagonal += row.diagonal;
    product += u ? row.diagonal * u[0] - row.below * u[-unit] - row.above * u[unit] : 0;
  }
  return (row_result){c->f[item_of(at)] - (per_mass > 0 ? product / per_mass : 0),
                      c->a->kind == P7_SWEEPS_UNIFORM ? per_mass : per_mass / diagonal};
}

static p7_sweeps_cell cell_at(const cube *c, int i, int j, int k) {
  return c->a
      ->cells[p7_sweeps_cell_index(c->a->size, c->first[0] + i, c->first[1] + j, c->first[2] + k)];
}

static row_result faces_row(const cube *c, const float *u, const int at[3]) {
  const p7_sweeps_cell own = cell_at(c, at[0], at[1], at[2]);
  row_result row = {c->f[item_of(at)], p7_sweeps_half(own.z_inverse, 1)};
  for (int d = 0, unit = 1; d < 3 && u; d++, unit *= SPAN) {
    const p7_sweeps_cell lower = cell_at(c, at[0] - (d == 0), at[1] - (d == 1), at[2] - (d == 2));
    row.residual -= p7_sweeps_weight(lower, d) * (u[0] - u[-unit]) +
                    p7_sweeps_weight(own, d) * (u[0] - u[unit]);
  }
  return row;
}

/* u + step D^-1 (f - A u); or f - A u for a step of 0. NULL stands for u = 0. */
static float sweep_at(const cube *c, const float *u, float step, const int at[3]) {
  const float *centre = u ? u + item_of(at) : NULL;
  const row_result row = (c->a->kind == P7_SWEEPS_FACES ? faces_row : separable_row)(c, centre, at);
  return step == 0 ? row.residual : (u ? *centre : 0) + step * row.factor * row.residual;
}

/* Returns the cube's part of f . out. */
static double sweep_cube(cube *c) {
  const p7_sweeps_args *a = c->a;
  const int from_zero = a->residual != NULL;
  FOR_CELLS(c, 0) {
    c->f[item_of(at)] = value_at(c, a->f, at);
    c->u[from_zero][item_of(at)] =
        from_zero ? sweep_at(c, NULL, a->step[0], at) : value_at(c, a->u, at);
  }
  for (int s = from_zero; s < P7_SWEEPS; s++)
    FOR_CELLS(c, s + 1 - from_zero) {
      c->u[(s + 1) % 2][item_of(at)] = sweep_at(c, c->u[s % 2], a->step[s], at);
    }
  const float *u = c->u[P7_SWEEPS % 2];
  double sum = 0;
  FOR_CELLS(c, P7_SWEEPS) {
    const int64_t line = (int64_t)(c->first[2] + at[2]) * a->size[1] + c->first[1] + at[1];
    const int64_t cell = line * a->size[0] + c->first[0] + at[0];
    a->out[cell] = u[item_of(at)];
    sum += (double)c->f[item_of(at)] * u[item_of(at)];
    if (from_zero)
      a->residual[cell] = sweep_at(c, u, 0, at);
  }
  return sum;
}

/* All cubes count as outer tiles. */
static void sweeps(const void *args, int64_t begin, int64_t end, double *sum) {
  cube c = {.a = args};
  const int *size = c.a->size;
  (void)end;
  if (begin > 0 || c.a->tiles == P7_INNER_TILES)
    return;
  for (int at[3] = {0}; at[2] < size[2]; at[2] += CUBE)
    for (at[1] = 0; at[1] < size[1]; at[1] += CUBE)
      for (at[0] = 0; at[0] < size[0]; at[0] += CUBE) {
        for (int d = 0; d < 3; d++) {
          c.first[d] = at[d] - P7_SWEEPS;
          c.span[d] = P7_MIN(CUBE, size[d] - at[d]) + 2 * P7_SWEEPS;
        }
        const double part = sweep_cube(&c);
        sum[0] += c.a->sum ? part : 0;
      }
}

/* The grain keeps all cells in one task. */
p7_cuda_entry p7_sweeps_cuda;
const p7_kernel p7_sweeps_kernel = {"p7_fused_smoother", sweeps, P7_IF_CUDA(p7_sweeps_cuda),
                                    INT32_MAX};
