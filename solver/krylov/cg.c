/* Conjugate gradients (Hestenes and Stiefel, 1952), plain or flexible (Notay, SIAM J. Sci. Comput.
 * 22, 2000): x += alpha p; r -= alpha A p; z = M r; p = z + beta p.
 *
 * x and r are double; z, p and the scaled copy of r have the preconditioner's precision. A p is
 * computed in double from the rounded p, so r stays the residual of x. z and p carry the factor of
 * the scaled copy and lack the preconditioner's: both cancel in alpha = rho / p . A p and in
 * beta = rho / the previous rho, where rho = r . z. No sign is assumed.
 *
 * An iteration has two halves: the move along p, and the turn to the next p. The device computes
 * alpha and beta and tests the residual's norm, so the host only queues the two halves, each as one
 * replay, and waits once. */
#include "solver/backend/replay.h"
#include "solver/backend/shared_sums.h"
#include "solver/krylov/cg_kernels.h"
#include "solver/krylov/monitor.h"

typedef struct {
  p7_step_length length;
  p7_cg_turn turn;
} cg_scalars;

typedef struct {
  p7_precision precision;
  bool flexible;
  void *p;
  void *z; /* also holds A p, in double, where the operator cannot advance by itself */
  void *scaled;
  void *previous;      /* flexible: the scaled copy of the iteration before */
  cg_scalars *scalars; /* device */
  p7_cg_post *post;
  p7_channel sums;
  p7_replay move, turn;
  bool first;   /* the turn has no p to start from */
  bool suspect; /* the turn also takes the mean of r */
} cg_work;

_Static_assert(sizeof(p7_cg_post) <= P7_MAILBOX_BYTES, "the mailbox is too small");

/* Looking for a mean of r takes a pass over it. That is spared while a system of low contrast
 * converges, far above its rounding. */
static const double SLOW_RATE = 0.9, LOW_CONTRAST = 1e4, DEEP_RESIDUAL = 1e-9;
/* Below this relative residual, curvature of the wrong sign may be rounding on a null vector. */
static const double TELLING_RESIDUAL = 1e-7;

static bool is_flexible(const p7_krylov_run *run) {
  return run->preconditioner->varies || run->settings->method == P7_METHOD_FCG;
}

static int64_t workspace(const p7_krylov_run *run) {
  const size_t narrow = p7_precision_size(run->preconditioner->precision);
  const size_t z = run->op->advance ? narrow : sizeof(double);
  return (int64_t)((is_flexible(run) ? 3 : 2) * narrow + z);
}

static void create(p7_krylov_run *run) {
  cg_work *cg = run->work;
  cg->precision = run->preconditioner->precision;
  cg->flexible = is_flexible(run);
  cg->p = p7_krylov_vector(run, cg->precision);
  cg->z = p7_krylov_vector(run, run->op->advance ? cg->precision : P7_DOUBLE);
  cg->scaled = p7_krylov_vector(run, cg->precision);
  if (cg->flexible)
    cg->previous = p7_krylov_vector(run, cg->precision);
  cg->scalars = P7_NEW(run->ctx, P7_USE_VECTORS, 1, cg_scalars);
  cg->post = p7_mailbox(run->ctx);
  p7_shared_sums_open(run->ctx, &cg->sums);
  /* The flexible method trades its vectors, and a preconditioner that varies may wait for sums. */
  cg->move = (p7_replay){.slot = 0, .refused = cg->flexible || !run->op->only_queues};
  cg->turn = (p7_replay){.slot = 1, .refused = cg->flexible};
  run->state.vectors[1] = (p7_state_vector){"r", P7_DOUBLE, run->r};
  run->state.vectors[2] = (p7_state_vector){"p", cg->precision, cg->p};
  run->state.vector_count = 3;
}

static void destroy(p7_krylov_run *run) {
  cg_work *cg = run->work;
  p7_channel_destroy(run->ctx, &cg->sums);
  p7_free(run->ctx, cg->scalars);
}

