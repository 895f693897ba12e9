/* AMGX's C interface, version 1.0, as poisson7 provides it. The manual's page amgx-library.md says
 * where it differs.
 *
 * Sizes count blocks. The arrays of matrices and vectors may lie on the host or on a GPU in any
 * mode, and are copied; partitions and maps lie on the host. Calls on a distributed matrix that
 * need other ranks give the same code on all of them. */
#ifndef POISSON7_AMGX_C_H
#define POISSON7_AMGX_C_H

#include "amgx_config.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AMGX_API __attribute__((visibility("default")))

typedef enum {
  AMGX_RC_OK,
  AMGX_RC_BAD_PARAMETERS,
  AMGX_RC_UNKNOWN,
  AMGX_RC_NOT_SUPPORTED_TARGET,
  AMGX_RC_NOT_SUPPORTED_BLOCKSIZE,
  AMGX_RC_CUDA_FAILURE,
  AMGX_RC_THRUST_FAILURE,
  AMGX_RC_NO_MEMORY,
  AMGX_RC_IO_ERROR,
  AMGX_RC_BAD_MODE,
  AMGX_RC_CORE,
  AMGX_RC_PLUGIN,
  AMGX_RC_BAD_CONFIGURATION,
  AMGX_RC_NOT_IMPLEMENTED,
  AMGX_RC_LICENSE_NOT_FOUND,
  AMGX_RC_INTERNAL
} AMGX_RC;

typedef enum {
  AMGX_SOLVE_SUCCESS,
  AMGX_SOLVE_FAILED,
  AMGX_SOLVE_DIVERGED,
  AMGX_SOLVE_NOT_CONVERGED
} AMGX_SOLVE_STATUS;

typedef enum { AMGX_DIST_PARTITION_VECTOR, AMGX_DIST_PARTITION_OFFSETS } AMGX_DIST_PARTITION_INFO;

typedef enum {
  AMGX_GET_PARAMS_DESC_JSON_TO_FILE,
  AMGX_GET_PARAMS_DESC_JSON_TO_STRING,
  AMGX_GET_PARAMS_DESC_TEXT_TO_FILE,
  AMGX_GET_PARAMS_DESC_TEXT_TO_STRING
} AMGX_GET_PARAMS_DESC_FLAG;

/* No call takes these; bindings name them. */
typedef enum {
  SOLVE_STATS = 1 << 0,
  GRID_STATS = 1 << 1,
  CONFIG = 1 << 2,
  PROFILE_STATS = 1 << 3,
  VISDATA = 1 << 4,
  RESIDUAL_HISTORY = 1 << 5
} AMGX_FLAGS;

typedef void (*AMGX_print_callback)(const char *text, int length);

/* A handle is a number that is never used twice, so a stale one is recognised. */
typedef struct AMGX_config_handle_struct AMGX_config_handle_struct, *AMGX_config_handle;
typedef struct AMGX_resources_handle_struct AMGX_resources_handle_struct, *AMGX_resources_handle;
typedef struct AMGX_distribution_handle_struct AMGX_distribution_handle_struct,
    *AMGX_distribution_handle;
typedef struct AMGX_matrix_handle_struct AMGX_matrix_handle_struct, *AMGX_matrix_handle;
typedef struct AMGX_vector_handle_struct AMGX_vector_handle_struct, *AMGX_vector_handle;
typedef struct AMGX_solver_handle_struct AMGX_solver_handle_struct, *AMGX_solver_handle;

/* Ends the program if the call fails. Clients use it with and without a semicolon. */
#define AMGX_SAFE_CALL(call)                                                                       \
  {                                                                                                \
    const AMGX_RC amgx_code_ = (call);                                                             \
    if (amgx_code_ != AMGX_RC_OK) {                                                                \
      char amgx_text_[256];                                                                        \
      AMGX_get_error_string(amgx_code_, amgx_text_, (int)sizeof amgx_text_);                       \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, amgx_text_);                              \
      AMGX_abort(NULL, 1);                                                                         \
    }                                                                                              \
  }

/* ---- The process ---- */

