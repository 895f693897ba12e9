/* The preconditioner alone (Richardson, 1911): x += M (b - A x). */
#include "solver/krylov/monitor.h"

/* Iterations between two looks for stagnation. */
enum { PATIENCE = 20 };

typedef struct {
  double *z;
  int steps;
} richardson_work;

static int64_t workspace(const p7_krylov_run *run) {
  return p7_krylov_row_bytes(run, 1);
}

static void create(p7_krylov_run *run) {
  richardson_work *w = run->work;
  w->z = p7_krylov_vector(run, P7_DOUBLE);
  p7_krylov_prepare_preconditioner(run);
}

static void start(p7_krylov_run *run) {
  ((richardson_work *)run->work)->steps = 0;
}

static void step(p7_krylov_run *run) {
  richardson_work *w = run->work;
  p7_krylov_precondition(run, run->r, run->now.l2, w->z);
  p7_krylov_step(run, 1, w->z);
  p7_krylov_multiply(run, run->x, run->r);
  double sums[3];
  p7_krylov_difference(run, run->r, run->gain, run->b, run->r, sums);
  p7_monitor_count(run, sums[0], &sums[2], 1);
  p7_krylov_project(run, sums[2]);
  run->check_asked = ++w->steps == PATIENCE;
}

const p7_recurrence p7_richardson = {.name = "the stationary iteration",
                                     .size = sizeof(richardson_work),
                                     .workspace = workspace,
                                     .create = create,
                                     .start = start,
                                     .step = step};