/* With a landing, the kernel gets the accumulators' totals over the ranks. */
static void launch_scalars(p7_krylov_run *run, const p7_kernel *kernel, double *landing) {
  cg_work *cg = run->work;
  const p7_cg_length_args args = {
      .totals = landing ? p7_shared_sums_add(run->ctx, &cg->sums, landing) : NULL,
      .accumulators = p7_sums(run->ctx),
      .post = cg->post,
      .length = &cg->scalars->length,
      .turn = &cg->scalars->turn};
  p7_launch(run->ctx, kernel, 1, &args);
}

/* Queues the move of x, r and the scaled copy along p. It leaves r . r in accumulator 0. */
static void queue_move(void *user) {
  p7_krylov_run *run = user;
  cg_work *cg = run->work;
  run->op->multiply(run->ctx, run->op, cg->precision, cg->p, run->op->advance ? NULL : cg->z, true);
  launch_scalars(run, &p7_cg_length_kernel, cg->post->energy);
  if (run->op->advance) {
    const p7_advance step = {.precision = cg->precision,
                             .p = cg->p,
                             .length = &cg->scalars->length,
                             .x = run->x,
                             .r = run->r,
                             .scaled = cg->scaled};
    run->op->advance(run->ctx, run->op, &step);
    return;
  }
  run->ctx->timers.next_bytes +=
      (double)run->n * (double)(5 * sizeof(double) + 2 * p7_precision_size(cg->precision));
  P7_LAUNCH_REAL(run->ctx, cg->precision, p7_cg_advance, run->n, .p = cg->p, .q = cg->z,
                 .x = run->x, .r = run->r, .scaled = cg->scaled, .length = &cg->scalars->length);
}

/* Queues z = M scaled, and the next p. */
static void queue_turn(void *user) {
  p7_krylov_run *run = user;
  cg_work *cg = run->work;
  launch_scalars(run, &p7_cg_hold_kernel, NULL);
  run->preconditioner->apply(run->ctx, run->preconditioner, cg->scaled, cg->z, true);
  if (cg->flexible && !cg->first)
    p7_vector_dot(run->ctx, cg->precision, run->n, cg->previous, cg->z, P7_CG_PREVIOUS_R_DOT_Z);
  if (run->deflated)
    P7_LAUNCH_REAL(run->ctx, cg->precision, p7_cg_total, run->n, .z = cg->z,
                   .r = cg->suspect ? cg->scaled : NULL);
  launch_scalars(run, &p7_cg_choose_kernel, cg->post->sums);
  run->ctx->timers.next_bytes +=
      (double)run->n * (cg->first ? 2 : 3) * (double)p7_precision_size(cg->precision);
  P7_LAUNCH_REAL(run->ctx, cg->precision, p7_cg_direction, run->n, .p = cg->p, .z = cg->z,
                 .turn = &cg->scalars->turn, .first = cg->first);
}

/* Queues the turn and waits for its sums. False after a failure. */
static bool turn(p7_krylov_run *run, bool first) {
  cg_work *cg = run->work;
  const bool suspect = run->now.rate > SLOW_RATE || run->now.l2 < DEEP_RESIDUAL * run->rhs.l2 ||
                       run->op->magnitude > LOW_CONTRAST * run->op->stiffness;
  cg->first = first;
  if (run->deflated && suspect != cg->suspect)
    cg->turn.recorded = false;
  cg->suspect = suspect;
  cg->post->answered = 0;
  if (first) {
    queue_turn(run);
    cg->first = false;
    p7_replay_prepare(run->ctx, &cg->move, queue_move, run);
    if (!run->deflated) /* else `suspect` is about to change */
      p7_replay_prepare(run->ctx, &cg->turn, queue_turn, run);
  } else {
    p7_replay_run(run->ctx, &cg->turn, queue_turn, run);
  }
  p7_await_flag(run->ctx, &cg->post->answered);
  return p7_shared_sums_landed(run->ctx);
}

static void copy_residual(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  p7_vector_convert(run->ctx, run->n, cg->precision, cg->scaled, run->now.scale, P7_DOUBLE, run->r);
}

