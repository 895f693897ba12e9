/* Block preconditioners for K = [A B1; B2 C] (Murphy, Golub and Wathen, SIAM J. Sci. Comput. 21,
 * 2000). With the Schur complement S = C - B2 A^-1 B1,
 *
 *   [|A| 0; 0 |S|] leaves three eigenvalues, and suits MINRES;   [A B1; 0 S] leaves one.
 *
 * Multigrid stands for the inverse of A. That of S depends on the constraints.
 *
 * Many sparse ones: with D the diagonal of A, u = A^-1 D 1 and S(W) = C - B2 W B1,
 *
 *   S^-1 ~ S(u / D)^-1 + diag(S(1 / D))^-1 - diag(S(u / D))^-1,
 *
 * where multigrid gives the first term. That term is right for smooth pressures, and alone exact in
 * Darcy's flow, where u = 1. The second is the inverse mass matrix that suits rough ones in
 * Stokes's. Cahouet and Chabard (Int. J. Numer. Methods Fluids 8, 1988) add the two for a time
 * step.
 *
 * A border of a few rows, which may be dense: S is computed from a cycle for each and inverted, so
 * no such row enters a product. A may then be singular, or have constraints of its own. */
#include "solver/indefinite/schur.h"

#include "solver/indefinite/block.h"
#include "solver/indefinite/schur_kernels.h"
#include "solver/indefinite/split.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/vector.h"

/* Of the diagonal. It makes a singular block under a border regular, and S makes up for any such
 * amount (Greif and Schoetzau, Electron. Trans. Numer. Anal. 22, 2006). This one lies below the
 * other eigenvalues and far above rounding. */
static const double BORDER_LIFT = 1e-9;
/* A border around a saddle point whose complement is one too. */
enum { MOST_DEPTH = 3 };

typedef struct {
  p7_preconditioner base;
  p7_system *system;
  p7_split split;
  bool definite;
  p7_block_solver block[2]; /* sign A, and -sign S or its smooth part */
  double *r[2], *z[2];
  double *rough;   /* the diagonal terms of the inverse of -sign S; NULL for a border */
  double *product; /* of the system's length */
} schur;

typedef struct {
  const p7_settings *settings;
  int depth;
  double lift;
} recipe;

static int32_t rows_of(const schur *self, int kind) {
  return self->split.range[kind].count;
}

static void multiply(p7_context *ctx, schur *self, const double *z) {
  self->system->op.multiply(ctx, &self->system->op, P7_DOUBLE, z, self->product, false);
}

static void clear(p7_context *ctx, const schur *self, double *z) {
  p7_fill_bytes(ctx, z, 0, (size_t)self->system->op.rows * sizeof *z);
}

/* Sets one kind's rows of z to `factor` times its block's inverse times r, or r - the product. */
static void solve_kind(p7_context *ctx, schur *self, int kind, double factor, const double *r,
                       bool less_product, double *z) {
  const int32_t n = rows_of(self, kind), *row = self->split.row[kind];
  if (less_product)
    P7_LAUNCH(ctx, p7_collect_kind, n, row, r, self->product, self->r[kind]);
  else
    p7_vector_gather(ctx, n, sizeof *r, self->r[kind], r, row);
  p7_block_solve(ctx, &self->block[kind], self->r[kind], self->z[kind]);
  P7_LAUNCH(ctx, p7_spread_kind, n, row, self->z[kind], factor, z,
            kind == P7_CONSTRAINT ? self->rough : NULL, self->r[kind]);
}

/* Under a border, A's inverse may be huge on a null vector. The lower factor of K's block LU
 * factorisation cancels that. */
