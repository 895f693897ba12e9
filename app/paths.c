#include "app/paths.h"

#include "app/amgx_lines.h"
#include "app/options_file.h"
#include "app/report.h"
#include "app/stop.h"
#include "io/checkpoint_folder.h"
#include "io/partial.h"
#include "io/xdmf.h"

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
  p7_path target;
} identity;

static identity identify(const char *path) {
  identity id = {0};
  if (!*path)
    return id;
  if (!stat(path, &id.facts)) {
    id.known = S_ISREG(id.facts.st_mode);
    return id;
  }
  id.target = p7_path_target(path);
  id.known = !stat(p7_path_folder(id.target.text).text, &id.facts);
  return id;
}

/* False if files[at] is one of the files before it. */
static bool check_distinct(p7_context *ctx, const named_path *files, int at) {
  const identity a = identify(files[at].path);
  for (int k = 0; k < at && a.known; k++) {
    const identity b = identify(files[k].path);
    if (b.known && a.facts.st_dev == b.facts.st_dev && a.facts.st_ino == b.facts.st_ino &&
        !strcmp(p7_path_name(a.target.text), p7_path_name(b.target.text))) {
      p7_fail(ctx, P7_BAD_INPUT, "%s would overwrite %s, the file of %s", files[at].option,
              files[k].path, files[k].option);
      return false;
    }
  }
  return true;
}

/* What a path holds. A missing or empty file, or a stream, holds nothing that could be lost. */
typedef enum { KIND_NOTHING, KIND_REPORT, KIND_OPTIONS, KIND_CONFIG, KIND_OTHER } file_kind;

static file_kind kind_of(const char *path) {
  struct stat facts;
  if (stat(path, &facts) || facts.st_size == 0 || p7_path_is_stream(path))
    return KIND_NOTHING;
  json_t *json = json_load_file(path, 0, NULL);
  const char *status = p7_report_text(json, "status");
  file_kind kind = KIND_OTHER;
  if (p7_choice_index(P7_STATUS_WORDS, status, strlen(status)) >= 0)
    kind = KIND_REPORT;
  else if (json_object_get(json, "config_version"))
    kind = KIND_CONFIG;
  else if (p7_options_file_is_saved(path))
    kind = KIND_OPTIONS;
  json_decref(json);
  return kind;
}

static bool is_other_than(const char *path, file_kind wanted) {
  const file_kind found = kind_of(path);
  return found != KIND_NOTHING && found != wanted;
}

void p7_paths_remove_report(const char *path) {
  if (!p7_path_is_protected(path) && kind_of(path) == KIND_REPORT)
    unlink(p7_path_target(path).text);
}

/* Works after a failure of `ctx` too, since a report is written then. */
static bool check_writable(p7_context *ctx, const char *path) {
  if (!*path || p7_path_is_stream(path))
    return true;
  p7_context *alone = p7_context_create(MPI_COMM_SELF, NULL, NULL);
  if (!alone)
    return false;
  p7_partial_probe(alone, path);
  const bool writable = p7_ok(alone);
  if (!writable)
    p7_fail(ctx, p7_context_status(alone), "%s", p7_context_message(alone));
  p7_context_destroy(alone);
  return writable;
}

void p7_paths_check(p7_run *run) {
  enum { INPUTS = 10 };
  const p7_options *options = &run->options;
  p7_context *ctx = run->world;
  const p7_path xdmf = *options->output ? p7_xdmf_path(ctx, options->output) : (p7_path){""};
  const bool rhs_is_file = p7_choice_index(P7_RHS_WORDS, options->rhs, strlen(options->rhs)) < 0;
  const named_path files[] = {{"-m", options->matrix},
                              {"--partvec", options->partition},
                              {"--coordinates", options->coordinates},
                              {"--near-null", options->near_null},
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
  if (*options->checkpoint && !options->dry_run && p7_ok(ctx))
    p7_folder_make(options->checkpoint);
  run->reportable =
      *options->json && check_distinct(ctx, files, INPUTS) && check_writable(ctx, options->json);
  if (run->reportable)
    p7_paths_remove_report(options->json); /* that an options file names */
  for (int k = INPUTS + 1; k < P7_COUNT_OF(files); k++)
    check_distinct(ctx, files, k);
  check_writable(ctx, options->save_options);
  check_writable(ctx, options->save_config);
}

void p7_paths_probe(p7_context *ctx, const p7_options *options) {
  const char *const large[] = {options->output, options->write_matrix, options->write_system};
  for (int k = 0; k < P7_COUNT_OF(large); k++)
    if (*large[k])
      p7_partial_probe(ctx, large[k]);
}

void p7_paths_save_request(p7_run *run, bool worked) {
  const char *config = run->options.save_config, *options = run->options.save_options;
  if (*config && is_other_than(config, KIND_CONFIG) == worked)
    p7_text_write(run->world, config, p7_amgx_lines_print_config, &run->amgx, p7_stop_is_overdue);
  if (*options && is_other_than(options, KIND_OPTIONS) == worked)
    p7_text_write(run->world, options, p7_options_file_print, &run->options, p7_stop_is_overdue);
}

void p7_paths_write_report(p7_context *ctx, const char *path, const json_t *report, bool worked) {
  if (!worked && is_other_than(path, KIND_REPORT))
    p7_log(ctx, P7_LOG_WARNING, "no report is written: %s holds something else", path);
  else
    p7_text_write(ctx, path, p7_report_print, report, p7_stop_is_overdue);
}
