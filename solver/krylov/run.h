/* One solve: what the methods, the monitor and the hooks share.
 *
 * While it runs, x and r are those of the system A x = gain * b. The gain is a power of two, and 1
 * unless squares of b would leave the range of double precision.
 *
 * A rank that has failed keeps step with the others, so every branch here depends only on reduced
 * values and on ctx->agreed. */
#ifndef P7_KRYLOV_RUN_H
#define P7_KRYLOV_RUN_H

#include "solver/krylov/task.h"
#include "solver/linalg/vector.h"

typedef struct {
  double l2, l1, sum;
  double tested; /* in the norm of the stopping test */
} p7_norms;

/* The last iteration moved x by about factor * vector. */
typedef struct {
  const void *vector; /* NULL before the first */
  p7_precision precision;
  double factor;
  double l2_before, residual_after; /* the second in the norm of the stopping test */
} p7_step;

typedef struct p7_krylov_run p7_krylov_run;

typedef struct {
  const char *name;
  size_t size;          /* of run->work, which starts zeroed */
  bool minimises_error; /* in the energy norm, along each step */
  /* Local. The bytes per row of all the vectors that `create` and `step` may allocate. It reads
   * only the run's settings, operator and preconditioner. */
  int64_t (*workspace)(const p7_krylov_run *run);
  /* Local. Allocates, and lists in run->state what a checkpoint needs besides x. */
  void (*create)(p7_krylov_run *run);
  /* Optional and local. Ends what is not a block of use P7_USE_KRYLOV. */
  void (*destroy)(p7_krylov_run *run);
  /* Begins the recurrence from x and its true residual r. */
  void (*start)(p7_krylov_run *run);
  /* Optional: goes on from the restored vectors instead. */
  void (*resume)(p7_krylov_run *run);
  /* One iteration, which it counts with the monitor, or a breakdown. */
  void (*step)(p7_krylov_run *run);
  /* Optional, where steps leave x behind: writes the iterate to x or to r, and may spoil r. */
  void (*form)(p7_krylov_run *run, double *iterate);
} p7_recurrence;

extern const p7_recurrence p7_cg, p7_bicgstab, p7_gmres, p7_idr, p7_richardson, p7_minres;

struct p7_krylov_run {
  p7_context *ctx;
  const p7_krylov_task *task;
  p7_krylov_record *record;
  const p7_krylov_settings *settings;
  p7_operator *op;
  p7_preconditioner *preconditioner; /* never NULL */
  const p7_recurrence *method;
  void *work;
  int restart;

  int64_t n;
  const double *b;
  double *x, *r;
  void *narrow[2]; /* around a single-precision preconditioner */
  double *peak;    /* device: the maximum norm's accumulator */
  double gain;
  p7_norms rhs;
  bool deflated; /* the null space is exactly the constant on both sides: a shift removes it */

  p7_krylov_state state;
  p7_krylov_scalars now;
  int64_t first_iteration, checked_iteration, reported;
  p7_step step;
  double step_squares;     /* this rank's part, once measured */
  p7_error_estimate error; /* zeroed unless it belongs to the present x */
  p7_requests requests;
  bool check_asked;      /* by the method, at the end of one of its cycles */
  const char *breakdown; /* the quantity that vanished, or is not finite */
  double breakdown_value;
  p7_ending end;
  struct {
    int64_t start; /* of the iterations over which progress is judged */
    double least, least_at_start;
  } window;
};

/* Local. Blocks of use P7_USE_KRYLOV, such as this vector, are freed when the solve ends. */
void *p7_krylov_vector(p7_krylov_run *run, p7_precision precision);
/* Sums over the ranks; false after a failure. A count of 0 only agrees. */
bool p7_krylov_sum(p7_krylov_run *run, double *values, int count);

/* Local. Launches a kernel over the strips of the rows: see strip.h. */
void p7_krylov_strips(p7_krylov_run *run, p7_kernel kernel, const void *args);
/* Local. dots[k] = this rank's part of v[k] . w */
void p7_krylov_dots(p7_krylov_run *run, double *const *v, int count, const double *w, double *dots);
/* Local. to = keep * from + sum of weight[k] v[k], with v in `precision`. `to` may be `from`. */
void p7_krylov_add(p7_krylov_run *run, double *to, double keep, const double *from,
                   p7_precision precision, void *const *v, const double *weight, int count);
/* Local. The same from r, which it may spoil, into a vector in `precision`. */
void p7_krylov_add_rounded(p7_krylov_run *run, void *to, double keep, p7_precision precision,
                           void *const *v, const double *weight, int count);
/* Local. y += alpha x */
void p7_krylov_axpy(p7_krylov_run *run, double *y, double alpha, const double *x);
/* Local. x *= factor */
void p7_krylov_rescale(p7_krylov_run *run, double *x, double factor);
/* Local. Values in (-1/2, 1/2) that depend on the seed and the global row alone. */
void p7_krylov_noise(p7_krylov_run *run, double *v, int seed);

/* Local. This rank's sums of squares, magnitudes and values of scale * from - minus, which is
 * stored in `to`. `minus` and `to` may be NULL. */
void p7_krylov_difference(p7_krylov_run *run, double *to, double scale, const double *from,
                          const double *minus, double sums[3]);
/* The norms that belong to the last p7_krylov_difference, from its sums over all ranks. */
p7_norms p7_krylov_norms(p7_krylov_run *run, const double sums[3]);
/* Both steps, with the reduction between them. */
p7_norms p7_krylov_measure(p7_krylov_run *run, double *to, double scale, const double *from,
                           const double *minus);
/* Local. Subtracts the mean of a vector whose values add up to `sum`. */
void p7_krylov_centre(p7_krylov_run *run, double *v, double sum);

/* Projects r, whose values add up to `sum`, onto the range of A. */
void p7_krylov_project(p7_krylov_run *run, double sum);
/* Local. x += factor * v, which is noted as the last step. */
void p7_krylov_step(p7_krylov_run *run, double factor, const double *v);

/* y = A x */
void p7_krylov_multiply(p7_krylov_run *run, const double *x, double *y);
/* Brings x to the form in which it would be returned, and recomputes r from it. */
p7_norms p7_krylov_residual(p7_krylov_run *run);

/* Local. Allocates what p7_krylov_precondition needs. */
void p7_krylov_prepare_preconditioner(p7_krylov_run *run);
/* Local. The bytes per row of that, and of `vectors` vectors in double precision. */
int64_t p7_krylov_row_bytes(const p7_krylov_run *run, int64_t vectors);
/* p7_precondition with the run's own. */
void p7_krylov_precondition(p7_krylov_run *run, const double *v, double size, double *z);

#endif