/* The copy of r is scaled by the norm that r has before the step. */
static void post(p7_krylov_run *run) {
  *((cg_work *)run->work)->post = (p7_cg_post){.rows = (double)run->op->total_rows,
                                               .rho = run->now.rho,
                                               .scale = p7_unit_scale(run->now.l2),
                                               .previous_scale = run->now.scale,
                                               .most = INFINITY};
  run->now.scale = p7_unit_scale(run->now.l2);
}

static void start(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  post(run);
  copy_residual(run);
  if (turn(run, true))
    run->now.rho = cg->post->sums[P7_CG_R_DOT_Z] / run->now.scale;
}

/* Notes the step that the device has made. False if it could make none. */
static bool note_move(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  const double energy = cg->post->energy[0];
  if (!p7_monitor_divisor(run, "the product of p and A p", energy)) {
    run->step.vector = NULL;
    return false;
  }
  if (copysign(1, energy) * run->task->curvature < 0 &&
      run->now.l2 > TELLING_RESIDUAL * run->rhs.l2) {
    run->record->indefinite = true;
    run->breakdown = "the least curvature";
    run->step.vector = NULL;
    return false;
  }
  run->step =
      (p7_step){.vector = cg->p, .precision = cg->precision, .factor = cg->post->rho / energy};
  return true;
}

/* r . r rides on the turn's sum, and the device tests it. */
static bool turn_and_count(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  if (!turn(run, false) || !note_move(run))
    return false;
  const double *sums = cg->post->sums;
  run->requests = (p7_requests){.save = sums[P7_CG_SAVE] > 0, .stop = sums[P7_CG_STOP] > 0};
  p7_monitor_note(run, sqrt(sums[P7_CG_SQUARES]), sqrt(sums[P7_CG_SQUARES]));
  return true;
}

/* The host tests the residual first. That gives the same numbers, and can spare the turn. */
static bool count_and_turn(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  const double squares = p7_sum_take(run->ctx);
  if (!p7_shared_sums_landed(run->ctx) || !note_move(run))
    return false;
  if (run->op->null_space && !run->deflated) {
    p7_krylov_project(run, 0);
    copy_residual(run);
  }
  p7_monitor_count(run, squares, NULL, 0);
  cg->post->l2 = run->now.l2;
  return !p7_monitor_due(run) && turn(run, false);
}

/* The host tests where it must, where its wait costs nothing, and where the end is near. */
static bool device_can_test(const p7_krylov_run *run) {
  const bool plain = run->settings->norm == P7_NORM_L2 && !run->task->weight &&
                     !run->preconditioner->varies && (run->deflated || !run->op->null_space);
  return plain && (run->ctx->device || p7_has_peers(run->ctx)) && !p7_monitor_expects_end(run);
}

static void step(p7_krylov_run *run) {
  cg_work *cg = run->work;
  if (!p7_monitor_divisor(run, "the product of r and the preconditioned r", run->now.rho))
    return;
  post(run);
  const bool on_device = device_can_test(run);
  if (on_device) {
    const p7_requests wishes = p7_monitor_poll(run);
    cg->post->save = wishes.save;
    cg->post->stop = wishes.stop;
    p7_monitor_bounds(run, &cg->post->least, &cg->post->most);
  }
  if (cg->flexible) {
    void *spare = cg->previous;
    cg->previous = cg->scaled;
    cg->scaled = spare;
  }
  p7_replay_run(run->ctx, &cg->move, queue_move, run);
  if (!(on_device ? turn_and_count(run) : count_and_turn(run)))
    return;
  run->check_asked = p7_cg_turn_of(cg->post, cg->post->sums).pauses;
  if (!p7_monitor_due(run))
    run->now.rho = cg->post->sums[P7_CG_R_DOT_Z] / run->now.scale;
}

const p7_recurrence p7_cg = {.name = "CG",
                             .size = sizeof(cg_work),
                             .minimises_error = true,
                             .workspace = workspace,
                             .create = create,
                             .destroy = destroy,
                             .start = start,
                             .resume = copy_residual,
                             .step = step};