AMGX_API AMGX_RC AMGX_initialize(void);
AMGX_API AMGX_RC AMGX_initialize_plugins(void);
AMGX_API AMGX_RC AMGX_finalize(void);
AMGX_API AMGX_RC AMGX_finalize_plugins(void);
AMGX_API void AMGX_abort(AMGX_resources_handle resources, int code);
AMGX_API AMGX_RC AMGX_get_api_version(int *major, int *minor);
AMGX_API AMGX_RC AMGX_get_build_info_strings(char **version, char **date, char **time);
AMGX_API AMGX_RC AMGX_get_error_string(AMGX_RC code, char *text, int size);
AMGX_API AMGX_RC AMGX_register_print_callback(AMGX_print_callback print);
AMGX_API AMGX_RC AMGX_solver_register_print_callback(AMGX_print_callback print);
AMGX_API AMGX_RC AMGX_install_signal_handler(void);
AMGX_API AMGX_RC AMGX_reset_signal_handler(void);
AMGX_API AMGX_RC AMGX_pin_memory(void *memory, unsigned int bytes);
AMGX_API AMGX_RC AMGX_unpin_memory(void *memory);

/* ---- Configs and resources ---- */

AMGX_API AMGX_RC AMGX_config_create(AMGX_config_handle *config, const char *text);
AMGX_API AMGX_RC AMGX_config_create_from_file(AMGX_config_handle *config, const char *path);
AMGX_API AMGX_RC AMGX_config_create_from_file_and_string(AMGX_config_handle *config,
                                                         const char *path, const char *text);
AMGX_API AMGX_RC AMGX_config_add_parameters(AMGX_config_handle *config, const char *text);
AMGX_API AMGX_RC AMGX_config_get_default_number_of_rings(AMGX_config_handle config, int *rings);
AMGX_API AMGX_RC AMGX_config_destroy(AMGX_config_handle config);
AMGX_API AMGX_RC AMGX_write_parameters_description(char *path, AMGX_GET_PARAMS_DESC_FLAG form);

/* `comm` points to an MPI_Comm, or is NULL for one process. Work runs on devices[0]. */
AMGX_API AMGX_RC AMGX_resources_create(AMGX_resources_handle *resources, AMGX_config_handle config,
                                       void *comm, int device_count, const int *devices);
AMGX_API AMGX_RC AMGX_resources_create_simple(AMGX_resources_handle *resources,
                                              AMGX_config_handle config);
AMGX_API AMGX_RC AMGX_resources_destroy(AMGX_resources_handle resources);

/* ---- Matrices ---- */

AMGX_API AMGX_RC AMGX_matrix_create(AMGX_matrix_handle *matrix, AMGX_resources_handle resources,
                                    AMGX_Mode mode);
AMGX_API AMGX_RC AMGX_matrix_destroy(AMGX_matrix_handle matrix);
/* Zero-based block CSR. `diagonal` is NULL, or holds the diagonal blocks beside the entries. */
AMGX_API AMGX_RC AMGX_matrix_upload_all(AMGX_matrix_handle matrix, int rows, int entries,
                                        int block_x, int block_y, const int *row_start,
                                        const int *column, const void *value, const void *diagonal);
/* In the order of the upload. An array that is NULL keeps its values. */
AMGX_API AMGX_RC AMGX_matrix_replace_coefficients(AMGX_matrix_handle matrix, int rows, int entries,
                                                  const void *value, const void *diagonal);
/* *diagonal becomes NULL, or a host array that the caller frees. */
AMGX_API AMGX_RC AMGX_matrix_download_all(AMGX_matrix_handle matrix, int *row_start, int *column,
                                          void *value, void **diagonal);
AMGX_API AMGX_RC AMGX_matrix_get_size(AMGX_matrix_handle matrix, int *rows, int *block_x,
                                      int *block_y);
AMGX_API AMGX_RC AMGX_matrix_get_nnz(AMGX_matrix_handle matrix, int *entries);
AMGX_API AMGX_RC AMGX_matrix_vector_multiply(AMGX_matrix_handle matrix, AMGX_vector_handle x,
                                             AMGX_vector_handle y);
AMGX_API AMGX_RC AMGX_matrix_check_symmetry(AMGX_matrix_handle matrix, int *in_pattern,
                                            int *in_values);
