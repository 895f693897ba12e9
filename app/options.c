#include "app/options.h"

#include <string.h>

#define OPTION(name, argument, kind, member)                                                       \
  name, argument, &p7_option_##kind, P7_FIELD(p7_options, member)
#define FLAG(name, member) OPTION(name, NULL, flag, member)
#define PATH(name, member) OPTION(name, "FILE", text, member)

static const p7_option problem_options[] = {
    {OPTION("grid", "NX NY NZ [PX PY PZ]", grid, grid), .aliases = "-p",
     .help = "The global grid, split over the ranks. With six numbers, as in AMGX: each rank's "
             "grid, then the process grid"},
    {FLAG("weak", weak),
     .help = "The grid is each rank's, times the most nearly cubic process grid"},
    {OPTION("aniso", "CX,CY,CZ", weights, aniso), .help = "The weight of each axis"},
    {OPTION("coeff", "const|jump:R|lognormal:S|FILE", coefficient, coefficient),
     .help = "The cell coefficient; an HDF5 file holds /coefficient"},
    {OPTION("bc", "dirichlet|neumann|periodic", boundaries, boundary),
     .help = "The boundary of all axes, or of each as X,Y,Z"},
    {OPTION("rhs", P7_RHS_WORDS "|FILE", text, rhs), .aliases = "-rhsFileName",
     .help = "The right-hand side. Without it: the one stored with the matrix, else ones; on a "
             "grid with no Dirichlet face, random"},
    {OPTION("seed", "N", integer, seed), .most = INFINITY, .help = "The seed of random values"},
    {PATH("matrix", matrix), .aliases = "-m|-matrixFileName",
     .help = "A MatrixMarket or PETSc matrix in place of the grid"},
    {PATH("x0", x0), .help = "A first guess. Without it: the one stored with the matrix, else 0"},
    {PATH("exact", exact), .aliases = "-exactFileName",
     .help = "A known solution to report the error against"},
    {OPTION("steps", "N", integer, steps), .least = 1, .most = INT32_MAX,
     .help = "Systems to solve in turn, their values drifting by about 1% a step"},
    {FLAG("single-matrix", single_matrix),
     .help = "Round the matrix's entries to single precision; --precond structured has none"},
};

static const p7_option run_options[] = {
    {OPTION("rounds", "N", integer, rounds), .aliases = "-r", .least = 1, .most = INT32_MAX,
     .help = "Repeat set-up and solve from scratch"},
    {FLAG("dry-run", dry_run), .help = "Predict memory without building the problem"},
    {OPTION("ranks", "N", integer, ranks), .least = 1, .most = INT32_MAX, .automatic = true,
     .help = "The computing ranks that --dry-run predicts for"},
    {FLAG("find-max", find_max),
     .help = "Find, by running, the largest n x n x n grid that solves within the arena"},
    {FLAG("triad", triad), .help = "Measure the memory bandwidth of a = b + s c first"},
};

static const p7_option amgx_options[] = {
    {PATH("config", config), .aliases = "-c|-cfgFileName",
     .help = "An AMGX config, JSON or legacy. Long options win over it"},
    {OPTION("amg", "STRING", text, overrides), .aliases = "-amg",
     .help = "AMGX settings, applied after the config"},
    {OPTION("mode", P7_MODE_WORDS, choice, mode), .aliases = "-mode",
     .help = "AMGX's mode: DFI is --single-matrix, FFI adds --single-vectors; those that begin "
             "with h, and the last two, choose the CPU"},
    {PATH("partvec", partition), .aliases = "-partvec",
     .help = "The rank of each row of the matrix, as raw 32-bit integers"},
    {FLAG("check-dominance", check_dominance), .aliases = "-cd",
     .help = "Say whether the matrix is diagonally dominant"},
    {FLAG("check-symmetry", check_symmetry), .aliases = "-cs",
     .help = "Say whether the matrix is symmetric"},
    {OPTION("case-name", "LABEL", text, case_name), .aliases = "-caseName",
     .help = "Print each solve as solveFromFiles does"},
    {OPTION("extra-solves", "N", integer, extra_solves), .aliases = "-Nruns", .most = INT32_MAX - 1,
     .automatic = true,
     .help = "Further solves after each set-up, from the same guess; auto is 10 with --case-name, "
             "else 0"},
    {OPTION("ignored", NULL, ignored, ignored), .aliases = "-gpu|-it|-optFileName",
     .help = "Accepted, with or without a value, and of no effect"},
};

