/* CG's vector updates, and the kernels of one thread that turn its sums into coefficients. */
#include "solver/backend/kernel.h"
#include "solver/backend/step_length.h"

#include <float.h>

/* The accumulators at the end of an iteration. r is the scaled copy of the residual, but for its
 * squares. The last two count the ranks that wish for a checkpoint and for a stop. */
enum {
  P7_CG_R_DOT_Z,
  P7_CG_PREVIOUS_R_DOT_Z,
  P7_CG_SUM_OF_Z,
  P7_CG_SUM_OF_R,
  P7_CG_SQUARES,
  P7_CG_SAVE,
  P7_CG_STOP
};

/* The mailbox. */
typedef struct {
  /* From the host. */
  double rows;
  double rho;                   /* r . z of the present direction */
  double scale, previous_scale; /* of the scaled copy, after the step and before it */
  double l2;                    /* |r| after the step, or 0 if it is yet to be summed */
  double least, most;           /* the recurrence pauses unless |r| is between these */
  double save, stop;
  /* From the device: the totals after A p, of which p . A p is the first, and at the end. */
  double energy[P7_MAX_SUMS], sums[P7_MAX_SUMS];
  int answered;
} p7_cg_post;

/* p = z - mean + beta p, unless the recurrence pauses for a true residual. */
typedef struct {
  double mean, beta;
  bool pauses;
} p7_cg_turn;

P7_INLINE bool p7_is_divisor(double value) {
  return fabs(value) >= DBL_MIN && fabs(value) <= DBL_MAX;
}

/* On a singular system rounding gives r a mean, which no step removes. It ruins alpha once it makes
 * up this share of r, or of r . z; a true residual then removes it. */
#define P7_CG_HARMFUL_SHARE 0.1

/* The flexible beta is Polak and Ribiere's: (r - the previous r) . z / the previous rho. */
P7_INLINE p7_cg_turn p7_cg_turn_of(const p7_cg_post *post, const double *sums) {
  const double l2 = post->l2 > 0 ? post->l2 : sqrt(sums[P7_CG_SQUARES]);
  const double mean_of_r = fabs(sums[P7_CG_SUM_OF_R]) / post->rows;
  const bool drifted =
      mean_of_r * sqrt(post->rows) > P7_CG_HARMFUL_SHARE * post->scale * l2 ||
      mean_of_r * fabs(sums[P7_CG_SUM_OF_Z]) > P7_CG_HARMFUL_SHARE * fabs(sums[P7_CG_R_DOT_Z]);
  const double change =
      sums[P7_CG_R_DOT_Z] / post->scale - sums[P7_CG_PREVIOUS_R_DOT_Z] / post->previous_scale;
  const p7_cg_turn turn = {sums[P7_CG_SUM_OF_Z] / post->rows, change / post->rho,
                           drifted || !(l2 > post->least && l2 <= post->most)};
  return turn;
}

typedef struct {
  const double *totals;
  double *accumulators;
  p7_cg_post *post;
  p7_step_length *length;
  p7_cg_turn *turn;
} p7_cg_length_args;
typedef p7_cg_length_args p7_cg_hold_args;
typedef p7_cg_length_args p7_cg_choose_args;

P7_INLINE void p7_cg_take(const p7_cg_length_args *a, double totals[P7_MAX_SUMS], double *landing) {
  for (int k = 0; k < P7_MAX_SUMS; k++)
    totals[k] = a->totals[k];
  for (int k = 0; k < P7_MAX_SUMS; k++) {
    landing[k] = totals[k];
    a->accumulators[k] = 0;
  }
}

/* alpha = rho / p . A p, or no step at all after a breakdown. */
P7_KERNEL(p7_cg_length) {
  (void)i;
  const double rho = a->post->rho, scale = a->post->scale;
  double totals[P7_MAX_SUMS];
  p7_cg_take(a, totals, a->post->energy);
  a->length->alpha = p7_is_divisor(totals[0]) ? rho / totals[0] : 0;
  a->length->scale = scale;
}

/* Sets r . r and the wishes aside, to be summed over the ranks together with r . z. */
P7_KERNEL(p7_cg_hold) {
  (void)i;
  const double save = a->post->save, stop = a->post->stop;
  a->accumulators[P7_CG_SQUARES] = a->accumulators[0];
  a->accumulators[0] = 0;
  a->accumulators[P7_CG_SAVE] = save;
  a->accumulators[P7_CG_STOP] = stop;
}

P7_KERNEL(p7_cg_choose) {
  (void)i;
  const p7_cg_post post = *a->post;
  double totals[P7_MAX_SUMS];
  p7_cg_take(a, totals, a->post->sums);
  *a->turn = p7_cg_turn_of(&post, totals);
  p7_flag_raise(&a->post->answered);
}

typedef struct {
  const void *p;
  const double *q;
  double *x, *r;
  void *scaled;
  const p7_step_length *length;
} p7_cg_advance_args;

/* p7_advance with q = A p stored: 48 bytes per row in single precision. */
P7_REAL_SUM_KERNEL(p7_cg_advance, 1) {
  const p7_step_length length = p7_step_length_read(a->length);
  const double r = p7_step_along(a->r[i], -length.alpha, a->q[i]);
  a->x[i] = p7_step_along(a->x[i], length.alpha, (double)((const p7_real *)a->p)[i]);
  a->r[i] = r;
  ((p7_real *)a->scaled)[i] = (p7_real)(length.scale * r);
  sum[0] += r * r;
}

typedef struct {
  const void *z, *r; /* r may be NULL */
} p7_cg_total_args;

P7_REAL_SUM_KERNEL(p7_cg_total, 4) {
  sum[P7_CG_SUM_OF_Z] += (double)((const p7_real *)a->z)[i];
  sum[P7_CG_SUM_OF_R] += a->r ? (double)((const p7_real *)a->r)[i] : 0.0;
}

typedef struct {
  void *p;
  const void *z;
  const p7_cg_turn *turn;
  bool first; /* p = z - mean */
} p7_cg_direction_args;

/* 12 bytes per row in single precision. */
P7_REAL_KERNEL(p7_cg_direction) {
  p7_real *p = (p7_real *)a->p;
  const p7_real mean = (p7_real)a->turn->mean, beta = (p7_real)a->turn->beta;
  const bool pauses = a->turn->pauses;
  const p7_real z = ((const p7_real *)a->z)[i] - mean;
  /* A load behind the test of `pauses` would have to wait for that. */
  const p7_real old = a->first ? 0 : p[i], turned = z + beta * old;
  p[i] = a->first ? z : pauses ? old : turned;
}