static void apply(p7_context *ctx, p7_preconditioner *base, const void *r, void *z, bool dot) {
  schur *self = (schur *)base;
  const double sign = self->split.sign;
  if (self->definite) {
    solve_kind(ctx, self, P7_PRIMAL, 1, r, false, z);
    solve_kind(ctx, self, P7_CONSTRAINT, 1, r, false, z);
  } else {
    if (self->split.is_border) {
      clear(ctx, self, z);
      solve_kind(ctx, self, P7_PRIMAL, sign, r, false, z);
      multiply(ctx, self, z);
    }
    clear(ctx, self, z);
    solve_kind(ctx, self, P7_CONSTRAINT, -sign, r, self->split.is_border, z);
    multiply(ctx, self, z);
    solve_kind(ctx, self, P7_PRIMAL, sign, r, true, z);
  }
  if (dot)
    p7_vector_dot(ctx, P7_DOUBLE, self->system->op.rows, r, z, 0);
}

static void destroy(p7_context *ctx, p7_preconditioner *base) {
  schur *self = (schur *)base;
  for (int kind = P7_PRIMAL; kind <= P7_CONSTRAINT; kind++) {
    p7_block_destroy(ctx, &self->block[kind]);
    p7_free(ctx, self->split.row[kind]);
    p7_free(ctx, self->r[kind]);
    p7_free(ctx, self->z[kind]);
  }
  p7_free(ctx, self->rough);
  p7_free(ctx, self->product);
  p7_free(ctx, self);
}

static p7_preconditioner *create(p7_context *ctx, p7_system *system, recipe how);

static void invert_block(p7_context *ctx, schur *self, int kind, recipe how) {
  p7_block_solver *block = &self->block[kind];
  p7_block_prepare(ctx, block, self->system->symmetric);
  if (!p7_agree(ctx))
    return;
  if (p7_has_constraints(ctx, &block->system) || block->system.facts.zero_diagonal_row >= 0)
    block->inverse = create(ctx, &block->system, (recipe){how.settings, how.depth + 1, how.lift});
  else
    p7_block_coarsen(ctx, block, how.settings);
}

static void approximate_complement(p7_context *ctx, schur *self, recipe how) {
  const p7_matrix *m = &self->system->matrix;
  p7_matrix rough = {0}, *smooth = &self->block[P7_CONSTRAINT].system.matrix;
  double *diagonal = self->r[P7_PRIMAL], *response = self->z[P7_PRIMAL];
  const int32_t n = rows_of(self, P7_PRIMAL);
  P7_LAUNCH(ctx, p7_take_diagonal, n, self->block[P7_PRIMAL].system.matrix.local, diagonal);
  p7_block_solve(ctx, &self->block[P7_PRIMAL], diagonal, response);
  double none = 0;
  if (!p7_all_sum_fused(ctx, &none, 0))
    return;
  P7_LAUNCH(ctx, p7_weigh_primal, n, diagonal, response);
  p7_split_complement(ctx, &self->split, m, diagonal, 0, &rough);
  p7_split_complement(ctx, &self->split, m, response, how.lift, smooth);
  self->rough = P7_NEW(ctx, P7_USE_SMOOTHER, rows_of(self, P7_CONSTRAINT), double);
  P7_LAUNCH(ctx, p7_weigh_constraints, rows_of(self, P7_CONSTRAINT), rough.local, smooth->local,
            self->rough);
  p7_matrix_destroy(ctx, &rough);
  invert_block(ctx, self, P7_CONSTRAINT, how);
}

