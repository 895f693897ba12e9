#include "app/request.h"

#include "app/arguments.h"
#include "app/options_file.h"
#include "io/matrix_file.h"
#include "mesh/partition.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* The command line is read twice: first for the name of the options file, then on top of it. */
void p7_request_read(p7_context *world, p7_options *options, int argc, char **argv) {
  p7_options line;
  char refusal[P7_MESSAGE_SIZE] = "";
  const bool line_has_room = p7_options_init(&line);
  if (!p7_options_init(options) || !line_has_room)
    p7_fail(world, P7_OUT_OF_MEMORY, "out of host memory while reading the options");
  p7_arguments_apply(&line, argc - 1, argv + 1, false, refusal);
  if (*refusal)
    p7_fail(world, P7_BAD_INPUT, "%s", refusal);
  if (*line.options_file) /* also after a failure, for it may name the report to replace */
    p7_options_file_load(world, options, line.options_file);
  if (*line.matrix)
    options->grid = (p7_grid_request){0};
  if (line.grid.cells[0])
    options->matrix[0] = '\0';
  p7_arguments_apply(options, argc - 1, argv + 1, false, refusal);
  options->config_on_line = *line.config || *line.overrides;
  p7_options_destroy(&line);
}

/* An option that has been moved from its default needs, or excludes, one of some others. */
typedef struct {
  const char *option;
  bool needs;
  const char *others;
} rule;

static const rule rules[] = {
    {"--matrix", false, "--grid|--weak|--aniso|--coeff|--bc|--dry-run|--find-max"},
    {"--find-max", false,
     "--weak|--duration|--x0|--exact|--checkpoint|--output|--write-matrix|--write-system"},
    {"--checkpoint", false, "--extra-solves|--case-name"},
    {"--ranks", true, "--dry-run"},
    {"--dry-run", true, "--grid|--find-max"},
    {"--resume", true, "--checkpoint"},
    {"--checkpoint-every", true, "--checkpoint"},
    {"--partvec", true, "--matrix"},
    {"--partition", true, "--matrix"},
    {"--block-size", true, "--matrix"},
    {"--coordinates", true, "--matrix"},
    {"--near-null", true, "--matrix"},
    {"--near-null", false, "--coordinates"},
    {"--check-dominance", true, "--matrix"},
    {"--check-symmetry", true, "--matrix"},
    {"--save-config", true, "--config|--amg"},
};

/* The first of "--a|--b" that is not at its default; empty if all are. */
static p7_word first_set(const p7_options *options, const char *spellings) {
  for (int k = 0;; k++) {
    const p7_word word = p7_choice_word(spellings, k);
    if (!*word.text || !p7_options_is_default(options, word.text + 2))
      return word;
  }
}

static void check_rule(p7_context *world, const p7_options *options, const rule *r) {
  if (!*first_set(options, r->option).text)
    return;
  const p7_word other = first_set(options, r->others);
  if (r->needs && !*other.text)
    p7_fail(world, P7_BAD_INPUT, "%s needs %s", r->option, r->others);
  if (!r->needs && *other.text)
    p7_fail(world, P7_BAD_INPUT, "%s and %s do not go together", r->option, other.text);
}

/* A mistyped word would be taken for the name of a file. */
static void check_word_or_file(p7_context *world, const char *option, const char *text,
                               const char *words) {
  if (*text && !strpbrk(text, "./") && !p7_matrix_file_exists(text))
    p7_fail(world, P7_BAD_INPUT, "%s %s is neither a file nor one of %s", option, text, words);
}

static void check_problem(p7_context *world, const p7_options *options) {
  const bool generated_rhs =
      !*options->rhs || p7_choice_index(P7_RHS_WORDS, options->rhs, strlen(options->rhs)) >= 0;
  if (!p7_options_has_problem(options) && !options->triad && !options->diagnose)
    p7_fail(world, P7_BAD_INPUT,
            "there is nothing to solve: give -p NX NY NZ or -m FILE; --help has examples");
  if (*options->matrix && p7_options_has(options, "precond", "structured"))
    p7_fail(world, P7_BAD_INPUT, "--precond structured needs a grid (-p), not a matrix file");
  if (*options->matrix && !strcmp(options->rhs, "manufactured"))
    p7_fail(world, P7_BAD_INPUT, "--rhs manufactured needs a grid (-p), not a matrix file");
  if (options->find_max && (*options->coefficient.path || !generated_rhs))
    p7_fail(world, P7_BAD_INPUT,
            "--find-max changes the grid, so --coeff and --rhs cannot be files");
  check_word_or_file(world, "--rhs", generated_rhs ? "" : options->rhs, P7_RHS_WORDS);
  check_word_or_file(world, "--coeff", options->coefficient.path, "const|jump:R|lognormal:S");
  if (options->grid.cells[0])
    p7_request_grid(world, options,
                    options->ranks == P7_AUTO ? p7_context_ranks(world) : options->ranks);
}

