#include "app/summary.h"

#include "app/console.h"
#include "app/report.h"

#include <math.h>
#include <string.h>

enum { LISTED_RANKS = 64, LISTED_KERNELS = 60 };

static void print_binding(const p7_run *run, const json_t *bound) {
  char gpu[160] = "", role[48] = "computes";
  if (json_is_integer(p7_report_get(bound, "device")))
    snprintf(gpu, sizeof gpu, "  %-7s  %3d  %s  %s", p7_report_text(bound, "near"),
             (int)p7_report_integer(bound, "device"), p7_report_text(bound, "uuid"),
             p7_report_text(bound, "card"));
  if (!json_is_true(p7_report_get(bound, "computes")))
    snprintf(role, sizeof role, "waits for %d", (int)p7_report_integer(bound, "leader"));
  p7_say(run, "  %4d  %-16s  %-13s  %-11s  %7d%s", (int)p7_report_integer(bound, "rank"),
         p7_report_text(bound, "host"), role, p7_report_text(bound, "cores"),
         (int)p7_report_integer(bound, "threads"), gpu);
}

static const char *way_of_halos(const char *path) {
  if (!strcmp(path, "nccl"))
    return "through NCCL";
  return strcmp(path, "direct") ? "through host buffers" : "from device to device";
}

void p7_summary_placement(const p7_run *run) {
  const json_t *report = run->report, *binding = p7_report_get(report, "binding");
  const bool on_gpu = !strcmp(p7_report_text(report, "backend"), "cuda");
  const char *reason = p7_report_text(report, "backend_reason");
  const int ranks = p7_context_ranks(run->world),
            computing = (int)p7_report_integer(report, "computing_ranks");
  p7_say(run, "poisson7 %s on the %s%s%s%s: %d of %d rank%s computing",
         p7_report_text(report, "build.version"), on_gpu ? "GPU" : "CPU", *reason ? " (" : "",
         reason, *reason ? ")" : "", computing, ranks, ranks > 1 ? "s" : "");
  p7_say(run, "  rank  %-16s  %-13s  %-11s  threads%s", "host", "role", "cores",
         on_gpu ? "  near     GPU  UUID" : "");
  for (size_t rank = 0; rank < P7_MIN(json_array_size(binding), LISTED_RANKS); rank++)
    print_binding(run, json_array_get(binding, rank));
  if (ranks > LISTED_RANKS)
    p7_say(run, "  and %d more, which --json lists", ranks - LISTED_RANKS);
  if (p7_solver_placement(run->solver)->connect_seconds > 0)
    p7_say(run, "Halos go %s: %s", way_of_halos(p7_report_text(report, "halos.path")),
           p7_report_text(report, "halos.reason"));
}

typedef struct {
  char text[72];
} triple_text;

static triple_text triple(const json_t *report, const char *key) {
  json_int_t n[3] = {0};
  json_unpack(p7_report_get(report, key), "[III]", &n[0], &n[1], &n[2]);
  triple_text result;
  snprintf(result.text, sizeof result.text, "%lld x %lld x %lld", n[0], n[1], n[2]);
  return result;
}

void p7_summary_size(const p7_run *run) {
  const json_t *report = run->report;
  if (*run->options.matrix)
    p7_say(run, "\nMatrix   %s", run->options.matrix);
  else
    p7_say(run, "\nGrid     %s global; %s ranks with up to %s local", triple(report, "grid").text,
           triple(report, "process_grid").text, triple(report, "local_grid").text);
  p7_say(run, "Size     %s unknowns, %s nonzeros",
         p7_count_word(p7_report_integer(report, "unknowns")).text,
         p7_count_word(p7_report_integer(report, "nonzeros")).text);
  if (*run->options.matrix && !strcmp(p7_report_text(report, "partition.method"), "graph"))
    p7_say(run,
           "Parts    by PT-Scotch in %.3g s: %.1f%% of the couplings join two ranks, against "
           "%.1f%% with consecutive rows",
           p7_report_real(report, "partition.seconds"),
           100 * p7_report_real(report, "partition.graph_cut"),
           100 * p7_report_real(report, "partition.consecutive_cut"));
}

void p7_summary_setup(const p7_run *run) {
  const json_t *report = run->report, *levels = p7_report_get(report, "levels");
  p7_say(run, "Method   %s in double precision, preconditioned by %s in %s precision",
         p7_report_text(report, "config.solver"), p7_report_text(report, "config.precond"),
         p7_report_text(report, "preconditioner_precision"));
  if (p7_report_integer(report, "near_null_vectors") > 0)
    p7_say(run, "Nodes    block size %d, near-null vectors %d",
           (int)p7_report_integer(report, "block_size"),
           (int)p7_report_integer(report, "near_null_vectors"));
  if (json_array_size(levels) == 0)
    return;
  p7_say(run, "\n  level  %15s  %15s  per row  ranks  storage", "rows", "nonzeros");
  for (size_t l = 0; l < json_array_size(levels); l++) {
    const json_t *level = json_array_get(levels, l);
    const int64_t rows = p7_report_integer(level, "rows"),
                  nonzeros = p7_report_integer(level, "nonzeros");
    p7_say(run, "  %5zu  %15s  %15s  %7.1f  %5d  %s", l, p7_count_word(rows).text,
           p7_count_word(nonzeros).text, (double)nonzeros / (double)P7_MAX(rows, 1),
           (int)p7_report_integer(level, "ranks"), p7_report_text(level, "storage"));
  }
  p7_say(run, "  operator complexity %.3f\n", p7_report_real(report, "operator_complexity"));
}

