/* poisson7: distributed multigrid-preconditioned Krylov solvers for GPUs and CPUs.
 *
 * A function that takes a solver is collective: every rank of the solver's communicator must call
 * it, and all get the same status. A function marked "Local" may be called by one rank alone. One
 * thread at a time may use a solver; start MPI with MPI_THREAD_FUNNELED or more. The library never
 * exits, prints only through the log callback and has no global state. */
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

/* Marks the functions that the shared library exports. */
#define P7_API __attribute__((visibility("default")))

/* The options of a solver. */
typedef struct p7_settings p7_settings;
/* One linear system with its preconditioner, on the ranks of one communicator. */
typedef struct p7_solver p7_solver;

/* ---- Choosing settings ----------------------------------------------------------------------- */

/* Local. Returns settings with every option at its default, or NULL if there is no memory. */
P7_API p7_settings *p7_settings_create(void);
/* Local. Sets one option. Names and values are those of the program's long options for the solver,
 * without the dashes: "tol" and "1e-10", for example. A switch takes "true" or "false". */
P7_API p7_status p7_settings_set(p7_settings *settings, const char *name, const char *value);
/* Local. Why the last call on these settings failed. */
P7_API const char *p7_settings_message(const p7_settings *settings);
/* Local. Frees the settings. A solver that was created from them keeps its own copy. */
P7_API void p7_settings_destroy(p7_settings *settings);

/* ---- Creating a solver ----------------------------------------------------------------------- */

/* Duplicates the communicator, binds each rank to a GPU or to cores, and sets the memory budget.
 * Give the same settings on all ranks, apart from those of memory and binding; NULL means the
 * defaults. `log` gets the solver's messages on rank 0, and may be NULL.
 *
 * After a failure, `*solver` still holds the message and must be destroyed. It is NULL if MPI is
 * not running, the communicator is null, or not even the solver could be allocated. */
P7_API p7_status p7_solver_create(MPI_Comm comm, const p7_settings *settings, p7_log_function log,
                                  void *log_user, p7_solver **solver);
/* Frees the solver. Call it before MPI_Finalize. It is safe after any failure, and on NULL. */
P7_API void p7_solver_destroy(p7_solver *solver);
/* Local. Why the last call failed. Accepts NULL. */
P7_API const char *p7_solver_message(const p7_solver *solver);

/* ---- Handing over a matrix ------------------------------------------------------------------- */

/* Copies this rank's rows of the matrix, given in compressed sparse row (CSR) form. Ranks hold
 * consecutive rows in rank order. A rank may hold none, and then pass NULL for its arrays.
 *
 * `row_start` has rows + 1 elements and starts at 0 on every rank. Columns are global, count from 0
 * and may come in any order. Repeated entries are summed. A column out of range or a value that is
 * not finite gives P7_BAD_INPUT. The solver needs 20 bytes per entry while it converts. */
P7_API p7_status p7_solver_set_csr(p7_solver *solver, p7_memory memory, int32_t rows,
                                   const int64_t *row_start, const int64_t *column,
                                   const double *value);
/* Like p7_solver_set_csr, for new values on the same pattern. The next set-up keeps the structure
 * of the multigrid hierarchy and computes only its values again. */
P7_API p7_status p7_solver_update_values(p7_solver *solver, p7_memory memory,
                                         const int64_t *row_start, const int64_t *column,
                                         const double *value);

/* Hands over a matrix without a second copy, in 12 bytes per entry. This call allocates `*arrays`
 * where the solver computes; p7_summary says where that is. Fill them, then call p7_solver_end_csr.
 *
 * Columns are local. A column c < rows means this rank's own row c. The other columns are called
 * ghosts: column rows + g means the global row ghost_id[g]. Every rank must compute, so ranks that
 * share a GPU need the setting "share-gpu". */
P7_API p7_status p7_solver_begin_csr(p7_solver *solver, int32_t rows, int64_t entries,
                                     int32_t ghosts, p7_csr_arrays *arrays);
/* Takes the arrays that p7_solver_begin_csr gave. Pass `reuse` if only the values differ from the
 * last matrix, so that the next set-up may keep the structure of the hierarchy. */
P7_API p7_status p7_solver_end_csr(p7_solver *solver, bool reuse);

/* ---- Handing over a grid --------------------------------------------------------------------- */

/* Hands over a 7-point operator for the structured multigrid, which stores no matrix.
 * docs/problems.md defines the operator. `*coefficient` gets room for one value per cell of this
 * rank's box, x fastest, where the solver computes. Fill it, then call p7_solver_end_grid. Pass
 * NULL for a coefficient of 1. Every rank must compute, as for p7_solver_begin_csr.
 *
 * A cell whose coefficient is 0 is solid: it has no couplings, its b, first guess and shift count
 * as 0, and its x is 0. A solve then works on copies of b and x, which take 16 bytes per cell,
 * unless they are those of p7_solver_vectors. */
P7_API p7_status p7_solver_begin_grid(p7_solver *solver, const p7_grid *grid, double **coefficient);
/* Like p7_solver_begin_grid, for cells of unequal width and a shift of the diagonal. `widths[d]` is
 * a host array with the widths of all cells along axis d. It is the same on all ranks, and is
 * copied. `*shift` gets room for the value that is added to each cell's diagonal entry. Pass NULL
 * for widths of 1, on one axis or on all, and for no shift. */
P7_API p7_status p7_solver_begin_flow_grid(p7_solver *solver, const p7_grid *grid,
                                           const double *const widths[3], double **coefficient,
                                           double **shift);
/* Takes the fields that the call to begin the grid gave. Pass `reuse` if only their values differ
 * from the last grid's. */
P7_API p7_status p7_solver_end_grid(p7_solver *solver, bool reuse);

/* ---- Solving --------------------------------------------------------------------------------- */

/* Converts the matrix to its storage format and builds the preconditioner. A solve does this itself
 * if need be. */
P7_API p7_status p7_solver_setup(p7_solver *solver);
/* Solves A x = b, as often as you like. `b` and `x` are two different arrays with this rank's rows.
 * `x` holds the first guess on entry and the last iterate on return; after stagnation, breakdown or
 * divergence it holds the best iterate that was checked. P7_OK means that the residual, recomputed
 * from x, meets the stopping test.
 *
 * On a GPU, device arrays that are aligned to 64 bytes are used in place. Other arrays are copied,
 * which takes 16 bytes per row. */
P7_API p7_status p7_solver_solve(p7_solver *solver, p7_memory memory, const double *b, double *x);
/* Local. Fills in the sizes, iterations, times and memory of the last set-up and solve. */
P7_API void p7_solver_query(const p7_solver *solver, p7_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
