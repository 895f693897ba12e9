#include "solver/amgx/keys.h"

#include <float.h>
#include <limits.h>
#include <string.h>

static const char *const solvers[] = {"AMG",
                                      "CG",
                                      "PCG",
                                      "PCGF",
                                      "BICGSTAB",
                                      "PBICGSTAB",
                                      "GMRES",
                                      "FGMRES",
                                      "IDR",
                                      "IDRMSYNC",
                                      "CHEBYSHEV",
                                      "CHEBYSHEV_POLY",
                                      "POLYNOMIAL",
                                      "KPZ_POLYNOMIAL",
                                      "BLOCK_JACOBI",
                                      "JACOBI_L1",
                                      "CF_JACOBI",
                                      "GS",
                                      "FIXCOLOR_GS",
                                      "MULTICOLOR_GS",
                                      "MULTICOLOR_ILU",
                                      "MULTICOLOR_DILU",
                                      "KACZMARZ",
                                      "DENSE_LU_SOLVER",
                                      "NOSOLVER",
                                      NULL};
static const char *const rules[] = {"ABSOLUTE",
                                    "RELATIVE_INI",
                                    "RELATIVE_INI_CORE",
                                    "RELATIVE_MAX",
                                    "RELATIVE_MAX_CORE",
                                    "COMBINED_REL_INI_ABS",
                                    NULL};
static const char *const norms[] = {"L1", "L2", "LMAX", "L1_SCALED", NULL};
static const char *const algorithms[] = {"CLASSICAL", "AGGREGATION", "ENERGYMIN", NULL};
static const char *const cycles[] = {"V", "W", "F", "CG", "CGF", NULL};
static const char *const selectors[] = {"PMIS",
                                        "HMIS",
                                        "AGGRESSIVE_PMIS",
                                        "AGGRESSIVE_HMIS",
                                        "CR",
                                        "SIZE_2",
                                        "SIZE_4",
                                        "SIZE_8",
                                        "MULTI_PAIRWISE",
                                        "GEO",
                                        "PARALLEL_GREEDY_SELECTOR",
                                        "DUMMY",
                                        NULL};
static const char *const interpolators[] = {"D1", "D2", "MULTIPASS", NULL};
static const char *const strengths[] = {"AHAT", "ALL", "AFFINITY", NULL};
static const char *const products[] = {"CUSPARSE_SPGEMM_DEFAULT", "CUSPARSE_SPGEMM_ALG1",
                                       "CUSPARSE_SPGEMM_ALG2", "CUSPARSE_SPGEMM_ALG3", NULL};
static const char *const scalings[] = {"NONE", "DIAGONAL_SYMMETRIC", "BINORMALIZATION",
                                       "NBINORMALIZATION", NULL};
static const char *const colourings[] = {
    "MIN_MAX", "MIN_MAX_2RING",        "PARALLEL_GREEDY",   "ROUND_ROBIN",    "MULTI_HASH",
    "UNIFORM", "GREEDY_MIN_MAX_2RING", "SERIAL_GREEDY_BFS", "GREEDY_RECOLOR", "LOCALLY_DOWNWIND",
    NULL};
static const char *const generators[] = {"LOW_DEG", "THRUST", "HYBRID", NULL};
static const char *const communicators[] = {"MPI", "MPI_DIRECT", NULL};

static const char why_memory[] = "the arena manages memory: see --arena";
static const char why_gathering[] = "poisson7 decides when to gather small levels";
static const char why_halos[] = "poisson7 chooses how halos travel";
static const char why_colouring[] = "poisson7 has one colouring, which is exact";
static const char why_matching[] = "poisson7 has one rule for pairing rows";
static const char why_kernels[] = "it tunes AMGX's own kernels";
static const char why_reader[] = "poisson7 reads real, scalar systems and writes MatrixMarket";
static const char why_output[] = "poisson7 has no such output";
static const char why_eigen[] = "poisson7 has no eigensolver";
static const char why_method[] = "poisson7 lacks the method that it tunes";
static const char why_levels[] = "poisson7 smooths and coarsens all levels alike";

#define SOLVER(key, text)                                                                          \
  { .name = (key), .type = P7_AMGX_SOLVER, .fallback = (text), .words = solvers }
#define WORD(key, text, list)                                                                      \
  { .name = (key), .type = P7_AMGX_WORD, .fallback = (text), .words = (list) }
