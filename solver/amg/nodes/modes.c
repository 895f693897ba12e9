/* The prolongator for a near-null space B. On each aggregate J the rows of B are factored,
 *
 *   B_J = Q_J R_J,   T = diag(Q_J),   B_next = (R_J),   P = (I - DAMPING / radius W A) T,
 *
 * where W inverts the diagonal or its blocks. So P B_next = B wherever A B = 0, and each aggregate
 * becomes a node with an unknown for each mode. Vanek, Mandel and Brezina, "Algebraic multigrid by
 * smoothed aggregation for second and fourth order elliptic problems", Computing 56, 1996. */
#include "solver/amg/nodes/modes.h"

#include "solver/amg/nodes/modes_kernels.h"
#include "solver/amg/nodes/truncate.h"
#include "solver/backend/backend.h"

/* 4/3 minimises the bound on the energy of P's columns. But a few rows, at corners or in poor
 * cells, set the radius, and more damping saves about a tenth of the iterations. */
static const double DAMPING = 1.6;
/* A mode with less than this part outside the earlier ones depends on them, as the rotation about
 * a line of nodes does. Its column of Q stays empty, and so does its row of the next level. The
 * bound is above rounding, and below the rotations of a small aggregate far from the origin. */
static const double LEAST_PART = 1e-11;

static p7_mode_table table_of(const p7_nodes *nodes, p7_range rows) {
  return (p7_mode_table){nodes->mode, rows.first, rows.count, nodes->block_size, nodes->modes};
}

void p7_modes_set_rigid(p7_context *ctx, const p7_nodes *nodes, p7_range rows, int dimension,
                        const double *coordinates) {
  p7_fill_bytes(ctx, nodes->mode, 0, (size_t)nodes->modes * (size_t)rows.count * sizeof(double));
  P7_LAUNCH(ctx, p7_rigid_modes, rows.count, .coordinates = coordinates, .mode = nodes->mode,
            .rows = rows.count, .block_size = nodes->block_size, .dimension = dimension,
            .rotations = nodes->modes - nodes->block_size,
            .lead = (int)(rows.first % nodes->block_size));
}

double *p7_modes_restrict(p7_context *ctx, const p7_matrix *r, const p7_nodes *nodes) {
  const int64_t n = r->rows.count;
  double *coarse = P7_SCRATCH(ctx, nodes->modes * n, double);
  double *x = P7_SCRATCH(ctx, (int64_t)r->columns.count + r->halo.ghosts, double);
  for (int mode = 0; mode < nodes->modes; mode++) {
    P7_LAUNCH(ctx, p7_mode_read, r->columns.count, table_of(nodes, r->columns), mode, x);
    p7_halo_extend(ctx, &r->halo, x, r->columns.count, sizeof *x);
    P7_LAUNCH(ctx, p7_mode_restrict, n, r->local, x, coarse, mode * n);
  }
  p7_free(ctx, x);
  return coarse;
}

/* Modified Gram-Schmidt, with a launch for each mode. Returns the factors R_J, in scratch. */
static double *orthonormalise(p7_context *ctx, const p7_blocks *members) {
  const int64_t count = members->shape.height, columns = count * members->shape.rows;
  p7_gram_schmidt_args args = {.members = *members,
                               .factor = P7_ZEROS(ctx, P7_USE_SCRATCH, count * columns, double),
                               .unit = P7_SCRATCH(ctx, columns, double),
                               .squares = P7_SCRATCH(ctx, columns, double),
                               .least_squares = P7_SCRATCH(ctx, columns, double),
                               .least_part = LEAST_PART};
  p7_launch(ctx, &p7_modes_level_kernel, columns, &args);
  for (; args.earlier < count - 1; args.earlier++)
    p7_launch(ctx, &p7_modes_project_kernel, columns, &args);
  p7_launch(ctx, &p7_modes_normalise_kernel, columns, &args);
  p7_free(ctx, args.least_squares);
  p7_free(ctx, args.squares);
  p7_free(ctx, args.unit);
  return args.factor;
}

/* Transposing brings each aggregate's rows to its owner, wherever they lie. */
p7_block_matrix p7_modes_fit(p7_context *ctx, const p7_node_level *level, const p7_nodes *nodes,
                             p7_matrix *aggregates, p7_nodes *coarse) {
  p7_block_matrix cut = p7_block_matrix_create(ctx, aggregates, nodes->block_size, nodes->modes);
  P7_LAUNCH(ctx, p7_modes_cut, (int64_t)cut.local.shape.rows * nodes->block_size, level->a.local,
            level->scaling, table_of(nodes, level->rows), cut.local);
  p7_block_matrix members = p7_block_matrix_transpose(ctx, &cut);
  p7_block_matrix_destroy(ctx, &cut);
  *coarse = (p7_nodes){nodes->modes, nodes->modes, orthonormalise(ctx, &members.local)};
  const p7_block_matrix tentative = p7_block_matrix_transpose(ctx, &members);
  p7_block_matrix_destroy(ctx, &members);
  return tentative;
}

void p7_modes_smooth(p7_context *ctx, const p7_node_level *level, const p7_nodes *coarse,
                     double radius, p7_block_matrix *p) {
  const p7_block_matrix product = p7_block_matrix_multiply(ctx, &level->a, p);
  int32_t *own = P7_SCRATCH(ctx, p->local.shape.rows, int32_t);
  P7_LAUNCH(ctx, p7_modes_damp, (int64_t)p->local.shape.rows * p->local.shape.width,
            .product = product.local, .tentative = p->local,
            .product_id = product.nodes.halo.ghost_id, .tentative_id = p->nodes.halo.ghost_id,
            .first = p->nodes.columns.first, .owned = p->nodes.columns.count, .w = level->weights,
            .damping = DAMPING / radius, .own = own);
  p7_block_matrix_destroy(ctx, p);
  *p = product;
  p7_modes_truncate(ctx, p, own, coarse->mode);
  p7_free(ctx, own);
}