/* Other programs would trust the ending and fail to read the file. */
static void check_plain_name(p7_context *world, const char *path) {
  const char *ending = strrchr(path, '.');
  if (ending && !strcmp(ending, ".gz"))
    p7_fail(world, P7_BAD_INPUT, "%s: matrices are written as plain text; leave out the .gz", path);
}

/* A launcher can give each rank its own command line. Ranks that then took different paths would
 * hang, so only what concerns one rank alone may differ. */
static void check_same_on_all_ranks(p7_context *world, const p7_options *options) {
  static const char own[] =
      "arena|reserve|threads|backend|gpu-map|json|quiet|save-options|time-limit";
  const int count = p7_options_count(P7_REPORTED_OPTIONS);
  uint64_t hashes[P7_MOST_OPTIONS][2] = {{0}};
  for (int k = 0; k < count; k++) {
    p7_text value;
    p7_options_get(options, p7_options_at(k), value);
    hashes[k][0] = crc32(p7_options_binds(options, p7_options_at(k)->name), (const Bytef *)value,
                         (uInt)strlen(value));
    hashes[k][1] = ~hashes[k][0];
  }
  p7_all_reduce(world, hashes, 2 * count, MPI_UINT64_T, MPI_BOR);
  for (int k = 0; k < count; k++) {
    const char *name = p7_options_at(k)->name;
    if (hashes[k][0] & hashes[k][1] && p7_choice_index(own, name, strlen(name)) < 0)
      p7_fail(world, P7_BAD_INPUT, "--%s must be the same on all ranks", name);
  }
}

/* 0 if the variable is unset or no number. */
static long count_in(const char *variable) {
  const char *text = getenv(variable);
  char *end = NULL;
  const long count = text ? strtol(text, &end, 10) : 0;
  return end && *end ? 0 : count;
}

/* An MPI that does not understand its launcher makes each process a run of one rank. Those would
 * all take the first GPU and write the same files. */
static void check_launcher(p7_context *world) {
  static const char advice[] = "the launcher must be that of the program's MPI, and srun needs the "
                               "plugin of that MPI (`srun --mpi=list`)";
  static const char *const launched[] = {"SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE",
                                         "PMI_SIZE"};
  const int ranks = p7_context_ranks(world);
  const char *expected = getenv("P7_EXPECTED_RANKS");
  if (expected && *expected) {
    if (count_in("P7_EXPECTED_RANKS") != ranks)
      p7_fail(world, P7_BAD_INPUT, "P7_EXPECTED_RANKS is %s, but this run has %d rank%s%s",
              expected, ranks, ranks == 1 ? ": " : "s", ranks == 1 ? advice : "");
    return;
  }
  for (int k = 0; ranks == 1 && k < P7_COUNT_OF(launched); k++)
    if (count_in(launched[k]) > 1) {
      p7_log(world, P7_LOG_WARNING, "%s is %ld, but this run has one rank: %s", launched[k],
             count_in(launched[k]), advice);
      return;
    }
}

void p7_request_check(p7_context *world, const p7_options *options) {
  check_launcher(world);
  if (!p7_agree(world))
    return;
  for (int k = 0; k < P7_COUNT_OF(rules); k++)
    check_rule(world, options, &rules[k]);
  check_problem(world, options);
  check_plain_name(world, options->write_matrix);
  check_plain_name(world, options->write_system);
  check_same_on_all_ranks(world, options);
  p7_agree(world);
}

/* Sets what a mode implies, unless a long option has spoken. True if it then holds. */
static bool imply(p7_options *options, const char *spelling, const char *value) {
  char message[P7_MESSAGE_SIZE];
  if (!p7_options_is_given(options, spelling + 2))
    p7_options_set(options, spelling, value, false, message);
  return p7_options_has(options, spelling + 2, value);
}

