/* The plain types of the poisson7 library. poisson7.h includes this file. */
#ifndef POISSON7_TYPES_H
#define POISSON7_TYPES_H

#include <stdint.h>

/* ---- Statuses and messages ------------------------------------------------------------------- */

/* What a call returns. The values are the program's exit codes. */
typedef enum {
  P7_OK = 0,
  P7_ERROR = 1,         /* the device failed, or an internal fault: destroy the solver */
  P7_BAD_INPUT = 2,     /* a setting, matrix or argument was refused */
  P7_NOT_CONVERGED = 3, /* the iteration limit, stagnation, divergence or breakdown */
  P7_OUT_OF_MEMORY = 4, /* on any one rank */
  P7_STOPPED = 5        /* a hook of yours asked for a stop */
} p7_status;

/* Whether a message is information or a warning. */
typedef enum { P7_LOG_INFO, P7_LOG_WARNING } p7_log_level;
/* Receives one line of the solver's messages, without a newline. */
typedef void (*p7_log_function)(void *user, p7_log_level level, const char *line);

/* ---- Arrays, grids and results --------------------------------------------------------------- */

/* Where a caller's arrays lie: in host memory, or on the rank's GPU. On the CPU back end the two
 * are the same. */
typedef enum { P7_MEMORY_HOST, P7_MEMORY_DEVICE } p7_memory;

/* The arrays of this rank's rows, which p7_solver_begin_csr gives you to fill. */
typedef struct {
  int64_t *row_start; /* rows + 1 offsets, from 0 */
  int32_t *column;    /* the local column of each entry */
  double *value;      /* the value of each entry */
  int64_t *ghost_id;  /* the global row of each ghost, in any order; repeats are allowed */
} p7_csr_arrays;

/* The boundary condition on the two faces at the ends of an axis. */
typedef enum {
  P7_DIRICHLET,      /* the solution is 0 at the centre of the next cell beyond the face */
  P7_NEUMANN,        /* no flux through the face */
  P7_PERIODIC,       /* the two faces are joined */
  P7_WALL,           /* the solution is 0 on the face */
  P7_LAST_FACES = 15 /* not a condition: it makes room for the values of P7_FACES */
} p7_boundary;

/* The boundary of an axis whose two faces differ, low end first. Neither can be periodic. */
#define P7_FACES(low, high) ((p7_boundary)((low) | ((low) ^ (high)) << 2))
/* The condition on the low face (side 0) or on the high face (side 1) of such a boundary. */
#define P7_FACE(boundary, side) ((p7_boundary)(((boundary) ^ (side) * ((boundary) >> 2)) & 3))

/* A grid, and its division into one box for each rank. Rank p + parts[0] * (q + parts[1] * r) holds
 * the cells from p * cells[0] / parts[0] on along x, and likewise with q along y and with r along
 * z. Ranks beyond the product of the parts hold no cells. */
typedef struct {
  int64_t cells[3]; /* along x, y and z */
  int parts[3];     /* ranks along each axis, at most its cells */
  double weight[3]; /* multiplies the couplings along each axis, as --aniso does */
  p7_boundary boundary[3];
} p7_grid;

/* The figures of the last set-up and solve, from p7_solver_query. */
typedef struct {
  int64_t unknowns, nonzeros, iterations;
  int levels;                 /* of the multigrid hierarchy */
  double relative_residual;   /* recomputed from the x returned */
  double operator_complexity; /* the nonzeros of all levels over those of the matrix */
  double setup_seconds, solve_seconds;
  int64_t arena_bytes, peak_bytes; /* the memory budget and its peak use: the largest of any rank */
  p7_memory memory;                /* where the solver computes */
} p7_summary;

#endif