AMGX_API AMGX_RC AMGX_matrix_check_diag_dominant(AMGX_matrix_handle matrix, int *dominant);
/* Hints, which are checked but which poisson7's methods do not need. */
AMGX_API AMGX_RC AMGX_matrix_set_boundary_separation(AMGX_matrix_handle matrix, int separation);
AMGX_API AMGX_RC AMGX_matrix_attach_coloring(AMGX_matrix_handle matrix, int *colour, int rows,
                                             int colours);
AMGX_API AMGX_RC AMGX_matrix_attach_geometry(AMGX_matrix_handle matrix, double *x, double *y,
                                             double *z, int rows);

/* ---- Distributed matrices ---- */

/* Columns are global: 64 bits wide in the first call, 32 in the second. `partition` has a rank for
 * each global row, or is NULL where the ranks hold consecutive rows. */
AMGX_API AMGX_RC AMGX_matrix_upload_all_global(AMGX_matrix_handle matrix, int all_rows, int rows,
                                               int entries, int block_x, int block_y,
                                               const int *row_start, const void *column,
                                               const void *value, const void *diagonal,
                                               int halo_depth, int rings, const int *partition);
AMGX_API AMGX_RC AMGX_matrix_upload_all_global_32(AMGX_matrix_handle matrix, int all_rows, int rows,
                                                  int entries, int block_x, int block_y,
                                                  const int *row_start, const void *column,
                                                  const void *value, const void *diagonal,
                                                  int halo_depth, int rings, const int *partition);
AMGX_API AMGX_RC AMGX_matrix_upload_distributed(AMGX_matrix_handle matrix, int all_rows, int rows,
                                                int entries, int block_x, int block_y,
                                                const int *row_start, const void *column,
                                                const void *value, const void *diagonal,
                                                AMGX_distribution_handle distribution);

AMGX_API AMGX_RC AMGX_distribution_create(AMGX_distribution_handle *distribution,
                                          AMGX_config_handle config);
AMGX_API AMGX_RC AMGX_distribution_destroy(AMGX_distribution_handle distribution);
/* `data` must last until the upload. Offsets are as wide as the columns. */
AMGX_API AMGX_RC AMGX_distribution_set_partition_data(AMGX_distribution_handle distribution,
                                                      AMGX_DIST_PARTITION_INFO kind,
                                                      const void *data);
AMGX_API AMGX_RC AMGX_distribution_set_32bit_colindices(AMGX_distribution_handle distribution,
                                                        int narrow);

/* Before AMGX_matrix_upload_all: the own rows that each neighbour needs, and the columns from
 * `rows` on that it fills. */
AMGX_API AMGX_RC AMGX_matrix_comm_from_maps(AMGX_matrix_handle matrix, int halo_depth, int rings,
                                            int count, const int *neighbours, const int *send_start,
                                            const int *send, const int *receive_start,
                                            const int *receive);
AMGX_API AMGX_RC AMGX_matrix_comm_from_maps_one_ring(AMGX_matrix_handle matrix, int halo_depth,
                                                     int count, const int *neighbours,
                                                     const int *send_sizes, const int **send,
                                                     const int *receive_sizes, const int **receive);

/* ---- Vectors ---- */

AMGX_API AMGX_RC AMGX_vector_create(AMGX_vector_handle *vector, AMGX_resources_handle resources,
                                    AMGX_Mode mode);
AMGX_API AMGX_RC AMGX_vector_destroy(AMGX_vector_handle vector);
AMGX_API AMGX_RC AMGX_vector_bind(AMGX_vector_handle vector, AMGX_matrix_handle matrix);
AMGX_API AMGX_RC AMGX_vector_upload(AMGX_vector_handle vector, int rows, int block,
                                    const void *value);
AMGX_API AMGX_RC AMGX_vector_download(AMGX_vector_handle vector, void *value);
AMGX_API AMGX_RC AMGX_vector_set_zero(AMGX_vector_handle vector, int rows, int block);
AMGX_API AMGX_RC AMGX_vector_set_random(AMGX_vector_handle vector, int rows);
AMGX_API AMGX_RC AMGX_vector_get_size(AMGX_vector_handle vector, int *rows, int *block);

/* ---- Solvers ---- */

AMGX_API AMGX_RC AMGX_solver_create(AMGX_solver_handle *solver, AMGX_resources_handle resources,
                                    AMGX_Mode mode, AMGX_config_handle config);
