#include "app/options_table.h"

#include "io/partition/types.h"

#include <math.h>

#define IF(condition) (UINT64_C(1) << P7_RUN_##condition)
#define IF_SOLVING (IF(PROBLEM) | IF(BUILT) | IF(SOLVED))
#define OPTION(name, argument, type, member)                                                       \
  name, argument, P7_OPTION_##type, P7_FIELD(p7_options, member)
#define CUSTOM(name, argument, kind, member)                                                       \
  OPTION(name, argument, CUSTOM, member), .custom = &p7_option_##kind
#define FLAG(name, member) OPTION(name, NULL, FLAG, member)
#define PATH(name, member) OPTION(name, "FILE", TEXT, member)

static const p7_option own[] = {
    {CUSTOM("grid", "NX NY NZ [PX PY PZ]", grid, grid), .aliases = "-p", .heading = "The problem",
     .needs = IF(OWN_GRID),
     .help = "The global grid, split over the ranks. With six numbers, as in AMGX: each rank's "
             "grid, then the process grid"},
    {FLAG("weak", weak), .needs = IF(PROBLEM) | IF(SPLIT),
     .help = "The grid is each rank's, times the most nearly cubic process grid"},
    {CUSTOM("aniso", "CX,CY,CZ", weights, aniso), .needs = IF(PROBLEM),
     .help = "The weight of each axis"},
    {CUSTOM("coeff", "const|jump:R|lognormal:S|FILE", coefficient, coefficient),
     .needs = IF(PROBLEM),
     .help = "The cell coefficient; an HDF5 or NetCDF-4 file holds /coefficient (0 in solid "
             "cells), and may hold /width_x, /width_y, /width_z and /shift"},
    {CUSTOM("bc", P7_BOUNDARY_WORDS, boundaries, boundary), .needs = IF(PROBLEM),
     .help =
         "The boundary of all faces, of each axis as X,Y,Z, or of each face as X0,X1,Y0,Y1,Z0,Z1"},
    {OPTION("rhs", P7_RHS_WORDS "|FILE", TEXT, rhs), .aliases = "-rhsFileName",
     .needs = IF(PROBLEM) | IF(BUILT),
     .help = "The right-hand side. A file is a column of numbers, MatrixMarket, PETSc binary, "
             "hypre IJ, or HDF5 with /rhs; for a matrix it may have several columns. Without it: "
             "the one stored with the matrix, else "
             "ones; on a grid with no Dirichlet face, random"},
    {OPTION("seed", "N", INTEGER, seed), .most = INFINITY, .needs = IF(PROBLEM) | IF(RANDOM),
     .help = "The seed of random values"},
    {PATH("matrix", matrix), .aliases = "-m|-matrixFileName",
     .help = "A matrix in place of the grid: MatrixMarket, PETSc or AMGX binary, or hypre IJ"},
    {OPTION("partition", P7_PARTITION_WORDS, CHOICE, partition_kind), .needs = IF(UNPLACED),
     .help =
         "How the matrix's rows go to the ranks. auto partitions its graph with PT-Scotch if the "
         "file's order is of no use. --partvec wins over it"},
    {OPTION("block-size", "N", INTEGER, block_size), .least = 1, .most = P7_MAX_MODES,
     .automatic = true, .needs = IF(SOLVED) | IF(AGGREGATED),
     .help = "The unknowns of one node are N consecutive rows of the matrix. Without it: as the "
             "file says, else as the entries show"},
    {PATH("coordinates", coordinates), .needs = IF(SOLVED) | IF(AGGREGATED),
     .help = "The nodes' coordinates, for the rigid-body modes: a MatrixMarket array or lines of "
             "numbers, with a column for each axis"},
    {PATH("near-null", near_null), .needs = IF(SOLVED) | IF(AGGREGATED),
     .help = "The matrix's smooth modes, in a file as for --coordinates, with a column each"},
    {PATH("x0", x0), .needs = IF(PROBLEM) | IF(BUILT),
     .help = "A first guess, in a file as for --rhs; HDF5 holds /solution. Without it: the one "
             "stored with the matrix, else 0"},
    {PATH("exact", exact), .aliases = "-exactFileName", .needs = IF_SOLVING,
     .help = "A known solution to report the error against, in a file as for --x0"},
    {OPTION("steps", "N", INTEGER, steps), .least = 1, .most = INT32_MAX,
     .needs = IF(PROBLEM) | IF(SOLVED),
     .help = "Systems to solve in turn, their values drifting by about 1% a step"},
    {FLAG("single-matrix", single_matrix), .needs = IF(PROBLEM) | IF(BUILT) | IF(ENTRIES),
     .help = "Round the matrix's entries to single precision; --precond structured has none"},

    {OPTION("rounds", "N", INTEGER, rounds), .aliases = "-r", .least = 1, .most = INT32_MAX,
     .heading = "The run", .needs = IF_SOLVING | IF(COUNTED),
     .help = "Repeat set-up and solve from scratch"},
    {CUSTOM("duration", "TIME", duration, duration), .needs = IF_SOLVING,
     .help = "After a warm-up, run whole rounds for this long, compare them and give the figure of "
             "merit"},
    {FLAG("diagnose", diagnose), .needs = IF(BUILT),
     .help = "First test each rank alone, and the links between ranks; name the outliers"},
    {CUSTOM("watchdog", "TIME", duration, watchdog),
     .help = "End the job, with exit 1 and a report, if a rank hangs for this long"},
    {FLAG("dry-run", dry_run), .help = "Predict memory without building the problem"},
    {OPTION("ranks", "N", INTEGER, ranks), .least = 1, .most = INT32_MAX, .automatic = true,
     .help = "The computing ranks that --dry-run predicts for"},
    {FLAG("find-max", find_max),
     .help = "Find the largest n x n x n grid that solves within the arena: by running, or with "
             "--dry-run by the model"},
    {FLAG("triad", triad), .help = "Measure the memory bandwidth of a = b + s c first"},

    {PATH("config", config), .aliases = "-c|-cfgFileName", .heading = "Coming from AMGX",
     .needs = IF(PROBLEM) | IF(CONFIG),
     .help = "An AMGX config, JSON or legacy. Long options win over it"},
    {OPTION("amg", "STRING", TEXT, overrides), .aliases = "-amg", .needs = IF(PROBLEM) | IF(CONFIG),
     .help = "AMGX settings, applied after the config"},
    {OPTION("mode", P7_MODE_WORDS, CHOICE, mode), .aliases = "-mode", .needs = IF(MODE),
     .help = "AMGX's mode: DFI is --single-matrix, FFI adds --single-vectors; those that begin "
             "with h, and the last two, choose the CPU"},
    {PATH("partvec", partition), .aliases = "-partvec",
     .help = "The rank of each row of the matrix, as raw 32-bit integers"},
    {FLAG("check-dominance", check_dominance), .aliases = "-cd",
     .help = "Say whether the matrix is diagonally dominant"},
    {FLAG("check-symmetry", check_symmetry), .aliases = "-cs",
     .help = "Say whether the matrix is symmetric"},
    {OPTION("case-name", "LABEL", TEXT, case_name), .aliases = "-caseName", .needs = IF_SOLVING,
     .help = "Print each solve as solveFromFiles does"},
    {OPTION("extra-solves", "N", INTEGER, extra_solves), .aliases = "-Nruns", .most = INT32_MAX - 1,
     .automatic = true, .needs = IF_SOLVING,
     .help = "Further solves after each set-up, from the same guess; auto is 10 with --case-name, "
             "else 0"},
    {CUSTOM("ignored", NULL, ignored, ignored), .aliases = "-gpu|-it|-optFileName",
     .needs = IF(NEVER), .help = "Accepted, with or without a value, and without effect"},

    {PATH("json", json), .heading = "Output and checkpoints",
     .help = "The report, written whatever the outcome"},
    {PATH("output", output), .needs = IF_SOLVING,
     .help = "The solution as HDF5, with an XDMF file beside it"},
    {PATH("write-matrix", write_matrix), .needs = IF(PROBLEM),
     .help = "The matrix as MatrixMarket; the run then goes on"},
    {PATH("write-system", write_system), .aliases = "-om", .needs = IF(PROBLEM),
     .help = "The matrix, b and the first guess in AMGX's form; the run then ends"},
    {PATH("save-options", save_options),
     .help = "The problem and the effective settings, for --options"},
    {PATH("save-config", save_config), .help = "The effective AMGX config, for -c"},
    {OPTION("checkpoint", "DIR", TEXT, checkpoint), .needs = IF_SOLVING,
     .help = "The folder of checkpoints; one is written when a run stops unconverged"},
    {CUSTOM("checkpoint-every", "N|TIME", interval, checkpoint_every), .needs = IF_SOLVING,
     .help = "Write one every N iterations, or after a time such as 30s"},
    {OPTION("checkpoint-keep", "N", INTEGER, checkpoint_keep), .least = 1, .most = INT32_MAX,
     .needs = IF_SOLVING | IF(CHECKPOINTS), .help = "The newest checkpoints that are kept"},
    {FLAG("resume", resume), .needs = IF_SOLVING,
     .help = "Go on from the newest sound checkpoint; start afresh if there is none at all"},
    {CUSTOM("time-limit", "TIME", duration, time_limit), .needs = IF(BUILT),
     .help = "Checkpoint and stop within 90s, 10m or HH:MM:SS"},
    {FLAG("quiet", quiet), .aliases = "-q", .help = "Print only the result, warnings and errors"},

    {PATH("options", options_file), .heading = "The program",
     .help = "Read options from a file; the command line overrides it"},
    {FLAG("help", help), .aliases = "-h|-help|-print", .help = "Print this help"},
    {FLAG("version", version), .help = "Print the version and the build"},
    {FLAG("man", man), .help = "Print the man page"},
    {FLAG("bash-completion", bash_completion), .help = "Print the completion script for bash"},
};

const p7_option *p7_options_own(int index) {
  return index < P7_COUNT_OF(own) ? &own[index] : NULL;
}