/* Column k of -sign S is the constraints' part of K [M B1 e_k; 0] - sign K [0; e_k]. */
static void compute_complement(p7_context *ctx, schur *self) {
  const p7_range border = self->split.range[P7_CONSTRAINT];
  const int64_t entries = border.count * border.total;
  p7_global_rows rows = {border.count, entries,
                         P7_ZEROS(ctx, P7_USE_SCRATCH, border.count + 1, int64_t),
                         P7_SCRATCH(ctx, entries, int64_t), P7_SCRATCH(ctx, entries, double)};
  double *z = P7_SCRATCH(ctx, self->system->op.rows, double);
  p7_border_args args = {self->split.row[P7_CONSTRAINT],
                         border.first,
                         0,
                         border.total,
                         NULL,
                         -self->split.sign,
                         rows.start,
                         rows.column,
                         rows.value};
  double none = 0;
  for (bool sound = p7_agree(ctx); sound && args.column < border.total; args.column++) {
    clear(ctx, self, z);
    args.whole = z;
    p7_launch(ctx, &p7_border_unit_kernel, border.count, &args);
    multiply(ctx, self, z);
    args.whole = self->product;
    p7_launch(ctx, &p7_border_own_kernel, border.count, &args);
    clear(ctx, self, z);
    solve_kind(ctx, self, P7_PRIMAL, 1, self->product, false, z);
    multiply(ctx, self, z);
    p7_launch(ctx, &p7_border_column_kernel, border.count, &args);
    sound = p7_all_sum_fused(ctx, &none, 0);
  }
  p7_free(ctx, z);
  p7_block_solver *block = &self->block[P7_CONSTRAINT];
  p7_matrix_from_global_rows(ctx, &block->system.matrix, P7_USE_MATRIX, &rows, border);
  p7_block_prepare(ctx, block, false);
  p7_settings direct = p7_settings_default();
  direct.precond = P7_PRECOND_AMG;
  direct.amg.max_levels = 1;
  if (block->system.facts.zero_diagonal_row >= 0)
    p7_fail(ctx, P7_BAD_INPUT,
            "the preconditioner schur does not suit this matrix: a row without a diagonal entry "
            "constrains no row that has one");
  p7_block_coarsen(ctx, block, &direct);
}

/* The levels are those of A's hierarchy, but that the first is the whole matrix. */
static void describe(p7_context *ctx, schur *self) {
  const p7_preconditioner *primal = self->block[P7_PRIMAL].inverse;
  const p7_matrix *m = &self->system->matrix;
  self->base.varies = primal->varies || self->block[P7_CONSTRAINT].inverse->varies;
  self->base.level_count = primal->level_count;
  memcpy(self->base.levels, primal->levels, sizeof primal->levels);
  self->base.levels[0] =
      (p7_level_facts){m->rows.total, m->nonzeros, (int)p7_all_sum(ctx, m->rows.count > 0),
                       p7_sparse_form_name(&m->local)};
}

static p7_preconditioner *create(p7_context *ctx, p7_system *system, recipe how) {
  if (system->facts.magnitude_max == 0 || how.depth == MOST_DEPTH)
    p7_fail(ctx, P7_BAD_INPUT, "too few rows have a diagonal entry for the block preconditioner");
  schur *self = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, 1, schur);
  if (!self)
    return NULL;
  *self = (schur){.base = {.precision = P7_DOUBLE, .scale = 1, .apply = apply, .destroy = destroy},
                  .system = system,
                  .split = p7_split_rows(ctx, system),
                  .definite = p7_method_needs_symmetry(how.settings->krylov.method),
                  .product = P7_NEW(ctx, P7_USE_VECTORS, system->op.rows, double)};
  for (int kind = P7_PRIMAL; kind <= P7_CONSTRAINT; kind++) {
    self->r[kind] = P7_NEW(ctx, P7_USE_VECTORS, rows_of(self, kind), double);
    self->z[kind] = P7_NEW(ctx, P7_USE_VECTORS, rows_of(self, kind), double);
  }
  how.lift = self->split.is_border ? BORDER_LIFT : how.lift;
  p7_split_primal(ctx, &self->split, &system->matrix, how.lift,
                  &self->block[P7_PRIMAL].system.matrix);
  invert_block(ctx, self, P7_PRIMAL, how);
  if (p7_agree(ctx) && self->split.is_border)
    compute_complement(ctx, self);
  else if (p7_ok(ctx))
    approximate_complement(ctx, self, how);
  p7_free(ctx, self->split.id);
  if (p7_agree(ctx))
    describe(ctx, self);
  if (p7_ok(ctx))
    return &self->base;
  destroy(ctx, &self->base);
  return NULL;
}

p7_preconditioner *p7_schur_create(p7_context *ctx, const p7_settings *settings, p7_operator *op) {
  p7_system *system = (p7_system *)op;
  if (!p7_has_constraints(ctx, system))
    p7_fail(ctx, P7_BAD_INPUT,
            "the preconditioner schur is for saddle points, but the diagonal of this matrix does "
            "not tell constraints from other rows");
  return create(ctx, system, (recipe){.settings = settings});
}
