/* The option of each field of p7_settings. */
#include "solver/base/option.h"

#define FLAG(name, member) name, NULL, P7_OPTION_FLAG, P7_FIELD(p7_settings, member)
#define INTEGER(name, member) name, "N", P7_OPTION_INTEGER, P7_FIELD(p7_settings, member)
#define REAL(name, member) name, "X", P7_OPTION_REAL, P7_FIELD(p7_settings, member)
#define SIZE(name, member) name, "SIZE", P7_OPTION_SIZE, P7_FIELD(p7_settings, member)
#define CHOICE(name, words, member) name, words, P7_OPTION_CHOICE, P7_FIELD(p7_settings, member)
#define IF(condition) (UINT64_C(1) << P7_IF_##condition)

static const p7_option options[] = {
    {CHOICE("solver", "auto|cg|fcg|bicgstab|gmres|fgmres|idr|richardson|minres", krylov.method),
     .heading = "The solver", .needs = IF(SET_UP),
     .help = "The Krylov method; auto is CG for symmetric definite systems, else one that suits"},
    {CHOICE("precond",
            "auto|amg|classical|aggregation|structured|ilu0|parilut|jacobi|smoother|none|schur|"
            "polynomial",
            precond),
     .needs = IF(SET_UP),
     .help =
         "The preconditioner; auto is amg, the fastest algebraic multigrid, or what an indefinite "
         "matrix needs, and may fall back on a lower-memory or more robust method"},
    {REAL("tol", krylov.tolerance), .most = INFINITY, .needs = IF(SOLVED),
     .help = "Stop at |b - Ax| <= X |b|, recomputed in double precision"},
    {INTEGER("max-iters", krylov.max_iterations), .most = INT32_MAX, .needs = IF(SOLVED_OR_BASIS),
     .help = "The iteration limit"},
    {FLAG("fixed-iterations", krylov.fixed_iterations), .needs = IF(SOLVED),
     .help = "Run all of --max-iters, then judge the residual: for comparing machines"},
    {FLAG("single-vectors", krylov.single_vectors), .needs = IF(SOLVED),
     .help = "Round the solution, and the program's right-hand side, to single precision"},
    {FLAG("all-double", all_double), .needs = IF(CYCLED),
     .help = "Run the preconditioner in double precision too"},
    {CHOICE("norm", "l2|l1|max|l1-scaled", krylov.norm), .needs = IF(SOLVED),
     .help = "The norm of the stopping test"},
    {CHOICE("stop-rule", "rhs|initial|largest|absolute|combined", krylov.stop_rule),
     .needs = IF(SOLVED),
     .help = "What --tol is relative to: b, the first residual, the largest one, or nothing; "
             "combined is absolute or --alt-tol"},
    {REAL("alt-tol", krylov.alt_tolerance), .most = INFINITY,
     .needs = IF(SOLVED) | IF(COMBINED_RULE),
     .help = "The combined rule's tolerance, relative to the first residual"},
    {INTEGER("restart", krylov.restart), .least = 1, .most = 100000, .needs = IF(GMRES),
     .help = "The restart length of GMRES"},
    {INTEGER("idr-dimension", krylov.shadow_dimension), .least = 1, .most = 64, .needs = IF(IDR),
     .help = "The s of IDR(s)"},
    {INTEGER("precond-repeats", precond_repeats), .least = 1, .most = 1000,
     .needs = IF(SOLVED) | IF(RELAXED), .help = "Applications of the preconditioner in one use"},

    {SIZE("arena", platform.arena), .open = true, .automatic = true, .heading = "Memory",
     .help = "The most that one computing rank may take: 8589934592, 512MiB, 8GB or 75%; auto is "
             "what is free, less the reserve, divided among the ranks that share it"},
    {SIZE("reserve", platform.reserve), .automatic = true,
     .help = "Memory left free for the driver, MPI and other programs"},
    {FLAG("no-fallback", no_fallback), .needs = IF(SOLVED),
     .help = "Fail instead of falling back on another method"},

    {CHOICE("backend", "auto|cpu|cuda", platform.backend), .heading = "GPUs, threads and MPI",
     .help = "Where to compute; auto is CUDA when a GPU is usable"},
    {FLAG("share-gpu", platform.share_gpu), .needs = IF(GPU),
     .help = "Every rank computes, even on a shared GPU"},
    {"gpu-map", "D,D,...", P7_OPTION_TEXT, P7_FIELD(p7_settings, platform.gpu_map),
     .needs = IF(GPU), .help = "The device number of each rank of a node"},
    {CHOICE("halos", "auto|host|direct|nccl", platform.halos), .needs = IF(SOLVED) | IF(GPU),
     .help =
         "Exchange through host buffers, a CUDA-aware MPI or NCCL; auto tests which is fastest"},
    {FLAG("self-halos", platform.self_halos), .needs = IF(SOLVED) | IF(PERIODIC),
     .help = "On one rank, send the couplings across periodic faces through the transport, to "
             "measure what several ranks cost apart from the network"},
    {INTEGER("threads", platform.threads), .least = 1, .most = 4096, .automatic = true,
     .help = "OpenMP threads of a rank; auto is its share of the cores"},
    {FLAG("vendor-spmv", vendor_spmv), .needs = IF(MATRIX), .help = "Apply matrices with cuSPARSE"},
    {CHOICE("spgemm", "own|alg1|alg2|alg3", spgemm), .needs = IF(COARSENED) | IF(NOT_BY_NODE),
     .help = "Multiply matrices with our kernels, or with this algorithm of cuSPARSE"},
    {FLAG("profile", platform.profile), .needs = IF(SOLVED),
     .help = "Wait for every kernel, and list the time and bandwidth of each"},
    {FLAG("checking", platform.checking),
     .help = "For debugging: fill new memory with NaN and shuffle the CPU's loops"},

    {CHOICE("selector", "auto|pmis|hmis|mis2|pairwise|boxes", amg.selector), .heading = "Multigrid",
     .needs = IF(COARSENED),
     .help = "How to coarsen: pmis and hmis are classical, the others aggregate"},
    {REAL("strength", amg.strength_threshold), .most = 1, .automatic = true,
     .needs = IF(COARSENED) | IF(NOT_PAIRWISE), .help = "The threshold of a strong connection"},
    {REAL("max-row-sum", amg.max_row_sum), .most = INFINITY, .needs = IF(COARSENED) | IF(CLASSICAL),
     .help = "Classical: a row whose sum over its diagonal is larger has no strong connections; 1 "
             "switches the test off"},
    {INTEGER("aggressive-levels", amg.aggressive_levels), .most = P7_MAX_LEVELS,
     .needs = IF(COARSENED) | IF(CLASSICAL),
     .help = "Classical: the finest levels that are coarsened aggressively"},
    {INTEGER("interp-width", amg.interpolation_width), .most = INT32_MAX,
     .needs = IF(COARSENED) | IF(NOT_BY_NODE) | IF(INTERPOLATED) | IF(WIDTH_FITS),
     .help = "Entries kept in a row of the interpolation; 0 keeps all (aggregation: 8)"},
    {INTEGER("pairwise-passes", amg.pairwise_passes), .least = 1, .most = 16,
     .needs = IF(COARSENED) | IF(PAIRWISE), .help = "Pairwise: aggregates have about 2^N rows"},
    {INTEGER("plain-levels", amg.plain_levels), .most = P7_MAX_LEVELS, .automatic = true,
     .needs = IF(COARSENED) | IF(AGGREGATION),
     .help = "Aggregation: the finest levels whose prolongator is not smoothed"},
    {REAL("overcorrection", amg.overcorrection), .open = true, .most = 4, .automatic = true,
     .needs = IF(SOLVED) | IF(COARSENED) | IF(AGGREGATION) | IF(FIXED_CORRECTION),
     .help = "The fixed step of a correction through a tentative (unsmoothed) prolongator"},
    {CHOICE("correction", "fixed|residual|energy", amg.correction), .needs = IF(COARSENED),
     .help = "That step is fixed, or minimises the residual or the energy"},
    {CHOICE("cycle", "v|w|f|k", amg.cycle), .needs = IF(COARSENED) | IF(THREE_LEVELS),
     .help = "The multigrid cycle"},
    {INTEGER("cycle-iters", amg.cycle_iterations), .least = 1, .most = 100,
     .needs = IF(SOLVED) | IF(THREE_LEVELS) | IF(K_CYCLE),
     .help = "Krylov steps on each level of a K-cycle"},
    {INTEGER("max-levels", amg.max_levels), .least = 1, .most = P7_MAX_LEVELS, .needs = IF(AMG),
     .help = "The most levels"},
    {INTEGER("coarse-rows", amg.coarse_rows), .least = 1, .most = INT32_MAX, .automatic = true,
     .needs = IF(COARSENED), .help = "Coarsening stops at this size"},
    {FLAG("direct-coarse", amg.direct_coarse), .needs = IF(AMG),
     .help = "Solve the last level exactly if it is small enough"},
    {INTEGER("coarse-sweeps", amg.coarse_sweeps), .most = 10000,
     .needs = IF(SOLVED) | IF(LAST_SMOOTHED) | IF(LAST_SWEPT),
     .help = "Sweeps on the last level if it is not solved exactly"},

    {CHOICE("smoother",
            "auto|jacobi|l1-jacobi|chebyshev|l1-chebyshev|gauss-seidel|symmetric-gauss-seidel|dilu",
            smoother.kind),
     .heading = "Smoothers", .needs = IF(SMOOTHED) | IF(NOT_JACOBI), .help = "The smoother"},
    {INTEGER("presweeps", smoother.presweeps), .most = 10000, .automatic = true,
     .needs = IF(SOLVED) | IF(SMOOTHED) | IF(PRESWEPT), .help = "Sweeps on the way down"},
    {INTEGER("postsweeps", smoother.postsweeps), .most = 10000, .automatic = true,
     .needs = IF(SOLVED) | IF(COARSENED), .help = "Sweeps on the way up"},
    {REAL("weight", smoother.weight), .open = true, .most = INFINITY, .automatic = true,
     .needs = IF(SOLVED) | IF(SMOOTHED) | IF(WEIGHTED), .help = "The relaxation factor"},
    {INTEGER("degree", smoother.degree), .least = 1, .most = 100, .automatic = true,
     .needs = IF(SOLVED) | IF(SMOOTHED) | IF(CHEBYSHEV) | IF(DEGREE_FITS),
     .help = "The degree of one Chebyshev sweep; more than 32 acts as 32"},
    {REAL("lambda-min", smoother.lambda_min), .most = INFINITY, .automatic = true,
     .needs = IF(SOLVED) | IF(SMOOTHED) | IF(CHEBYSHEV) | IF(LOWER_END),
     .help = "The lower end of the interval that Chebyshev damps"},
    {REAL("lambda-max", smoother.lambda_max), .open = true, .most = INFINITY, .automatic = true,
     .needs = IF(SOLVED) | IF(SMOOTHED) | IF(CHEBYSHEV), .help = "Its upper end"},

    {INTEGER("ilu-sweeps", ilu.sweeps), .least = 1, .most = 1000, .heading = "Incomplete factors",
     .needs = IF(PARILUT), .help = "Sweeps of ParILUT"},
    {REAL("ilu-fill", ilu.fill), .open = true, .most = 1000, .needs = IF(PARILUT),
     .help = "ParILUT: entries of the factors over entries of the matrix"},
};

_Static_assert(P7_COUNT_OF(options) < P7_MOST_SETTINGS, "each option needs an origin");

const p7_option *p7_settings_option(int index) {
  return index >= 0 && index < P7_COUNT_OF(options) ? &options[index] : NULL;
}