AMGX_API AMGX_RC AMGX_solver_destroy(AMGX_solver_handle solver);
AMGX_API AMGX_RC AMGX_solver_setup(AMGX_solver_handle solver, AMGX_matrix_handle matrix);
AMGX_API AMGX_RC AMGX_solver_resetup(AMGX_solver_handle solver, AMGX_matrix_handle matrix);
/* These give AMGX_RC_OK also without convergence: ask for the status. */
AMGX_API AMGX_RC AMGX_solver_solve(AMGX_solver_handle solver, AMGX_vector_handle b,
                                   AMGX_vector_handle x);
AMGX_API AMGX_RC AMGX_solver_solve_with_0_initial_guess(AMGX_solver_handle solver,
                                                        AMGX_vector_handle b, AMGX_vector_handle x);
AMGX_API AMGX_RC AMGX_solver_get_status(AMGX_solver_handle solver, AMGX_SOLVE_STATUS *status);
AMGX_API AMGX_RC AMGX_solver_get_iterations_number(AMGX_solver_handle solver, int *iterations);
/* Needs monitor_residual=1 and store_res_history=1. Iteration 0 is the first guess. */
AMGX_API AMGX_RC AMGX_solver_get_iteration_residual(AMGX_solver_handle solver, int iteration,
                                                    int component, double *norm);
/* One norm for each component of a block, or one in all under use_scalar_norm=1, in the type of
 * the vectors. */
AMGX_API AMGX_RC AMGX_solver_calculate_residual_norm(AMGX_solver_handle solver,
                                                     AMGX_matrix_handle matrix,
                                                     AMGX_vector_handle b, AMGX_vector_handle x,
                                                     void *norms);

/* ---- Whole systems ---- */

/* b and x may be NULL. A file without them gives b = 1 and x = 0. */
AMGX_API AMGX_RC AMGX_read_system(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                  AMGX_vector_handle x, const char *path);
AMGX_API AMGX_RC AMGX_read_system_distributed(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                              AMGX_vector_handle x, const char *path,
                                              int halo_depth, int parts, const int *part_sizes,
                                              int partition_size, const int *partition);
/* These two give host arrays from malloc. */
AMGX_API AMGX_RC AMGX_read_system_global(int *rows, int *entries, int *block_x, int *block_y,
                                         int **row_start, void **column, void **value,
                                         void **diagonal, void **b, void **x,
                                         AMGX_resources_handle resources, AMGX_Mode mode,
                                         const char *path, int halo_depth, int parts,
                                         const int *part_sizes, int partition_size,
                                         const int *partition);
AMGX_API AMGX_RC AMGX_read_system_maps_one_ring(
    int *rows, int *entries, int *block_x, int *block_y, int **row_start, int **column,
    void **value, void **diagonal, void **b, void **x, int *count, int **neighbours,
    int **send_sizes, int ***send, int **receive_sizes, int ***receive,
    AMGX_resources_handle resources, AMGX_Mode mode, const char *path, int halo_depth, int parts,
    const int *part_sizes, int partition_size, const int *partition);
AMGX_API AMGX_RC AMGX_free_system_maps_one_ring(int *row_start, int *column, void *value,
                                                void *diagonal, void *b, void *x, int count,
                                                int *neighbours, int *send_sizes, int **send,
                                                int *receive_sizes, int **receive);
AMGX_API AMGX_RC AMGX_write_system(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                   AMGX_vector_handle x, const char *path);
AMGX_API AMGX_RC AMGX_write_system_distributed(AMGX_matrix_handle matrix, AMGX_vector_handle b,
                                               AMGX_vector_handle x, const char *path,
                                               int halo_depth, int parts, const int *part_sizes,
                                               int partition_size, const int *partition);
/* Each of px * py * pz ranks, x fastest, gets nx * ny * nz cells. b and x become ones. */
AMGX_API AMGX_RC AMGX_generate_distributed_poisson_7pt(AMGX_matrix_handle matrix,
                                                       AMGX_vector_handle b, AMGX_vector_handle x,
                                                       int halo_depth, int rings, int nx, int ny,
                                                       int nz, int px, int py, int pz);

#ifdef __cplusplus
}
#endif
#endif
