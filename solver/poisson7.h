/* poisson7: distributed multigrid-preconditioned Krylov solvers for GPUs and CPUs.
 *
 * Every function that takes a solver is collective over the solver's communicator and returns the
 * same status on all ranks, unless it is marked local. The library never exits, prints only through
 * the callback and has no global state. */
#ifndef POISSON7_H
#define POISSON7_H

#include "poisson7_types.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define P7_API __attribute__((visibility("default")))

typedef struct p7_settings p7_settings;
typedef struct p7_solver p7_solver;

/* Settings carry the names and values of the program's long options. These calls are local. */
P7_API p7_settings *p7_settings_create(void);
P7_API p7_status p7_settings_set(p7_settings *settings, const char *name, const char *value);
P7_API const char *p7_settings_message(const p7_settings *settings);
P7_API void p7_settings_destroy(p7_settings *settings);

/* Binds the ranks to devices. `settings` (copied) and `log` may be NULL. After a failure *solver
 * still holds the message, or is NULL if not even that could be allocated. */
P7_API p7_status p7_solver_create(MPI_Comm comm, const p7_settings *settings, p7_log_function log,
                                  void *log_user, p7_solver **solver);
/* Safe after any failure, and on NULL. */
P7_API void p7_solver_destroy(p7_solver *solver);
/* Local: why the last call failed. */
P7_API const char *p7_solver_message(const p7_solver *solver);

/* Copies this rank's rows. Ranks hold consecutive rows in rank order; columns are global. */
P7_API p7_status p7_solver_set_csr(p7_solver *solver, p7_memory memory, int32_t rows,
                                   const int64_t *row_start, const int64_t *column,
                                   const double *value);
/* The same pattern with new values. The next set-up reuses the hierarchy's structure. */
P7_API p7_status p7_solver_update_values(p7_solver *solver, p7_memory memory,
                                         const int64_t *row_start, const int64_t *column,
                                         const double *value);

/* The matrix without a second copy: begin, fill the arrays in the solver's memory, end. A column
 * c < rows is this rank's row c; column rows + g is the global row ghost_id[g]. */
P7_API p7_status p7_solver_begin_csr(p7_solver *solver, int32_t rows, int64_t entries,
                                     int32_t ghosts, p7_csr_arrays *arrays);
/* `reuse`: only the values differ from the last matrix, so the next set-up may keep structure. */
P7_API p7_status p7_solver_end_csr(p7_solver *solver, bool reuse);

/* A 7-point operator on a grid, for the structured multigrid: begin, fill, end. Pass NULL for a
 * coefficient of 1; else *coefficient gets room for this rank's box, x fastest. A cell whose
 * coefficient is 0 is solid: it has no couplings, its b and shift count as 0, and its x is 0. */
P7_API p7_status p7_solver_begin_grid(p7_solver *solver, const p7_grid *grid, double **coefficient);
/* The same with more. widths[d] is a host array with the widths of all grid->cells[d] cells along
 * an axis, alike on all ranks, and is copied. *shift gets room for what is added to the diagonal.
 * NULL stands for widths of 1, on one axis or on all, and for no shift. */
P7_API p7_status p7_solver_begin_flow_grid(p7_solver *solver, const p7_grid *grid,
                                           const double *const widths[3], double **coefficient,
                                           double **shift);
P7_API p7_status p7_solver_end_grid(p7_solver *solver, bool reuse);

P7_API p7_status p7_solver_setup(p7_solver *solver);
/* x holds the first guess on entry. P7_OK means that the recomputed residual meets the test. */
P7_API p7_status p7_solver_solve(p7_solver *solver, p7_memory memory, const double *b, double *x);
/* Local: the outcome of the last set-up and solve. */
P7_API void p7_solver_query(const p7_solver *solver, p7_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