#define NUMBER(key, kind, text, from, to)                                                          \
  { .name = (key), .type = P7_AMGX_##kind, .fallback = (text), .least = (from), .most = (to) }
#define FLAG(key) NUMBER(key, INTEGER, "0", 0, 1)
#define UNREAD(key, kind, why)                                                                     \
  { .name = (key), .type = P7_AMGX_##kind, .why_unread = (why) }
#define UNREAD_WORD(key, list, why)                                                                \
  { .name = (key), .type = P7_AMGX_WORD, .words = (list), .why_unread = (why) }
#define GLOBAL(key, kind, why)                                                                     \
  { .name = (key), .type = P7_AMGX_##kind, .why_unread = (why), .global = true }

const p7_amgx_key p7_amgx_keys[] = {
    SOLVER("solver", "AMG"),
    SOLVER("preconditioner", "AMG"),
    SOLVER("smoother", "BLOCK_JACOBI"),
    SOLVER("coarse_solver", "DENSE_LU_SOLVER"),

    NUMBER("max_iters", INTEGER, "100", 0, INT_MAX),
    NUMBER("tolerance", REAL, "1e-12", 0, DBL_MAX),
    NUMBER("alt_rel_tolerance", REAL, "1e-12", 0, DBL_MAX),
    WORD("convergence", "ABSOLUTE", rules),
    WORD("norm", "L2", norms),
    FLAG("monitor_residual"),
    NUMBER("gmres_n_restart", INTEGER, "20", 1, INT_MAX),
    NUMBER("subspace_dim_s", INTEGER, "8", 1, 64),

    WORD("algorithm", "CLASSICAL", algorithms),
    WORD("cycle", "V", cycles),
    NUMBER("cycle_iters", INTEGER, "2", 1, 100),
    NUMBER("presweeps", INTEGER, "1", 0, 1000),
    NUMBER("postsweeps", INTEGER, "1", 0, 1000),
    NUMBER("coarsest_sweeps", INTEGER, "2", 0, 100000),
    NUMBER("max_levels", INTEGER, "100", 1, INT_MAX),
    NUMBER("min_coarse_rows", INTEGER, "2", 0, INT_MAX),
    NUMBER("dense_lu_num_rows", INTEGER, "128", 0, INT_MAX),
    WORD("selector", "PMIS", selectors),
    WORD("interpolator", "D1", interpolators),
    WORD("strength", "AHAT", strengths),
    NUMBER("strength_threshold", REAL, "0.25", 0, 1),
    NUMBER("max_row_sum", REAL, "1.1", 0, DBL_MAX),
    NUMBER("interp_max_elements", INTEGER, "-1", INT_MIN, INT_MAX),
    NUMBER("aggressive_levels", INTEGER, "0", 0, INT_MAX),
    NUMBER("aggregation_passes", INTEGER, "3", 1, 8),
    NUMBER("error_scaling", INTEGER, "0", 0, 3),
    FLAG("use_cusparse_spgemm"),
    WORD("cusparse_spgemm_alg", "CUSPARSE_SPGEMM_DEFAULT", products),

    NUMBER("relaxation_factor", REAL, "0.9", 0, DBL_MAX),
    FLAG("symmetric_GS"),
    NUMBER("ilu_sparsity_level", INTEGER, "0", 0, INT_MAX),
    NUMBER("chebyshev_polynomial_order", INTEGER, "5", 1, 100),
    NUMBER("chebyshev_lambda_estimate_mode", INTEGER, "0", 0, 3),
    NUMBER("cheby_max_lambda", REAL, "1", 0, 1e20),
    NUMBER("cheby_min_lambda", REAL, "0.125", 0, 1e20),
    NUMBER("kpz_order", INTEGER, "3", 1, 100),

    FLAG("print_grid_stats"),
    FLAG("print_solve_stats"),
    FLAG("obtain_timings"),
    FLAG("print_config"),
    FLAG("rhs_from_a"),

    GLOBAL("determinism_flag", INTEGER, "every run repeats bit for bit"),
    UNREAD("exception_handling", INTEGER,
           "it acts in libamgxsh; in the program every failure ends in a message and an exit code"),
    UNREAD("store_res_history", INTEGER,
           "it acts in libamgxsh; in the program the report always holds the history"),
    UNREAD("use_scalar_norm", INTEGER,
           "it acts in libamgxsh; in the program norms are always scalar"),
    UNREAD("rel_div_tolerance", REAL, "divergence is always detected"),
    UNREAD("gmres_krylov_dim", INTEGER, "the basis is never truncated within a restart"),
    UNREAD("structure_reuse_levels", INTEGER,
           "it acts in libamgxsh; in the program --steps reuses the hierarchy while that pays"),
    UNREAD("exact_coarse_solve", INTEGER, "a direct coarse solve always spans all ranks"),
    UNREAD("dense_lu_max_rows", INTEGER, "poisson7 bounds the dense solve by itself"),
    UNREAD("max_coarse_iters", INTEGER, "the last level gets a direct solve or coarsest_sweeps"),
    UNREAD("interp_truncation_factor", REAL, "interpolation is cut by interp_max_elements alone"),
    UNREAD("aggressive_selector", WORD, "aggressive levels follow the selector"),
    UNREAD("aggressive_interpolator", WORD, "aggressive levels have one interpolation"),
    UNREAD("reuse_scale", INTEGER, "the step of error_scaling is found in one way"),
    UNREAD("scaling_smoother_steps", INTEGER, "the step of error_scaling is found in one way"),
    UNREAD_WORD("scaling", scalings, "the system is solved and judged as it is given"),
    UNREAD_WORD("communicator", communicators, why_halos),
    UNREAD_WORD("matrix_coloring_scheme", colourings, why_colouring),
    UNREAD_WORD("coarseAgenerator", generators, why_kernels),
    UNREAD_WORD("coarseAgenerator_coarse", generators, why_kernels),

    UNREAD("device_mem_pool_size", INTEGER, why_memory),
    UNREAD("device_consolidation_pool_size", INTEGER, why_memory),
    UNREAD("device_mem_pool_max_alloc_size", INTEGER, why_memory),
    UNREAD("device_alloc_scaling_factor", INTEGER, why_memory),
    UNREAD("device_alloc_scaling_threshold", INTEGER, why_memory),
    UNREAD("device_mem_pool_size_limit", INTEGER, why_memory),

    GLOBAL("fine_level_consolidation", INTEGER, why_gathering),
    GLOBAL("use_cuda_ipc_consolidation", INTEGER, why_gathering),
    UNREAD("amg_consolidation_flag", INTEGER, why_gathering),
    UNREAD("matrix_consolidation_lower_threshold", INTEGER, why_gathering),
    UNREAD("matrix_consolidation_upper_threshold", INTEGER, why_gathering),
    UNREAD("use_sum_stopping_criteria", INTEGER, why_gathering),
    UNREAD("amg_host_levels_rows", INTEGER, why_gathering),

    GLOBAL("separation_interior", WORD, why_halos),
    GLOBAL("separation_exterior", WORD, why_halos),
    GLOBAL("min_rows_latency_hiding", INTEGER, why_halos),
    UNREAD("matrix_halo_exchange", INTEGER, why_halos),

    UNREAD("boundary_coloring", WORD, why_colouring),
    UNREAD("halo_coloring", WORD, why_colouring),
    UNREAD("coloring_level", INTEGER, why_colouring),
    UNREAD("reorder_cols_by_color", INTEGER, why_colouring),
    UNREAD("insert_diag_while_reordering", INTEGER, why_colouring),
    UNREAD("max_num_hash", INTEGER, why_colouring),
    UNREAD("num_colors", INTEGER, why_colouring),
    UNREAD("max_uncolored_percentage", REAL, why_colouring),
    UNREAD("initial_color", INTEGER, why_colouring),
    UNREAD("coloring_try_remove_last_colors", INTEGER, why_colouring),
    UNREAD("coloring_custom_arg", WORD, why_colouring),
    UNREAD("weakness_bound", INTEGER, why_colouring),
    UNREAD("late_rejection", INTEGER, why_colouring),
    UNREAD("geometric_dim", INTEGER, why_colouring),

    UNREAD("handshaking_phases", INTEGER, why_matching),
    UNREAD("aggregation_edge_weight_component", INTEGER, why_matching),
    UNREAD("max_matching_iterations", INTEGER, why_matching),
    UNREAD("max_unassigned_percentage", REAL, why_matching),
    UNREAD("weight_formula", INTEGER, why_matching),
    UNREAD("filter_weights", INTEGER, why_matching),
    UNREAD("filter_weights_alpha", REAL, why_matching),
    UNREAD("full_ghost_level", INTEGER, why_matching),
    UNREAD("notay_weights", INTEGER, why_matching),
    UNREAD("ghost_offdiag_limit", INTEGER, why_matching),
    UNREAD("merge_singletons", INTEGER, why_matching),
    UNREAD("serial_matching", INTEGER, why_matching),
    UNREAD("modified_handshake", INTEGER, why_matching),

    UNREAD("num_streams", INTEGER, why_kernels),
    UNREAD("serialize_threads", INTEGER, why_kernels),
    UNREAD("high_priority_stream", INTEGER, why_kernels),
    UNREAD("use_bsrxmv", INTEGER, why_kernels),
    UNREAD("use_opt_kernels", INTEGER, why_kernels),
    UNREAD("spmm_gmem_size", INTEGER, why_kernels),
    UNREAD("spmm_no_sort", INTEGER, why_kernels),
    UNREAD("spmm_max_attempts", INTEGER, why_kernels),
    UNREAD("cusparse_spgemm_fraction", REAL, why_kernels),

    UNREAD("complex_conversion", INTEGER, why_reader),
    UNREAD("matrix_writer", WORD, why_reader),
    GLOBAL("block_format", WORD, "it acts in libamgxsh, on the blocks of an upload"),
    UNREAD("block_convert", INTEGER, why_reader),

    UNREAD("verbosity_level", INTEGER, why_output),
    UNREAD("solver_verbose", INTEGER, why_output),
    UNREAD("print_vis_data", INTEGER, why_output),
    UNREAD("print_aggregation_info", INTEGER, why_output),
    UNREAD("print_coloring_info", INTEGER, why_output),
    UNREAD("spmm_verbose", INTEGER, why_output),
    UNREAD("convergence_analysis", INTEGER, why_output),

    UNREAD("fine_smoother", SOLVER, why_levels),
    UNREAD("coarse_smoother", SOLVER, why_levels),
    UNREAD("finest_sweeps", INTEGER, why_levels),
    UNREAD("intensive_smoothing", INTEGER, why_levels),
    UNREAD("fine_levels", INTEGER, why_levels),
    UNREAD("min_fine_rows", INTEGER, why_levels),
    UNREAD("coarsen_threshold", REAL, why_levels),

    UNREAD("jacobi_iters", INTEGER, why_method),
    UNREAD("GS_L1_variant", INTEGER, why_method),
    UNREAD("kpz_mu", INTEGER, why_method),
    UNREAD("kaczmarz_coloring_needed", INTEGER, why_method),
    UNREAD("cf_smoothing_mode", INTEGER, why_method),
    UNREAD("energymin_interpolator", WORD, why_method),
    UNREAD("energymin_selector", WORD, why_method),
    UNREAD("aggregate_size", INTEGER, why_method),
    UNREAD("affinity_iterations", INTEGER, why_method),
    UNREAD("affinity_vectors", INTEGER, why_method),

    UNREAD("eig_solver", WORD, why_eigen),
    UNREAD("eig_tolerance", REAL, why_eigen),
    UNREAD("eig_shift", REAL, why_eigen),
    UNREAD("eig_damping_factor", REAL, why_eigen),
    UNREAD("eig_max_iters", INTEGER, why_eigen),
    UNREAD("eig_which", WORD, why_eigen),
    UNREAD("eig_wanted_count", INTEGER, why_eigen),
    UNREAD("eig_subspace_size", INTEGER, why_eigen),
    UNREAD("eig_convergence_check_freq", INTEGER, why_eigen),
    UNREAD("eig_eigenvector", INTEGER, why_eigen),
    UNREAD("eig_eigenvector_solver", WORD, why_eigen),
};

const int p7_amgx_key_count = P7_COUNT_OF(p7_amgx_keys);

const p7_amgx_key *p7_amgx_key_find(const char *name) {
  for (int k = 0; k < p7_amgx_key_count; k++)
    if (strcmp(p7_amgx_keys[k].name, name) == 0)
      return &p7_amgx_keys[k];
  return NULL;
}

const char *p7_amgx_key_name(int index, bool *used, const char **about) {
  if (index < 0 || index >= p7_amgx_key_count)
    return NULL;
  const p7_amgx_key *key = &p7_amgx_keys[index];
  *used = key->fallback != NULL;
  *about = *used ? key->fallback : key->why_unread;
  return key->name;
}
