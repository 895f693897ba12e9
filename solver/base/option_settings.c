/* The option of each field of p7_settings. */
#include "solver/base/option.h"

#define FLAG(name, member) name, NULL, &p7_option_flag, P7_FIELD(p7_settings, member)
#define INTEGER(name, member) name, "N", &p7_option_integer, P7_FIELD(p7_settings, member)
#define REAL(name, member) name, "X", &p7_option_real, P7_FIELD(p7_settings, member)
#define SIZE(name, member) name, "SIZE", &p7_option_size, P7_FIELD(p7_settings, member)
#define CHOICE(name, words, member) name, words, &p7_option_choice, P7_FIELD(p7_settings, member)

static const p7_option solver_options[] = {
    {CHOICE("solver", "auto|cg|fcg|bicgstab|gmres|fgmres|idr|richardson", krylov.method),
     .help = "The Krylov method; auto is CG for symmetric definite systems, else one that suits"},
    {CHOICE("precond",
            "auto|amg|classical|aggregation|structured|ilu0|parilut|jacobi|smoother|none", precond),
     .help = "The preconditioner; auto is amg, the fastest algebraic multigrid, with leave to step "
             "to a leaner or sturdier plan"},
    {REAL("tol", krylov.tolerance), .most = INFINITY,
     .help = "Stop at |b - Ax| <= X |b|, recomputed in double precision"},
    {INTEGER("max-iters", krylov.max_iterations), .most = INT32_MAX, .help = "The iteration limit"},
    {FLAG("fixed-iterations", krylov.fixed_iterations),
     .help = "Run all of --max-iters, then judge the residual: for comparing machines"},
    {FLAG("single-vectors", krylov.single_vectors),
     .help = "Round the solution, and the program's right-hand side, to single precision"},
    {FLAG("all-double", all_double), .help = "Run the preconditioner in double precision too"},
    {CHOICE("norm", "l2|l1|max|l1-scaled", krylov.norm), .help = "The norm of the stopping test"},
    {CHOICE("stop-rule", "rhs|initial|largest|absolute|combined", krylov.stop_rule),
     .help = "What --tol is relative to: b, the first residual, the largest one, or nothing; "
             "combined is absolute or --alt-tol"},
    {REAL("alt-tol", krylov.alt_tolerance), .most = INFINITY,
     .help = "The combined rule's tolerance, relative to the first residual"},
    {INTEGER("restart", krylov.restart), .least = 1, .most = 100000,
     .help = "The restart length of GMRES"},
    {INTEGER("idr-dimension", krylov.shadow_dimension), .least = 1, .most = 64,
     .help = "The s of IDR(s)"},
    {INTEGER("precond-repeats", precond_repeats), .least = 1, .most = 1000,
     .help = "Applications of the preconditioner in one use"},
};

static const p7_option memory_options[] = {
    {SIZE("arena", platform.arena), .open = true, .automatic = true,
     .help = "The most that one computing rank may take: 8589934592, 512MiB, 8GB or 75%; auto is "
             "what is free, less the reserve, divided among the ranks that share it"},
    {SIZE("reserve", platform.reserve), .automatic = true,
     .help = "Memory left free for the driver, MPI and other programs"},
    {FLAG("no-fallback", no_fallback), .help = "Fail instead of stepping to another method"},
};

static const p7_option platform_options[] = {
    {CHOICE("backend", "auto|cpu|cuda", platform.backend),
     .help = "Where to compute; auto is CUDA when a GPU is usable"},
    {FLAG("share-gpu", platform.share_gpu), .help = "Every rank computes, even on a shared GPU"},
    {"gpu-map", "D,D,...", &p7_option_text, P7_FIELD(p7_settings, platform.gpu_map),
     .help = "The device number of each rank of a node"},
    {CHOICE("halos", "auto|host|direct", platform.halos),
     .help = "Send halos through host buffers, or directly with a CUDA-aware MPI"},
    {INTEGER("threads", platform.threads), .least = 1, .most = 4096, .automatic = true,
     .help = "OpenMP threads of a rank; auto is its share of the cores"},
    {FLAG("vendor-spmv", vendor_spmv), .help = "Apply matrices with cuSPARSE"},
    {CHOICE("spgemm", "own|alg1|alg2|alg3", spgemm),
     .help = "Multiply matrices with our kernels, or with this algorithm of cuSPARSE"},
    {FLAG("profile", platform.profile),
     .help = "Wait for every kernel, and list the time and bandwidth of each"},
    {FLAG("checking", platform.checking),
     .help = "For debugging: fill new memory with NaN and shuffle the CPU's loops"},
};

