/* The prolongator for a near-null space B. On each aggregate J the rows of B are factored,
 *
 *   B_J = Q_J R_J,   T = diag(Q_J),   B_next = T^T B,   P = (I - DAMPING / radius D^-1 A) T,
 *
 * so P B_next = B wherever A B = 0, and each aggregate becomes a node with an unknown for each
 * mode. Vanek, Mandel and Brezina, "Algebraic multigrid by smoothed aggregation for second and
 * fourth order elliptic problems", Computing 56, 1996. */
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/modes_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/product.h"

/* Minimises the bound on the energy of P's columns. */
static const double DAMPING = 4.0 / 3;
/* A mode with less than this part outside the earlier ones depends on them, as the rotation about
 * a line of nodes does. Its column of Q stays empty, and so does its row of the next level. The
 * bound is above rounding, and below the rotations of a small aggregate far from the origin. */
static const double LEAST_PART = 1e-11;

static p7_mode_table table_of(const p7_nodes *nodes, p7_range rows) {
  return (p7_mode_table){nodes->mode, rows.first, rows.count, nodes->block_size, nodes->modes};
}

/* diag(B_J) */
static void cut_modes(p7_context *ctx, const p7_matrix *a, const p7_nodes *nodes,
                      const p7_matrix *aggregates, p7_matrix *cut) {
  const int64_t mark = p7_scratch_mark(ctx);
  const int32_t n = a->rows.count;
  const int64_t count = nodes->modes;
  const p7_range whole = aggregates->columns;
  const p7_range columns = {whole.first * count, whole.total * count,
                            p7_local_count(ctx, whole.count * count, "coarse rows")};
  const double *scaling = p7_diagonal_scaling(ctx, a);
  const p7_global_rows members = p7_matrix_export(ctx, aggregates, NULL, n);
  p7_global_rows rows = {.rows = n, .entries = members.entries * count};
  rows.start = P7_ZEROS(ctx, P7_USE_SCRATCH, (int64_t)n + 1, int64_t);
  rows.column = P7_SCRATCH(ctx, rows.entries, int64_t);
  rows.value = P7_SCRATCH(ctx, rows.entries, double);
  P7_LAUNCH(ctx, p7_modes_cut, n, a->local, scaling, table_of(nodes, a->rows), members.start,
            members.column, rows.start, rows.column, rows.value);
  p7_matrix_from_global_rows(ctx, cut, P7_USE_TRANSFER, &rows, columns);
  p7_scratch_rewind(ctx, mark);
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

/* Transposing brings each aggregate's rows to its owner, wherever they lie. */
void p7_modes_fit(p7_context *ctx, const p7_matrix *a, const p7_nodes *nodes,
                  const p7_matrix *aggregates, p7_matrix *p, p7_nodes *coarse) {
  p7_matrix cut = {0}, transposed = {0};
  cut_modes(ctx, a, nodes, aggregates, &cut);
  p7_matrix_transpose(ctx, &cut, &transposed);
  p7_matrix_destroy(ctx, &cut);
  P7_LAUNCH(ctx, p7_modes_orthonormalise, aggregates->columns.count, transposed.local.rest,
            nodes->modes, LEAST_PART);
  *coarse = (p7_nodes){nodes->modes, nodes->modes, p7_modes_restrict(ctx, &transposed, nodes)};
  p7_matrix without_holes = p7_matrix_scratch_copy(ctx, &transposed);
  p7_matrix_transpose(ctx, &without_holes, p);
  p7_csr_free(ctx, &without_holes.local.rest);
  p7_matrix_destroy(ctx, &transposed);
}

void p7_modes_smooth(p7_context *ctx, const p7_matrix *a, double radius, p7_matrix *p) {
  p7_matrix jacobi = p7_matrix_scratch_copy(ctx, a);
  p7_matrix smoothed = {0};
  P7_LAUNCH(ctx, p7_jacobi_matrix, a->rows.count, jacobi.local, DAMPING / radius);
  p7_matrix_multiply(ctx, P7_SPGEMM_OWN, &jacobi, p, &smoothed);
  p7_csr_free(ctx, &jacobi.local.rest);
  p7_matrix_destroy(ctx, p);
  *p = smoothed;
}
