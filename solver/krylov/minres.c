/* MINRES (Paige and Saunders, SIAM J. Numer. Anal. 12, 1975), for a symmetric A that need not be
 * definite, with a definite preconditioner M. The Lanczos process in M's inner product,
 *
 *   beta' q' = A z - alpha q - beta (the q before),   z = M q,   q . z = 1,
 *
 * gives a tridiagonal matrix, which reflections (c, s) turn into a triangle. Each x then has the
 * least r . M r in its Krylov space, and moves along a direction d made of z and the last two d.
 *
 * The stopping test needs r itself: r' = s^2 r - c phi q', where phi^2 = r' . M r' (Choi, Paige and
 * Saunders, SIAM J. Sci. Comput. 33, 2011). q and z are stored without their division by beta. */
#include "solver/krylov/monitor.h"

/* A true residual below this multiple of the recurrence's confirms it. */
static const double CONFIRMED = 1.1;

typedef struct {
  double l2; /* of r after the last step; 0 before the first and after a breakdown */
  double *q, *earlier_q, *z, *spare, *d, *earlier_d;
  double sign; /* of M */
  double size; /* of a q */
  double beta, earlier_beta, phi;
  double cosine, sine;
  double delta, epsilon; /* the next column above the diagonal, as far as it is reflected */
} minres_work;

static int64_t workspace(const p7_krylov_run *run) {
  return p7_krylov_row_bytes(run, 6);
}

static void create(p7_krylov_run *run) {
  minres_work *w = run->work;
  double **const vectors[] = {&w->q, &w->earlier_q, &w->z, &w->spare, &w->d, &w->earlier_d};
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    *vectors[k] = p7_krylov_vector(run, P7_DOUBLE);
  p7_krylov_prepare_preconditioner(run);
}

static void trade(double **one, double **other) {
  double *kept = *one;
  *one = *other;
  *other = kept;
}

/* Accumulator 0, over all ranks. */
static double total(p7_krylov_run *run) {
  double sum = p7_sum_take(run->ctx);
  p7_krylov_sum(run, &sum, 1);
  return sum;
}

/* z = M q; returns q . z. */
static double precondition(p7_krylov_run *run, const double *q, double size, double *z) {
  p7_krylov_precondition(run, q, size, z);
  p7_vector_dot(run->ctx, P7_DOUBLE, run->n, q, z, 0);
  return total(run);
}

/* The Krylov space of an indefinite system takes long to build, so it is kept while the true
 * residual confirms the recurrence's. */
static void start(p7_krylov_run *run) {
  minres_work *w = run->work;
  if (run->now.l2 < CONFIRMED * w->l2 && isnormal(w->beta))
    return;
  p7_vector_combine(run->ctx, P7_DOUBLE, run->n, w->q, 1 / run->now.l2, run->r, 0);
  double *const unwritten[] = {w->earlier_q, w->d, w->earlier_d};
  for (int k = 0; k < P7_COUNT_OF(unwritten); k++)
    p7_fill_bytes(run->ctx, unwritten[k], 0, (size_t)run->n * sizeof(double));
  const double squares = precondition(run, w->q, 1, w->z);
  w->sign = copysign(1, squares);
  w->beta = w->earlier_beta = sqrt(fabs(squares));
  w->size = 1 / w->beta;
  w->phi = w->beta * run->now.l2;
  w->cosine = -1;
  w->sine = w->delta = w->epsilon = 0;
}

/* Leaves the next q in earlier_q and its z in spare, and returns alpha. */
static double extend(p7_krylov_run *run, double *next_beta) {
  minres_work *w = run->work;
  run->op->multiply(run->ctx, run->op, P7_DOUBLE, w->z, w->spare, true);
  const double alpha = total(run) / w->beta / w->beta;
  p7_krylov_add(run, w->earlier_q, -w->beta / w->earlier_beta, w->earlier_q, P7_DOUBLE,
                (void *[]){w->spare, w->q}, (double[]){w->sign / w->beta, -alpha / w->beta}, 2);
  *next_beta = sqrt(w->sign * precondition(run, w->earlier_q, w->size, w->spare));
  return alpha;
}

static void step(p7_krylov_run *run) {
  static const char product[] = "the product of r and the preconditioned r";
  minres_work *w = run->work;
  w->l2 = 0;
  if (!p7_monitor_divisor(run, product, w->beta))
    return;
  double beta = 0;
  const double alpha = extend(run, &beta);
  const double delta = w->cosine * w->delta + w->sine * alpha;
  const double diagonal = w->sine * w->delta - w->cosine * alpha;
  const double pivot = hypot(diagonal, beta);
  if (!p7_monitor_divisor(
          run, isnan(beta) ? "the norm that a definite preconditioner gives" : "a new basis vector",
          pivot))
    return;
  p7_krylov_add(run, w->earlier_d, -w->epsilon / pivot, w->earlier_d, P7_DOUBLE,
                (void *[]){w->z, w->d}, (double[]){w->sign / w->beta / pivot, -delta / pivot}, 2);
  w->epsilon = w->sine * beta;
  w->delta = -w->cosine * beta;
  w->cosine = diagonal / pivot;
  w->sine = beta / pivot;
  p7_krylov_step(run, w->cosine * w->phi, w->earlier_d);
  p7_vector_combine(run->ctx, P7_DOUBLE, run->n, run->r, -w->cosine * w->phi / pivot, w->earlier_q,
                    w->sine * w->sine);
  w->phi *= w->sine;
  w->earlier_beta = w->beta;
  w->beta = beta;
  trade(&w->q, &w->earlier_q);
  trade(&w->z, &w->spare);
  trade(&w->d, &w->earlier_d);
  p7_monitor_count(run, p7_vector_squares(run->ctx, P7_DOUBLE, run->n, 1, run->r), NULL, 0);
  w->l2 = run->now.l2;
}

const p7_recurrence p7_minres = {.name = "MINRES",
                                 .size = sizeof(minres_work),
                                 .workspace = workspace,
                                 .create = create,
                                 .start = start,
                                 .step = step};
