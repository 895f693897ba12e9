/* Every setting of the solver. P7_AUTO in a number, and the first member of an enumeration that
 * has an automatic choice, leave the choice to the solver. */
#ifndef P7_BASE_SETTINGS_H
#define P7_BASE_SETTINGS_H

#include "solver/base/arena.h"

P7_BEGIN_C

typedef enum { P7_BACKEND_AUTO, P7_BACKEND_CPU, P7_BACKEND_CUDA } p7_backend_choice;
typedef enum { P7_HALOS_AUTO, P7_HALOS_HOST, P7_HALOS_DIRECT, P7_HALOS_NCCL } p7_halo_choice;

typedef struct {
  double value; /* bytes, a percentage of the device's memory, or P7_AUTO */
  bool percent;
} p7_size;

typedef struct {
  p7_backend_choice backend;
  bool share_gpu;
  char gpu_map[256]; /* device numbers by node-local rank, separated by commas; empty: automatic */
  p7_halo_choice halos;
  bool self_halos;
  int threads; /* P7_AUTO: this rank's share of its cores */
  p7_size arena, reserve;
  bool checking, profile;
} p7_platform_settings;

typedef enum { P7_NORM_L2, P7_NORM_L1, P7_NORM_MAX, P7_NORM_L1_SCALED } p7_norm;

typedef enum {
  P7_STOP_RHS,     /* r <= tolerance * |b| */
  P7_STOP_INITIAL, /* r <= tolerance * r0 */
  P7_STOP_LARGEST, /* r <= tolerance * the largest r so far */
  P7_STOP_ABSOLUTE,
  P7_STOP_COMBINED /* absolute, or r <= alt_tolerance * r0 */
} p7_stop_rule;

typedef struct {
  p7_method method;
  double tolerance, alt_tolerance;
  p7_norm norm;
  p7_stop_rule stop_rule;
  int max_iterations;
  bool fixed_iterations; /* run all of max_iterations, then judge the true residual */
  bool single_vectors;   /* x is rounded to single precision before each true residual */
  /* A residual that rounding x to single precision explains counts as converged. No option sets
   * it: see p7_settings_complete. */
  bool accept_rounding_floor;
  int restart;          /* GMRES */
  int shadow_dimension; /* IDR */
} p7_krylov_settings;

typedef enum {
  P7_PRECOND_AUTO, /* amg, and the solver may step to other plans */
  P7_PRECOND_AMG,
  P7_PRECOND_CLASSICAL,
  P7_PRECOND_AGGREGATION,
  P7_PRECOND_STRUCTURED,
  P7_PRECOND_ILU0,
  P7_PRECOND_PARILUT,
  P7_PRECOND_JACOBI,
  P7_PRECOND_SMOOTHER, /* the smoother alone, `presweeps` times */
  P7_PRECOND_NONE,
  P7_PRECOND_SCHUR,
  P7_PRECOND_POLYNOMIAL
} p7_precond;

typedef enum {
  P7_SMOOTHER_AUTO,
  P7_SMOOTHER_JACOBI,
  P7_SMOOTHER_L1_JACOBI,
  P7_SMOOTHER_CHEBYSHEV,
  P7_SMOOTHER_L1_CHEBYSHEV,
  P7_SMOOTHER_GAUSS_SEIDEL,
  P7_SMOOTHER_SYMMETRIC_GAUSS_SEIDEL,
  P7_SMOOTHER_DILU
} p7_smoother_kind;

enum { P7_MAX_DEGREE = 32 }; /* of a Chebyshev sweep; a higher one is cut to this */

typedef struct {
  p7_smoother_kind kind;
  int presweeps, postsweeps;
  double weight;
  int degree;                    /* of one Chebyshev sweep */
  double lambda_min, lambda_max; /* the interval that Chebyshev damps; P7_AUTO: estimated */
} p7_smoother_settings;

typedef enum {
  P7_SELECTOR_AUTO,
  P7_SELECTOR_PMIS,
  P7_SELECTOR_HMIS,
  P7_SELECTOR_MIS2,
  P7_SELECTOR_PAIRWISE,
  P7_SELECTOR_BOXES
} p7_selector;

typedef enum { P7_CYCLE_V, P7_CYCLE_W, P7_CYCLE_F, P7_CYCLE_K } p7_cycle;

typedef enum {
  P7_CORRECTION_FIXED,
  P7_CORRECTION_RESIDUAL, /* the step that minimises the residual */
  P7_CORRECTION_ENERGY
} p7_correction;

typedef struct {
  p7_selector selector;
  double strength_threshold;
  double max_row_sum;      /* classical: 1 or more switches the test off */
  int aggressive_levels;   /* classical */
  int interpolation_width; /* entries kept in a row of P; 0 keeps all */
  int pairwise_passes;     /* aggregates of about 2^passes rows */
  int plain_levels;        /* aggregation: the finest levels whose prolongator is not smoothed */
  double overcorrection;   /* the fixed step of a correction through a tentative prolongator */
  p7_correction correction;
  p7_cycle cycle;
  int cycle_iterations; /* K-cycle */
  int max_levels;
  int coarse_rows;    /* coarsening stops at this size */
  bool direct_coarse; /* solve the last level exactly if it is small enough; else smooth */
  int coarse_sweeps;
  bool exact_sums; /* no option: the rows of a smoothed prolongator sum to exactly 1 */
} p7_amg_settings;

typedef struct {
  int sweeps;
  double fill; /* ParILUT: entries of the factors over entries of the matrix */
} p7_ilu_settings;

typedef enum {
  P7_SPGEMM_OWN,
  P7_SPGEMM_ALG1, /* cuSPARSE */
  P7_SPGEMM_ALG2,
  P7_SPGEMM_ALG3
} p7_spgemm;

enum { P7_MOST_SETTINGS = 96 };

struct p7_settings {
  p7_platform_settings platform;
  p7_krylov_settings krylov;
  p7_precond precond;
  int precond_repeats; /* applications of the preconditioner in one use */
  bool all_double;
  p7_smoother_settings smoother;
  p7_amg_settings amg;
  p7_ilu_settings ilu;
  bool vendor_spmv;
  p7_spgemm spgemm;
  bool no_fallback;
  uint8_t origin[P7_MOST_SETTINGS]; /* the p7_origin of each option, in the table's order */
  char message[P7_MESSAGE_SIZE];    /* why p7_settings_set refused */
};

/* Local. */
p7_settings p7_settings_default(void);

static inline bool p7_method_is_cg(p7_method method) {
  return method == P7_METHOD_CG || method == P7_METHOD_FCG;
}

/* These need a definite preconditioner too. */
static inline bool p7_method_needs_symmetry(p7_method method) {
  return p7_method_is_cg(method) || method == P7_METHOD_MINRES;
}

/* Local. Do these settings ask for aggregation, which can coarsen by node? */
static inline bool p7_amg_coarsens_nodes(const p7_settings *settings) {
  const p7_selector selector = settings->amg.selector;
  return (settings->precond == P7_PRECOND_AMG || settings->precond == P7_PRECOND_AGGREGATION) &&
         selector != P7_SELECTOR_PMIS && selector != P7_SELECTOR_HMIS;
}

P7_END_C
#endif