static void print_kernels(const p7_run *run, const json_t *kernels) {
  double total = 0;
  for (size_t k = 0; k < json_array_size(kernels); k++)
    total += p7_report_real(json_array_get(kernels, k), "seconds");
  p7_say(run, "\nKernels of rank 0 in the last round: %.3f ms", 1e3 * total);
  p7_say(run, "  %-32s  phase  level   calls          ms  share     GB/s", "name");
  for (size_t k = 0; k < P7_MIN(json_array_size(kernels), LISTED_KERNELS); k++) {
    const json_t *kernel = json_array_get(kernels, k);
    const double seconds = p7_report_real(kernel, "seconds"),
                 bytes = p7_report_real(kernel, "bytes");
    p7_word rate = {""};
    if (bytes > 0)
      snprintf(rate.text, sizeof rate.text, "  %7.1f", bytes / seconds / 1e9);
    p7_say(run, "  %-32s  %-5s  %5d  %6lld  %10.3f  %4.1f%%%s", p7_report_text(kernel, "name"),
           p7_report_text(kernel, "phase"), (int)p7_report_integer(kernel, "level"),
           (long long)p7_report_integer(kernel, "calls"), 1e3 * seconds, 100 * seconds / total,
           rate.text);
  }
}

/* The heading if `row` is NULL. Purposes that no level has are left out. */
static void print_memory_row(const p7_run *run, const json_t *table, const json_t *row) {
  char line[16 * (P7_USES + 2)] = "  level";
  if (row)
    snprintf(line, sizeof line, "  %5d", (int)p7_report_integer(row, "level"));
  for (int use = 0; use <= P7_USES; use++) {
    const char *name = use < P7_USES ? p7_use_name((p7_use)use) : "total";
    int64_t all_levels = 0;
    for (size_t l = 0; l < json_array_size(table); l++)
      all_levels += p7_report_integer(json_array_get(table, l), name);
    const int64_t bytes = p7_report_integer(row, name);
    const p7_bytes_text amount = p7_bytes(bytes);
    const size_t length = strlen(line);
    if (all_levels > 0)
      snprintf(line + length, sizeof line - length, "  %9s",
               !row    ? name
               : bytes ? amount.text
                       : "-");
  }
  p7_say(run, "%s", line);
}

/* Ranks may have different arenas, so both figures are of one rank. */
static void print_peak(const p7_run *run, bool per_unknown) {
  const json_t *report = run->report, *fullest = p7_report_get(report, "memory.fullest");
  const double ranks = p7_report_real(report, "computing_ranks");
  char where[32] = "", rate[64] = "";
  if (ranks > 1)
    snprintf(where, sizeof where, " on rank %d", (int)p7_report_integer(fullest, "rank"));
  if (per_unknown)
    snprintf(rate, sizeof rate, ": %.0f bytes per unknown",
             p7_report_real(report, "memory.peak_bytes") * ranks /
                 p7_report_real(report, "unknowns"));
  p7_say(run, "\nPeak     %s of the arena's %s%s%s",
         p7_bytes(p7_report_integer(fullest, "peak_bytes")).text,
         p7_bytes(p7_report_integer(fullest, "arena_bytes")).text, where, rate);
}

void p7_summary_costs(const p7_run *run) {
  const json_t *report = run->report, *kernels = p7_report_get(report, "kernels");
  if (json_array_size(kernels) > 0)
    print_kernels(run, kernels);
  const json_t *table = p7_report_get(report, "memory.levels"),
               *phases = p7_report_get(report, "memory.phases");
  if (json_array_size(table) == 0) {
    if (phases && p7_context_status(run->world) == P7_OUT_OF_MEMORY)
      print_peak(run, false);
    return;
  }
  p7_say(run, "\nMemory held for the solve, the most of any rank");
  print_memory_row(run, table, NULL);
  for (size_t l = 0; l < json_array_size(table); l++)
    print_memory_row(run, table, json_array_get(table, l));
  p7_say(run, "  peak by phase: input %s, set-up %s, solve %s",
         p7_bytes(p7_report_integer(phases, "input")).text,
         p7_bytes(p7_report_integer(phases, "setup")).text,
         p7_bytes(p7_report_integer(phases, "solve")).text);
  print_peak(run, true);
}

void p7_summary_times(const p7_run *run) {
  const json_t *report = run->report;
  const double setup = p7_report_real(report, "setup_seconds"),
               solve = p7_report_real(report, "solve_seconds");
  const double rate = p7_report_real(report, "unknowns_per_second");
  char verdict[64] = "; no rate, as this is not the time of a whole solve";
  if (!isnan(rate))
    snprintf(verdict, sizeof verdict, ": %.2f million unknowns/s", 1e-6 * rate);
  const int64_t written = p7_report_integer(report, "checkpoints.bytes");
  if (written > 0)
    p7_say(run, "Saved    %d checkpoint(s), %s at %s/s",
           (int)p7_report_integer(report, "checkpoints.files"), p7_bytes(written).text,
           p7_bytes((int64_t)p7_report_real(report, "checkpoints.bytes_per_second")).text);
  if (!isnan(solve))
    p7_say(run, "Time     set-up %.4f s + solve %.4f s = %.4f s%s", setup, solve, setup + solve,
           verdict);
  if (!isnan(p7_report_real(report, "error_l2")))
    p7_say(run, "Error    %.6e, root mean square", p7_report_real(report, "error_l2"));
}
