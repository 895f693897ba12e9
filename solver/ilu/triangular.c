/* z = M^-1 r for M = (D + L) D^-1 (D + U), in two substitutions:
 *
 *   y = D^-1 (r - L y),   z = y - D^-1 U z. */
#include "solver/ilu/triangular.h"

#include "solver/backend/substitute.h"
#include "solver/ilu/triangular_kernels.h"
#include "solver/linalg/vector.h"

static void solve_by_stages(p7_context *ctx, const p7_triangular *t, const void *r, void *z) {
  const p7_kernel *kernel = t->base.precision == P7_SINGLE ? &p7_triangle_solve_kernel_single
                                                           : &p7_triangle_solve_kernel_double;
  for (p7_side side = P7_LOWER; side <= P7_UPPER; side++) {
    const p7_triangle *triangle = &t->side[side];
    p7_triangle_solve_args args = {.start = triangle->start,
                                   .column = triangle->column,
                                   .value = triangle->value,
                                   .inverse = t->inverse,
                                   .r = side == P7_LOWER ? r : NULL,
                                   .z = z};
    p7_schedule_run(ctx, &triangle->schedule, kernel, &args, &args.stage);
  }
}

static void substitute(p7_context *ctx, const p7_triangular *t, p7_side side, const double *known,
                       double *z) {
  const p7_triangle *triangle = &t->side[side];
  P7_LAUNCH(ctx, p7_substitute, t->rows, .order = triangle->schedule.order,
            .start = triangle->start, .column = triangle->column, .value = triangle->value,
            .inverse = t->inverse, .known = known, .divide = side == P7_LOWER, .z = z,
            .width = triangle->schedule.width, .ticket = t->ticket);
}

static void apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot) {
  const p7_triangular *t = (const p7_triangular *)self;
  if (t->halfway) {
    substitute(ctx, t, P7_LOWER, r, t->halfway);
    substitute(ctx, t, P7_UPPER, t->halfway, z);
  } else {
    solve_by_stages(ctx, t, r, z);
  }
  if (dot)
    p7_vector_dot(ctx, self->precision, t->rows, r, z, 0);
}

static void free_entries(p7_context *ctx, p7_triangle *triangle) {
  p7_free(ctx, triangle->start);
  p7_free(ctx, triangle->column);
  p7_free(ctx, triangle->value);
  *triangle = (p7_triangle){.schedule = triangle->schedule};
}

static void destroy(p7_context *ctx, p7_preconditioner *self) {
  p7_triangular *t = (p7_triangular *)self;
  for (p7_side side = P7_LOWER; side <= P7_UPPER; side++) {
    free_entries(ctx, &t->side[side]);
    p7_schedule_destroy(ctx, &t->side[side].schedule);
  }
  p7_free(ctx, t->inverse);
  p7_free(ctx, t->halfway);
  p7_free(ctx, t->ticket);
  p7_free(ctx, t);
}

p7_triangular *p7_triangular_create(p7_context *ctx, int32_t rows, p7_precision precision,
                                    double scale) {
  p7_triangular *t = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, 1, p7_triangular);
  if (t)
    *t = (p7_triangular){
        .base = {.precision = precision, .scale = scale, .apply = apply, .destroy = destroy},
        .rows = rows,
        .inverse = p7_vector_new(ctx, P7_USE_SMOOTHER, precision, rows),
    };
  return t;
}

void p7_triangular_order_by_level(p7_context *ctx, p7_triangular *t, const p7_ilu_rows *factors) {
  for (p7_side side = P7_LOWER; side <= P7_UPPER; side++)
    t->side[side].schedule = p7_schedule_by_level(ctx, factors, side);
  t->halfway = P7_NEW(ctx, P7_USE_SMOOTHER, t->rows, double);
  t->ticket = P7_NEW(ctx, P7_USE_SMOOTHER, 1, int64_t);
}

static void load_side(p7_context *ctx, p7_triangular *t, p7_side side, const p7_ilu_rows *factors,
                      const int32_t *colour) {
  p7_triangle *triangle = &t->side[side];
  const p7_kernel *kernel = t->base.precision == P7_SINGLE ? &p7_triangle_copy_kernel_single
                                                           : &p7_triangle_copy_kernel_double;
  free_entries(ctx, triangle);
  p7_triangle_copy_args args = {.factors = *factors,
                                .colour = colour,
                                .order = triangle->schedule.order,
                                .upper = side == P7_UPPER,
                                .scale = t->base.scale};
  args.start = triangle->start = P7_NEW(ctx, P7_USE_SMOOTHER, (int64_t)t->rows + 1, int64_t);
  p7_launch(ctx, kernel, t->rows, &args);
  triangle->entries = p7_scan(ctx, triangle->start, t->rows);
  args.column = triangle->column = P7_NEW(ctx, P7_USE_SMOOTHER, triangle->entries, int32_t);
  args.value = triangle->value =
      p7_vector_new(ctx, P7_USE_SMOOTHER, t->base.precision, triangle->entries);
  p7_launch(ctx, kernel, t->rows, &args);
}

void p7_triangular_load(p7_context *ctx, p7_triangular *t, const p7_ilu_rows *factors,
                        const int32_t *colour) {
  for (p7_side side = P7_LOWER; side <= P7_UPPER; side++)
    if (t->side[side].schedule.order)
      load_side(ctx, t, side, factors, colour);
  P7_LAUNCH_REAL(ctx, t->base.precision, p7_triangle_invert, t->rows, .factors = *factors,
                 .scale = t->base.scale, .inverse = t->inverse);
}

p7_preconditioner *p7_triangular_finish(p7_context *ctx, p7_triangular *t, const p7_matrix *a,
                                        const char *name) {
  int64_t totals[2] = {t ? t->rows + t->side[P7_LOWER].entries + t->side[P7_UPPER].entries : 0,
                       a->rows.count > 0};
  p7_all_reduce(ctx, totals, 2, MPI_INT64_T, MPI_SUM);
  if (!t)
    return NULL;
  if (!p7_ok(ctx)) {
    destroy(ctx, &t->base);
    return NULL;
  }
  t->base.level_count = 1;
  t->base.levels[0] = (p7_level_facts){a->rows.total, totals[0], (int)totals[1], name};
  return &t->base;
}
