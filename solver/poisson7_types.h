/* The plain types of the poisson7 library. */
#ifndef POISSON7_TYPES_H
#define POISSON7_TYPES_H

#include <stdint.h>

/* The values are the program's exit codes. */
typedef enum {
  P7_OK = 0,
  P7_ERROR = 1,
  P7_BAD_INPUT = 2,
  P7_NOT_CONVERGED = 3,
  P7_OUT_OF_MEMORY = 4,
  P7_STOPPED = 5
} p7_status;

typedef enum { P7_LOG_INFO, P7_LOG_WARNING } p7_log_level;
/* `line` has no newline. */
typedef void (*p7_log_function)(void *user, p7_log_level level, const char *line);

/* Where a caller's arrays lie. On the CPU back end the two are the same. */
typedef enum { P7_MEMORY_HOST, P7_MEMORY_DEVICE } p7_memory;

typedef struct {
  int64_t *row_start;
  int32_t *column;
  double *value;
  int64_t *ghost_id; /* in any order; repeats are allowed */
} p7_csr_arrays;

/* What lies beyond the two faces of the grid at the ends of an axis. */
typedef enum {
  P7_DIRICHLET, /* the solution is 0 a whole cell from the centre of the last one */
  P7_NEUMANN,
  P7_PERIODIC,
  P7_WALL, /* the solution is 0 on the face */
  P7_LAST_FACES = 15
} p7_boundary;

/* The boundary of an axis whose faces differ. Neither of them can then be periodic. */
#define P7_FACES(low, high) ((p7_boundary)((low) | ((low) ^ (high)) << 2))
/* The kind of the low face (side 0) or of the high one (side 1). */
#define P7_FACE(boundary, side) ((p7_boundary)(((boundary) ^ (side) * ((boundary) >> 2)) & 3))

/* Rank p + parts[0] * (q + parts[1] * r) holds the cells from p * cells[0] / parts[0] on along x,
 * and likewise along y and z. parts[d] <= cells[d]; ranks beyond the product hold no cells. */
typedef struct {
  int64_t cells[3];
  int parts[3];
  double weight[3];
  p7_boundary boundary[3];
} p7_grid;

typedef struct {
  int64_t unknowns, nonzeros, iterations;
  int levels;
  double relative_residual; /* recomputed from the x returned */
  double operator_complexity;
  double setup_seconds, solve_seconds;
  int64_t arena_bytes, peak_bytes;
  p7_memory memory; /* where the solver computes */
} p7_summary;

#endif