static const p7_option output_options[] = {
    {PATH("json", json), .help = "The report, written whatever the outcome"},
    {PATH("output", output), .help = "The solution as HDF5, with an XDMF file beside it"},
    {PATH("write-matrix", write_matrix),
     .help = "The matrix as MatrixMarket; the run then goes on"},
    {PATH("write-system", write_system), .aliases = "-om",
     .help = "The matrix, b and the first guess in AMGX's form; the run then ends"},
    {PATH("save-options", save_options),
     .help = "The problem and the effective settings, for --options"},
    {PATH("save-config", save_config), .help = "The effective AMGX config, for -c"},
    {OPTION("checkpoint", "DIR", text, checkpoint),
     .help = "The folder of checkpoints; one is written when a run stops unconverged"},
    {OPTION("checkpoint-every", "N|TIME", interval, checkpoint_every),
     .help = "Write one every N iterations, or after a time such as 30s"},
    {OPTION("checkpoint-keep", "N", integer, checkpoint_keep), .least = 1, .most = INT32_MAX,
     .help = "The newest checkpoints that are kept"},
    {FLAG("resume", resume),
     .help = "Go on from the newest sound checkpoint; start afresh if there is none at all"},
    {OPTION("time-limit", "TIME", duration, time_limit),
     .help = "Checkpoint and stop within 90s, 10m or HH:MM:SS"},
    {FLAG("quiet", quiet), .aliases = "-q", .help = "Print only the result, warnings and errors"},
};

static const p7_option program_options[] = {
    {PATH("options", options_file),
     .help = "Read options from a file; the command line overrides it"},
    {FLAG("help", help), .aliases = "-h|-help|-print", .help = "Print this help"},
    {FLAG("version", version), .help = "Print the version and the build"},
    {FLAG("man", man), .help = "Print the man page"},
    {FLAG("bash-completion", bash_completion), .help = "Print the completion script for bash"},
};

p7_option_table p7_options_table(void) {
  p7_option_table table = {{{"The problem", problem_options, P7_COUNT_OF(problem_options)},
                            {"The run", run_options, P7_COUNT_OF(run_options)}}};
  p7_option_group *next = table.group + 2;
  for (int g = 0; g < P7_SETTINGS_GROUPS; g++)
    *next++ = p7_settings_groups[g];
  *next++ = (p7_option_group){"Coming from AMGX", amgx_options, P7_COUNT_OF(amgx_options)};
  *next++ =
      (p7_option_group){"Output and checkpoints", output_options, P7_COUNT_OF(output_options)};
  *next = (p7_option_group){"The program", program_options, P7_COUNT_OF(program_options)};
  return table;
}

void p7_options_init(p7_options *options) {
  *options = (p7_options){.settings = p7_settings_default(),
                          .listed = p7_settings_default(),
                          .aniso = {1, 1, 1},
                          .seed = 1,
                          .steps = 1,
                          .rounds = 1,
                          .ranks = P7_AUTO,
                          .extra_solves = P7_AUTO,
                          .checkpoint_keep = 2};
}

const p7_option *p7_options_lookup(const char *spelling) {
  const p7_option_table table = p7_options_table();
  if (!strncmp(spelling, "--", 2))
    return p7_option_find(table.group, P7_GROUPS, spelling + 2);
  for (int g = 0; g < P7_GROUPS; g++)
    for (int k = 0; k < table.group[g].count; k++) {
      const p7_option *option = &table.group[g].options[k];
      if (option->aliases && p7_choice_index(option->aliases, spelling, strlen(spelling)) >= 0)
        return option;
    }
  return NULL;
}

bool p7_options_is_given(const p7_options *options, const char *name) {
  for (int k = 0; k < options->given_count; k++)
    if (!strcmp(options->given[k]->name, name))
      return true;
  return false;
}

bool p7_options_is_default(const p7_options *options, const p7_option *option) {
  p7_options defaults;
  p7_options_init(&defaults);
  return p7_option_is_same(option, options, &defaults);
}