static const p7_option multigrid_options[] = {
    {CHOICE("selector", "auto|pmis|hmis|mis2|pairwise", amg.selector),
     .help = "How to coarsen: pmis and hmis are classical, mis2 and pairwise aggregate"},
    {REAL("strength", amg.strength_threshold), .most = 1, .automatic = true,
     .help = "The threshold of a strong connection"},
    {REAL("max-row-sum", amg.max_row_sum), .most = INFINITY,
     .help = "Classical: a row whose sum over its diagonal is larger has no strong connections; 1 "
             "switches the test off"},
    {INTEGER("aggressive-levels", amg.aggressive_levels), .most = P7_MAX_LEVELS,
     .help = "Classical: the finest levels that are coarsened aggressively"},
    {INTEGER("interp-width", amg.interpolation_width), .most = INT32_MAX,
     .help = "Entries kept in a row of the interpolation; 0 keeps all (aggregation: 8)"},
    {INTEGER("pairwise-passes", amg.pairwise_passes), .least = 1, .most = 16,
     .help = "Pairwise: aggregates have about 2^N rows"},
    {INTEGER("plain-levels", amg.plain_levels), .most = P7_MAX_LEVELS, .automatic = true,
     .help = "Aggregation: the finest levels whose prolongator is not smoothed"},
    {REAL("overcorrection", amg.overcorrection), .open = true, .most = 4, .automatic = true,
     .help = "The fixed step of a correction through a plain prolongator"},
    {CHOICE("correction", "fixed|residual|energy", amg.correction),
     .help = "That step is fixed, or minimises the residual or the energy"},
    {CHOICE("cycle", "v|w|f|k", amg.cycle), .help = "The multigrid cycle"},
    {INTEGER("cycle-iters", amg.cycle_iterations), .least = 1, .most = 100,
     .help = "Krylov steps on each level of a K-cycle"},
    {INTEGER("max-levels", amg.max_levels), .least = 1, .most = P7_MAX_LEVELS,
     .help = "The most levels"},
    {INTEGER("coarse-rows", amg.coarse_rows), .least = 1, .most = INT32_MAX, .automatic = true,
     .help = "Coarsening stops at this size"},
    {FLAG("direct-coarse", amg.direct_coarse),
     .help = "Solve the last level exactly if it is small enough"},
    {INTEGER("coarse-sweeps", amg.coarse_sweeps), .most = 10000,
     .help = "Sweeps on the last level if it is not solved exactly"},
};

static const p7_option smoother_options[] = {
    {CHOICE("smoother",
            "auto|jacobi|l1-jacobi|chebyshev|l1-chebyshev|gauss-seidel|symmetric-gauss-seidel|dilu",
            smoother.kind),
     .help = "The smoother"},
    {INTEGER("presweeps", smoother.presweeps), .most = 10000, .automatic = true,
     .help = "Sweeps on the way down"},
    {INTEGER("postsweeps", smoother.postsweeps), .most = 10000, .automatic = true,
     .help = "Sweeps on the way up"},
    {REAL("weight", smoother.weight), .open = true, .most = INFINITY, .automatic = true,
     .help = "The relaxation factor"},
    {INTEGER("degree", smoother.degree), .least = 1, .most = 100, .automatic = true,
     .help = "The degree of one Chebyshev sweep"},
    {REAL("lambda-min", smoother.lambda_min), .most = INFINITY, .automatic = true,
     .help = "The lower end of the interval that Chebyshev damps"},
    {REAL("lambda-max", smoother.lambda_max), .open = true, .most = INFINITY, .automatic = true,
     .help = "Its upper end"},
};

static const p7_option ilu_options[] = {
    {INTEGER("ilu-sweeps", ilu.sweeps), .least = 1, .most = 1000, .help = "Sweeps of ParILUT"},
    {REAL("ilu-fill", ilu.fill), .open = true, .most = 1000,
     .help = "ParILUT: entries of the factors over entries of the matrix"},
};

const p7_option_group p7_settings_groups[P7_SETTINGS_GROUPS] = {
    {"The solver", solver_options, P7_COUNT_OF(solver_options)},
    {"Memory", memory_options, P7_COUNT_OF(memory_options)},
    {"GPUs, threads and MPI", platform_options, P7_COUNT_OF(platform_options)},
    {"Multigrid", multigrid_options, P7_COUNT_OF(multigrid_options)},
    {"Smoothers", smoother_options, P7_COUNT_OF(smoother_options)},
    {"Incomplete factors", ilu_options, P7_COUNT_OF(ilu_options)},
};