/* The letters are the place, the vectors' precision and the matrix's. */
static void apply_mode(p7_options *options) {
  const p7_word mode = p7_choice_word(P7_MODE_WORDS, options->mode);
  const bool on_host =
      mode.text[0] == 'h' || !strcmp(mode.text, "AmgX_CPU") || !strcmp(mode.text, "PETSc");
  bool acts = on_host && imply(options, "--backend", "cpu");
  acts |= mode.text[1] == 'F' && imply(options, "--single-vectors", "yes");
  acts |= mode.text[2] == 'F' && imply(options, "--single-matrix", "yes");
  options->mode_overruled = !acts && (on_host || mode.text[2] == 'F');
}

/* A saved file's list names a setting only where it changes the value. Going backwards reaches the
 * tolerance after single-vectors, on which its default depends. */
static void apply_listed(p7_options *options) {
  for (int k = p7_options_count(P7_SAVED_OPTIONS) - 1; k >= 0; k--) {
    const char *name = p7_options_at(k)->name;
    p7_text wanted, value;
    p7_options_get(options, p7_options_at(k), wanted);
    if (p7_settings_get(options->settings, name, value) == P7_OK && strcmp(value, wanted) != 0) {
      p7_settings_set(options->settings, name, wanted);
      options->config_overruled = options->config_on_line;
    }
  }
  p7_settings_destroy(options->listed);
  options->listed = NULL;
}

void p7_request_complete(p7_context *world, p7_options *options, p7_amgx_config *amgx) {
  apply_mode(options);
  if (*options->config || *options->overrides) {
    const p7_status status =
        p7_settings_load_amgx(options->settings, p7_context_comm(world),
                              p7_text_or_null(options->config), options->overrides, amgx);
    if (status)
      p7_fail(world, status, "%s", p7_settings_message(options->settings));
  }
  apply_listed(options);
}

/* A dry run may speak of a GPU, or of an arena, that this machine does not have. A search that is
 * given no arena in bytes takes it from this machine's GPU. */
static void adapt_to_this_machine(p7_settings *settings, const p7_options *options) {
  p7_settings_set(settings, "arena", "auto");
  p7_settings_set(settings, "halos", "host");
  if (options->ranks != P7_AUTO && (!options->find_max || p7_options_has_arena_in_bytes(options)))
    p7_settings_set(settings, "backend", "cpu");
  else if (p7_options_has(options, "backend", "cuda"))
    p7_settings_set(settings, "backend", "auto");
}

p7_status p7_request_open(p7_context *world, const p7_options *options, p7_log_function log,
                          void *log_user, p7_solver **solver) {
  p7_settings *adapted = options->dry_run ? p7_settings_copy(options->settings) : NULL;
  if (adapted)
    adapt_to_this_machine(adapted, options);
  const p7_status status = p7_solver_create(
      p7_context_comm(world), adapted ? adapted : options->settings, log, log_user, solver);
  p7_settings_destroy(adapted);
  if (status)
    return status;
  p7_options_warn_unused(world, options);
  if (options->dry_run || *options->write_system || !p7_options_has_problem(options))
    p7_solver_warn_unused(*solver, options->settings, options->dry_run);
  return P7_OK;
}

p7_grid p7_request_grid(p7_context *ctx, const p7_options *options, int ranks) {
  p7_grid grid = {0};
  memcpy(grid.parts, options->grid.parts, sizeof grid.parts);
  if (options->weak && !grid.parts[0])
    p7_partition_cubic(ranks, grid.parts);
  const int *parts = grid.parts;
  if (parts[0] && (double)parts[0] * parts[1] * parts[2] != ranks)
    p7_fail(ctx, P7_BAD_INPUT, "-p: the process grid %d x %d x %d is not the number of ranks, %d",
            parts[0], parts[1], parts[2], ranks);
  bool overflow = false;
  for (int d = 0; d < 3; d++) {
    overflow |= __builtin_mul_overflow(options->grid.cells[d], P7_MAX(parts[d], 1), &grid.cells[d]);
    grid.weight[d] = options->aniso[d];
    grid.boundary[d] = options->boundary[d];
  }
  p7_mesh_size size;
  if (overflow || !p7_mesh_count(&grid, &size))
    p7_fail(ctx, P7_BAD_INPUT,
            "-p: the grid is too large for any memory: its nonzeros cannot be counted in 63 bits");
  return grid;
}
