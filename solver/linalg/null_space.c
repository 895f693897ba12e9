#include "solver/linalg/null_space.h"

p7_null_space p7_null_space_oblique(p7_context *ctx, const p7_null_space *null_space,
                                    const double *along) {
  p7_null_space view = *null_space;
  view.along = along;
  view.left_along = P7_NEW(ctx, P7_USE_MATRIX, view.parts.count, double);
  p7_parts_sum(ctx, &view.parts, view.left, along, view.left_along);
  return view;
}

void p7_null_space_prepare(p7_context *ctx, p7_null_space *null_space) {
  const p7_parts *parts = &null_space->parts;
  null_space->right_sums = P7_NEW(ctx, P7_USE_MATRIX, parts->count, double);
  null_space->sums = P7_NEW(ctx, P7_USE_MATRIX, parts->count, double);
  p7_parts_sum(ctx, parts, null_space->right, NULL, null_space->right_sums);
  *null_space = p7_null_space_oblique(ctx, null_space, null_space->left);
}

void p7_null_space_destroy(p7_context *ctx, p7_null_space *null_space) {
  p7_parts_destroy(ctx, &null_space->parts);
  if (null_space->left != null_space->right)
    p7_free(ctx, null_space->left);
  p7_free(ctx, null_space->right);
  p7_free(ctx, null_space->left_along);
  p7_free(ctx, null_space->right_sums);
  p7_free(ctx, null_space->sums);
  *null_space = (p7_null_space){0};
}

void p7_null_space_project(p7_context *ctx, const p7_null_space *n, double *r) {
  p7_parts_sum(ctx, &n->parts, n->left, r, n->sums);
  p7_parts_spread(ctx, &n->parts, r, 1, -1, n->along, n->sums, n->left_along);
}

void p7_null_space_centre(p7_context *ctx, const p7_null_space *n, double *x) {
  p7_parts_sum(ctx, &n->parts, NULL, x, n->sums);
  p7_parts_spread(ctx, &n->parts, x, 1, -1, n->right, n->sums, n->right_sums);
}

void p7_null_space_imbalance(p7_context *ctx, const p7_null_space *n, const double *b, double *m) {
  double *weight = P7_SCRATCH(ctx, n->parts.count, double);
  p7_parts_sum(ctx, &n->parts, n->left, m, weight);
  p7_parts_sum(ctx, &n->parts, n->left, b, n->sums);
  p7_parts_spread(ctx, &n->parts, m, 0, 1, NULL, n->sums, weight);
  p7_free(ctx, weight);
}
