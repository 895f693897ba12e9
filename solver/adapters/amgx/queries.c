/* Products with a matrix, questions about it, and hints. */
#include "solver/adapters/amgx/matrix.h"

AMGX_RC AMGX_matrix_vector_multiply(AMGX_matrix_handle matrix, AMGX_vector_handle x,
                                    AMGX_vector_handle y) {
  p7x_call *call = P7X_BEGIN;
  p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  p7x_matrix_join(call, m);
  const p7x_vector *in = p7x_beside(call, m, x, P7X_VECTOR);
  p7x_vector *out = p7x_beside(call, m, y, P7X_VECTOR);
  if (out && out->rows == 0)
    p7x_vector_resize(call, out, m->csr.rows, m->csr.block);
  p7x_matrix_fits(call, m, in, "x");
  p7x_matrix_fits(call, m, out, "y");
  if (p7x_matrix_load_helper(call, m, false) && out)
    p7x_engine_check(call, &m->helper,
                     p7_solver_multiply(m->helper.solver, P7_MEMORY_DEVICE, in->value, out->value));
  return p7x_end(call);
}

static bool is_symmetric(p7x_call *call, p7x_matrix *m, bool pattern) {
  return p7x_matrix_load_helper(call, m, pattern) &&
         p7x_engine_check(call, &m->helper, p7_solver_setup(m->helper.solver)) &&
         p7_solver_outcome(m->helper.solver)->symmetric;
}

AMGX_RC AMGX_matrix_check_symmetry(AMGX_matrix_handle matrix, int *in_pattern, int *in_values) {
  p7x_call *call = P7X_BEGIN;
  p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  p7x_matrix_join(call, m);
  p7x_given(call, in_pattern && in_values);
  if (p7x_agree(call) && in_pattern && in_values) {
    *in_pattern = is_symmetric(call, m, true);
    *in_values = is_symmetric(call, m, false);
    p7x_engine_close(&m->helper);
  }
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_check_diag_dominant(AMGX_matrix_handle matrix, int *dominant) {
  p7x_call *call = P7X_BEGIN;
  const p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  p7x_matrix_join(call, m);
  const int here =
      p7x_given(call, dominant != NULL) && p7_block_csr_is_dominant(call->ctx, &m->csr);
  if (p7x_agree(call))
    MPI_Allreduce(&here, dominant, 1, MPI_INT, MPI_LAND, call->comm);
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_set_boundary_separation(AMGX_matrix_handle matrix, int separation) {
  p7x_call *call = P7X_BEGIN;
  p7x_enter(call, matrix, P7X_MATRIX);
  p7x_require(call, separation == 0 || separation == 1, "the separation is 0 or 1");
  return p7x_end(call);
}

static AMGX_RC check_hint(p7x_call *call, AMGX_matrix_handle matrix, bool given, int rows) {
  const p7x_matrix *m = p7x_enter(call, matrix, P7X_MATRIX);
  if (p7x_given(call, given) && rows != m->csr.rows)
    P7X_REFUSE(call, "%d rows are given, but the matrix has %d", rows, m->csr.rows);
  return p7x_end(call);
}

AMGX_RC AMGX_matrix_attach_coloring(AMGX_matrix_handle matrix, int *colour, int rows, int colours) {
  return check_hint(P7X_BEGIN, matrix, colour && colours > 0, rows);
}

AMGX_RC AMGX_matrix_attach_geometry(AMGX_matrix_handle matrix, double *x, double *y, double *z,
                                    int rows) {
  (void)z; /* a plane has none */
  return check_hint(P7X_BEGIN, matrix, x && y, rows);
}
