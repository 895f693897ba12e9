#include "app/report.h"

#include "io/field.h"
#include "io/partition/scotch.h"
#include "p7_build.h"

#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static const char skeleton[] =
    "{\"format_version\": null, \"status\": null, \"message\": \"\", \"backend\": null, "
    "\"ranks\": null, \"computing_ranks\": null, \"grid\": null, \"process_grid\": null, "
    "\"unknowns\": null, \"nonzeros\": null, \"iterations\": 0, \"resumed_from_iteration\": 0, "
    "\"relative_residual\": null, \"error_l2\": null, \"setup_seconds\": null, "
    "\"solve_seconds\": null, \"rounds\": [], \"steps\": [], \"levels\": [], "
    "\"operator_complexity\": null, \"fallbacks\": [], \"memory\": {\"arena_bytes\": null, "
    "\"peak_bytes\": null, \"predicted_bytes\": null}, \"find_max\": {\"n\": null}, "
    "\"unknowns_per_second\": null, \"warnings\": [], \"partition\": null, "
    "\"figure_of_merit\": null, \"per_rank\": [], \"outliers\": [], \"links\": [], "
    "\"residual_history\": [], \"binding\": [], \"config\": {}}";

json_t *p7_report_create(void) {
  json_t *report = json_loads(skeleton, 0, NULL);
  p7_report_set(report, "format_version", json_integer(FORMAT_VERSION));
  p7_report_set(report, "build", p7_json_build());
  return report;
}

/* The object that holds *key, which is left as the name within it. */
static json_t *holder(const json_t *report, const char **key) {
  const char *dot = strchr(*key, '.');
  if (!dot)
    return (json_t *)report;
  p7_word outer;
  snprintf(outer.text, sizeof outer.text, "%.*s", (int)(dot - *key), *key);
  *key = dot + 1;
  return json_object_get(report, outer.text);
}

void p7_report_set(json_t *report, const char *key, json_t *value) {
  json_t *object = holder(report, &key);
  json_object_set_new(object, key, value);
}

json_t *p7_report_get(const json_t *report, const char *key) {
  const json_t *object = holder(report, &key);
  return json_object_get(object, key);
}

int64_t p7_report_integer(const json_t *report, const char *key) {
  return json_integer_value(p7_report_get(report, key));
}

double p7_report_real(const json_t *report, const char *key) {
  const json_t *value = p7_report_get(report, key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *p7_report_text(const json_t *report, const char *key) {
  const char *text = json_string_value(p7_report_get(report, key));
  return text ? text : "";
}

bool p7_report_print(FILE *file, const void *report) {
  return !json_dumpf(report, file, JSON_INDENT(1)) && fputc('\n', file) != EOF;
}

p7_word p7_status_word(p7_status status) {
  return p7_choice_word(P7_STATUS_WORDS, (int)status);
}

json_t *p7_json_real(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

json_t *p7_json_text(const char *text) {
  json_t *string = json_string(text);
  if (string)
    return string;
  p7_text ascii;
  snprintf(ascii, sizeof ascii, "%s", text);
  for (char *c = ascii; *c; c++)
    if (*c & 0x80)
      *c = '?';
  return json_string(ascii);
}

static json_t *option_value(const p7_option *option, const char *text) {
  const p7_option_type type = option->type;
  const bool whole = type == P7_OPTION_INTEGER || type == P7_OPTION_SIZE;
  if (type == P7_OPTION_FLAG)
    return json_boolean(!strcmp(text, "yes"));
  const size_t flags = JSON_DECODE_ANY | (whole ? 0 : JSON_DECODE_INT_AS_REAL);
  json_t *number = whole || type == P7_OPTION_REAL ? json_loads(text, flags, NULL) : NULL;
  return number ? number : *text ? p7_json_text(text) : json_null();
}

json_t *p7_json_config(const p7_options *options, const p7_settings *settings) {
  json_t *config = json_object();
  for (int k = 0, count = p7_options_count(P7_REPORTED_OPTIONS); k < count; k++) {
    const p7_option *option = p7_options_at(k);
    p7_text text;
    if (p7_settings_get(settings, option->name, text) != P7_OK)
      p7_options_get(options, option, text);
    if (option->custom != &p7_option_ignored)
      json_object_set_new(config, option->name, option_value(option, text));
  }
  return config;
}

static json_t *cuda_version(int version) {
  return version ? json_sprintf("%d.%d", version / 1000, version % 1000 / 10) : json_null();
}

json_t *p7_json_build(void) {
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(mpi, &length);
  mpi[strcspn(mpi, ",\n")] = '\0';
  return json_pack("{ss ss s{ssss} so so ss ss?}", "version", P7_VERSION, "commit", P7_COMMIT,
                   "compilers", "c", P7_C_COMPILER, "cuda", P7_CUDA_COMPILER, "mpi",
                   p7_json_text(mpi), "cuda", cuda_version(p7_cuda_runtime_version()), "hdf5",
                   p7_hdf5_description(), "scotch", p7_scotch_version());
}
