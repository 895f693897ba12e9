/* Saving, stopping and resuming, with a checkpoint in host memory. */
#include "tests/support/trial.h"

typedef struct {
  p7_context *ctx;
  int64_t rows, stop_at;
  bool save_always, fail_to_save;
  int saves;
  int64_t reported;
  p7_restored offer;
  p7_krylov_state state;
  double vectors[P7_STATE_VECTORS][P7_TRIAL_MAX_ROWS], history[1000];
} store;

static p7_requests poll_last_rank(void *user, int64_t iteration) {
  const store *s = user;
  const bool asks = s->ctx->rank == s->ctx->ranks - 1;
  return (p7_requests){.save = asks && s->save_always, .stop = asks && iteration == s->stop_at};
}

static void progress(void *user, int64_t iteration, double relative_residual) {
  store *s = user;
  assert_true(iteration == s->reported + 1 || iteration == s->state.iteration || iteration == 0);
  assert_true(relative_residual > 0);
  s->reported = iteration;
}

static size_t bytes_of(const store *s, const p7_state_vector *vector) {
  return (size_t)s->rows * p7_precision_size(vector->precision);
}

static void save(void *user, const p7_krylov_state *state) {
  store *s = user;
  if (s->fail_to_save && s->ctx->rank == 0) {
    p7_fail(s->ctx, P7_ERROR, "the disk is full");
    return;
  }
  s->saves++;
  s->state = *state;
  memcpy(s->history, state->history, sizeof(double) * (size_t)(state->iteration + 1));
  for (int k = 0; k < state->vector_count; k++)
    p7_download(s->ctx, s->vectors[k], state->vectors[k].data, bytes_of(s, &state->vectors[k]));
}

static p7_restored restore(void *user, p7_krylov_state *state) {
  const store *s = user;
  if (s->offer == P7_RESTORED_NOTHING)
    return s->offer;
  state->iteration = s->state.iteration;
  memcpy(state->scalars, s->state.scalars, sizeof state->scalars);
  memcpy(state->history, s->history, sizeof(double) * (size_t)(state->iteration + 1));
  for (int k = 0; k < (s->offer == P7_RESTORED_ALL ? state->vector_count : 1); k++)
    p7_upload(s->ctx, state->vectors[k].data, s->vectors[k], bytes_of(s, &state->vectors[k]));
  return s->offer;
}

/* Leaves the result of an unbroken run without hooks in `unbroken`. */
static void prepare(p7_context *ctx, p7_trial *t, store *s, p7_method method, p7_trial *unbroken) {
  p7_trial_init(ctx, t, p7_trial_poisson(ctx, 4), method);
  p7_trial_use_jacobi(ctx, t, method % 2 ? P7_SINGLE : P7_DOUBLE, 1);
  t->settings.restart = 7;
  t->settings.stop_rule = P7_STOP_INITIAL;
  for (int i = 0; i < t->a.rows; i++)
    t->b[i] *= method == P7_METHOD_CG ? 1 : 1e-80;
  assert_int_equal(p7_trial_solve(ctx, t), P7_OK);
  *unbroken = *t;
  p7_trial_reset_guess(t);
  *s = (store){.ctx = ctx, .rows = t->op.rows, .stop_at = -1};
  t->hooks = (p7_krylov_hooks){s, poll_last_rank, progress, save, restore};
}

static void assert_same_bits(const p7_trial *t, const p7_trial *unbroken) {
  assert_int_equal(t->result.iterations, unbroken->result.iterations);
  assert_memory_equal(t->x, unbroken->x, sizeof t->x);
  assert_memory_equal(t->result.history, unbroken->result.history,
                      sizeof(double) * (size_t)(t->result.iterations + 1));
}

static void saving_changes_nothing(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
    p7_trial t;
    p7_trial unbroken;
    store s;
    prepare(*state, &t, &s, method, &unbroken);
    s.save_always = true;
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_same_bits(&t, &unbroken);
    assert_int_equal(s.saves, t.result.iterations - 1);
    for (int i = 0; i < t.op.rows; i++) /* the last one saved is the iterate before the answer */
      assert_close(s.vectors[0][i] / t.b[0], t.x[t.op.first_row + i] / t.b[0], 1e-4);
  }
}

static void cg_resumes_bit_for_bit(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_FCG; method++) {
    p7_trial t;
    p7_trial unbroken;
    store s;
    prepare(*state, &t, &s, method, &unbroken);
    s.stop_at = 4;
    assert_int_equal(p7_trial_solve(*state, &t), P7_STOPPED);
    assert_int_equal(t.result.iterations, 4);
    assert_close(t.result.relative_residual, p7_trial_relative_residual(&t), 1e-14);
    s.offer = P7_RESTORED_ALL;
    t.settings.max_iterations = 9;
    assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
    t.settings.max_iterations = 100;
    p7_trial_reset_guess(&t);
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_int_equal(t.result.resumed_from, 9);
    assert_same_bits(&t, &unbroken);
  }
}

static void a_restored_guess_is_judged_against_the_original_norm(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
    p7_trial t;
    p7_trial unbroken;
    store s;
    prepare(*state, &t, &s, method, &unbroken);
    s.stop_at = unbroken.result.iterations - 2;
    assert_int_equal(p7_trial_solve(*state, &t), P7_STOPPED);
    s.offer = P7_RESTORED_GUESS;
    p7_trial_reset_guess(&t);
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_true(t.result.initial_norm == unbroken.result.initial_norm);
    assert_true(t.result.iterations <= unbroken.result.iterations + 3);
    assert_true(p7_trial_relative_residual(&t) <= 1e-8);
  }
}

static void a_failed_save_ends_the_solve_on_all_ranks(void **state) {
  p7_trial t;
  p7_trial unbroken;
  store s;
  prepare(*state, &t, &s, P7_METHOD_CG, &unbroken);
  s.save_always = s.fail_to_save = true;
  assert_int_equal(p7_trial_solve(*state, &t), P7_ERROR);
  assert_says(t, "disk is full");
}

P7_SUITE(hooks, P7_TEST(saving_changes_nothing), P7_TEST(cg_resumes_bit_for_bit),
         P7_TEST(a_restored_guess_is_judged_against_the_original_norm),
         P7_TEST(a_failed_save_ends_the_solve_on_all_ranks))
