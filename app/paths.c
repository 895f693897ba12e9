#include "app/paths.h"

#include "io/checkpoint_folder.h"
#include "io/field.h"
#include "io/xdmf.h"
#include "solver/base/context.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  const char *option, *path;
} named_path;

/* The file; or, if it does not exist yet, its folder and its name there. */
typedef struct {
  bool known;
  struct stat facts;
  p7_text name;
} identity;

static identity identify(const char *path) {
  identity id = {0};
  if (!*path)
    return id;
  if (!stat(path, &id.facts)) {
    id.known = S_ISREG(id.facts.st_mode);
    return id;
  }
  p7_text copy;
  snprintf(copy, sizeof copy, "%s", path);
  snprintf(id.name, sizeof id.name, "%s", basename(copy));
  id.known = !stat(dirname(copy), &id.facts);
  return id;
}

/* False if files[at] is one of the files before it. */
static bool check_distinct(p7_context *ctx, const named_path *files, int at) {
  const identity a = identify(files[at].path);
  for (int k = 0; k < at && a.known; k++) {
    const identity b = identify(files[k].path);
    if (b.known && a.facts.st_dev == b.facts.st_dev && a.facts.st_ino == b.facts.st_ino &&
        !strcmp(a.name, b.name)) {
      p7_fail(ctx, P7_BAD_INPUT, "%s would overwrite %s, the file of %s", files[at].option,
              files[k].path, files[k].option);
      return false;
    }
  }
  return true;
}

static bool is_written_in_place(const char *path) {
  struct stat facts;
  return !lstat(path, &facts) && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode);
}

static bool check_writable(p7_context *ctx, const char *path) {
  if (is_written_in_place(path))
    return true;
  p7_context alone;
  p7_context_init(&alone, MPI_COMM_SELF);
  p7_partial_probe(&alone, path);
  if (!p7_ok(&alone))
    p7_fail(ctx, alone.failure.status, "%s", alone.failure.message);
  return p7_ok(&alone);
}

void p7_paths_check(p7_run *run) {
  enum { INPUTS = 8 };
  const p7_options *options = &run->options;
  p7_context *ctx = run->world;
  const p7_path xdmf = *options->output ? p7_xdmf_path(ctx, options->output) : (p7_path){""};
  const bool rhs_is_file = p7_choice_index(P7_RHS_WORDS, options->rhs, strlen(options->rhs)) < 0;
  const named_path files[] = {{"-m", options->matrix},
                              {"--partvec", options->partition},
                              {"--coeff", options->coefficient.path},
                              {"--rhs", rhs_is_file ? options->rhs : ""},
                              {"--x0", options->x0},
                              {"--exact", options->exact},
                              {"-c", options->config},
                              {"--options", options->options_file},
                              [INPUTS] = {"--json", options->json},
                              {"--output", options->output},
                              {"--output", xdmf.text},
                              {"--write-matrix", options->write_matrix},
                              {"--write-system", options->write_system},
                              {"--save-options", options->save_options},
                              {"--save-config", options->save_config}};
  /* The other files may lie in it. A failure shows when checkpoints are opened. */
  if (*options->checkpoint && !options->dry_run && p7_ok(ctx)) {
    p7_context alone;
    p7_context_init(&alone, MPI_COMM_SELF);
    p7_folder_make(&alone, options->checkpoint);
  }
  run->reportable =
      *options->json && check_distinct(ctx, files, INPUTS) && check_writable(ctx, options->json);
  for (int k = INPUTS + 1; k < P7_COUNT_OF(files); k++)
    check_distinct(ctx, files, k);
}

void p7_paths_probe(p7_context *ctx, const p7_options *options) {
  if (*options->output && p7_agree(ctx))
    p7_solution_check_path(ctx, options->output);
  if (*options->write_matrix && p7_agree(ctx))
    p7_partial_probe(ctx, options->write_matrix);
  if (*options->write_system && p7_agree(ctx))
    p7_partial_probe(ctx, options->write_system);
}

void p7_paths_write(p7_context *ctx, const char *path,
                    bool (*print)(FILE *file, const void *content), const void *content) {
  const bool in_place = is_written_in_place(path);
  FILE *file = fopen(in_place ? path : p7_partial_name(ctx, path).text, "w");
  const bool printed = file && print(file, content);
  if (!file || fclose(file) || !printed)
    p7_fail(ctx, P7_ERROR, "cannot write %s: %s", path, strerror(errno));
  if (!in_place)
    p7_partial_finish(ctx, path);
}
