#include "solver/adapters/amgx/vector.h"

static void clear(void *object) {
  p7x_vector *vector = object;
  p7x_member_free(&vector->member, vector->value);
  p7x_release(vector->member.resources);
}

AMGX_RC AMGX_vector_create(AMGX_vector_handle *vector, AMGX_resources_handle resources,
                           AMGX_Mode mode) {
  p7x_call *call = P7X_BEGIN;
  p7x_vector *v = p7x_member_create(call, resources, mode, P7X_VECTOR, sizeof *v, clear);
  if (v)
    v->block = 1;
  return p7x_end_creation(call, v, (void *)vector);
}

AMGX_RC AMGX_vector_destroy(AMGX_vector_handle vector) {
  return p7x_destroy(P7X_BEGIN, vector, P7X_VECTOR);
}

/* Exposed memory goes back to the GPU when it is freed, where the solver can have it. */
bool p7x_vector_resize(p7x_call *call, p7x_vector *vector, int rows, int block) {
  if (rows < 0 || block < 1 || block > P7X_LARGEST_BLOCK)
    P7X_REFUSE(call, "a vector cannot have %d blocks of %d", rows, block);
  if (!p7x_ok(call))
    return false;
  if (!vector->value || p7x_vector_length(vector) != (int64_t)rows * block) {
    p7_free(call->ctx, vector->value);
    vector->value = p7_alloc(call->ctx, P7_SPACE_EXPOSED, P7_USE_VECTORS, (int64_t)rows * block,
                             sizeof(double));
  }
  vector->rows = vector->value ? rows : 0;
  vector->block = block;
  return p7x_ok(call);
}

void p7x_vector_fill(p7x_call *call, p7x_vector *vector, int rows, int block, double value) {
  if (vector && p7x_vector_resize(call, vector, rows, block))
    p7_set_all(call->ctx, p7x_vector_length(vector), vector->value, value);
}

void p7x_vector_import(p7x_call *call, p7x_vector *vector, int rows, int block, const void *value) {
  if (!vector || !p7x_given(call, value || rows == 0) ||
      !p7x_vector_resize(call, vector, rows, block))
    return;
  p7_import(call->ctx, p7x_vector_length(vector), vector->value, P7_REAL64, value,
            p7x_vector_type(vector->member.mode));
  if (!p7x_ok(call))
    vector->rows = 0;
}

AMGX_RC AMGX_vector_upload(AMGX_vector_handle vector, int rows, int block, const void *value) {
  p7x_call *call = P7X_BEGIN;
  p7x_vector_import(call, p7x_enter(call, vector, P7X_VECTOR), rows, block, value);
  return p7x_end(call);
}

AMGX_RC AMGX_vector_set_zero(AMGX_vector_handle vector, int rows, int block) {
  p7x_call *call = P7X_BEGIN;
  p7x_vector_fill(call, p7x_enter(call, vector, P7X_VECTOR), rows, block, 0);
  return p7x_end(call);
}

AMGX_RC AMGX_vector_set_random(AMGX_vector_handle vector, int rows) {
  p7x_call *call = P7X_BEGIN;
  p7x_vector *v = p7x_enter(call, vector, P7X_VECTOR);
  if (v && p7x_vector_resize(call, v, rows, v->block))
    p7_set_random(call->ctx, p7x_vector_length(v), v->value,
                  p7x_stamp() + ((uint64_t)v->member.resources->rank << 32));
  return p7x_end(call);
}

AMGX_RC AMGX_vector_download(AMGX_vector_handle vector, void *value) {
  p7x_call *call = P7X_BEGIN;
  const p7x_vector *v = p7x_enter(call, vector, P7X_VECTOR);
  if (v && p7x_given(call, value || v->rows == 0))
    p7_export(call->ctx, p7x_vector_length(v), value, p7x_vector_type(v->member.mode), v->value,
              P7_REAL64);
  return p7x_end(call);
}

AMGX_RC AMGX_vector_get_size(AMGX_vector_handle vector, int *rows, int *block) {
  p7x_call *call = P7X_BEGIN;
  const p7x_vector *v = p7x_enter(call, vector, P7X_VECTOR);
  if (p7x_given(call, rows && block))
    *rows = v->rows, *block = v->block;
  return p7x_end(call);
}

/* A vector has no halo and keeps the caller's order, so there is nothing to attach. */
AMGX_RC AMGX_vector_bind(AMGX_vector_handle vector, AMGX_matrix_handle matrix) {
  p7x_call *call = P7X_BEGIN;
  p7x_beside(call, p7x_enter(call, vector, P7X_VECTOR), matrix, P7X_MATRIX);
  return p7x_end(call);
}
