#include "app/record.h"

#include "app/acceptance/sensors.h"
#include "app/report.h"

#include <math.h>
#include <string.h>

static json_t *text_or_null(const char *text) {
  return text && *text ? p7_json_text(text) : json_null();
}

static json_t *binding_json(const p7_rank_binding *bound, int rank) {
  return json_pack("{si so so so so sI so ss si sb si}", "rank", rank, "host",
                   p7_json_text(bound->host), "device",
                   bound->device < 0 ? json_null() : json_integer(bound->device), "uuid",
                   text_or_null(bound->uuid), "card", text_or_null(bound->card), "device_bytes",
                   (json_int_t)bound->device_bytes, "cores", p7_json_text(bound->cores), "near",
                   p7_nearness_name(bound->near), "threads", bound->threads, "computes",
                   bound->leader == rank, "leader", bound->leader);
}

static void record_driver(json_t *report, const char *uuid) {
  p7_sensors *sensors = p7_sensors_open(P7_NVML_LIBRARY, uuid);
  json_t *driver = p7_sensors_driver(sensors);
  if (driver)
    p7_report_set(report, "environment.driver", driver);
  p7_sensors_close(sensors);
}

void p7_record_placement(p7_run *run) {
  const p7_placement *placement = p7_solver_placement(run->solver);
  json_t *report = run->report;
  for (int rank = 0; rank < placement->ranks && placement->rank == 0; rank++)
    json_array_append_new(p7_report_get(report, "binding"),
                          binding_json(&placement->bindings[rank], rank));
  if (placement->rank == 0 && *run->options.json) /* NVML is slow to start */
    record_driver(report, placement->bindings[0].uuid);
  p7_report_set(report, "backend", json_string(placement->on_gpu ? "cuda" : "cpu"));
  p7_report_set(report, "backend_reason", text_or_null(placement->backend_reason));
  p7_report_set(report, "computing_ranks", json_integer(placement->computing_ranks));
  p7_report_set(report, "halos",
                json_pack("{ss so}", "path", placement->transport, "reason",
                          text_or_null(placement->halo_reason)));
  p7_report_set(report, "communication",
                json_pack("{sn sn sf}", "exchanges_per_iteration", "host_waits_per_iteration",
                          "connect_seconds", placement->connect_seconds));
  p7_report_set(report, "memory.reserve_bytes", json_integer(placement->reserve_bytes));
}

void p7_record_partition(p7_run *run, const p7_partition_outcome *partition) {
  const bool tried = partition->by_graph || partition->cut_before > 0;
  const char *method = partition->by_graph       ? "graph"
                       : *run->options.partition ? "partvec"
                                                 : "consecutive";
  p7_report_set(run->report, "partition",
                json_pack("{ss so so sf}", "method", method, "consecutive_cut",
                          p7_json_real(tried ? partition->cut_before : NAN), "graph_cut",
                          p7_json_real(tried ? partition->cut_after : NAN), "seconds",
                          partition->seconds));
}

void p7_record_size(p7_run *run, const p7_grid *grid, int64_t unknowns, int64_t nonzeros) {
  p7_report_set(run->report, "unknowns", json_integer(unknowns));
  p7_report_set(run->report, "nonzeros", json_integer(nonzeros));
  if (!grid)
    return;
  json_t *cells = json_array(), *parts = json_array(), *local = json_array();
  const p7_box largest = p7_grid_box(grid, grid->parts[0] * grid->parts[1] * grid->parts[2] - 1);
  for (int d = 0; d < 3; d++) {
    json_array_append_new(cells, json_integer(grid->cells[d]));
    json_array_append_new(parts, json_integer(grid->parts[d]));
    json_array_append_new(local, json_integer(largest.size[d]));
  }
  p7_report_set(run->report, "grid", cells);
  p7_report_set(run->report, "process_grid", parts);
  p7_report_set(run->report, "local_grid", local);
}

void p7_record_setup(p7_run *run) {
  const p7_outcome *outcome = p7_solver_outcome(run->solver);
  json_t *levels = json_array();
  for (int l = 0; l < outcome->level_count; l++) {
    const p7_level_facts *level = &outcome->levels[l];
    json_array_append_new(levels, json_pack("{sI sI si ss?}", "rows", (json_int_t)level->rows,
                                            "nonzeros", (json_int_t)level->nonzeros, "ranks",
                                            level->ranks, "storage", level->storage));
  }
  p7_summary summary;
  p7_solver_query(run->solver, &summary);
  p7_report_set(run->report, "levels", levels);
  p7_report_set(run->report, "operator_complexity", p7_json_real(summary.operator_complexity));
  p7_report_set(run->report, "preconditioner_precision",
                json_string(outcome->precision == P7_SINGLE ? "single" : "double"));
  p7_report_set(run->report, "block_size", json_integer(outcome->block_size));
  p7_report_set(run->report, "near_null_vectors", json_integer(outcome->modes));
  p7_report_set(run->report, "symmetric", json_boolean(outcome->symmetric));
  p7_report_set(run->report, "singular", json_boolean(outcome->singular));
  p7_report_set(run->report, "config",
                p7_json_config(&run->options, p7_solver_settings(run->solver)));
  p7_report_set(run->report, "config.backend", json_incref(p7_report_get(run->report, "backend")));
  p7_report_set(run->report, "config.threads",
                json_integer(p7_solver_placement(run->solver)->bindings[0].threads));
}

static void record_communication(p7_run *run, const p7_krylov_result *result) {
  const double iterations = (double)(result->iterations - result->resumed_from);
  int64_t most[] = {result->exchanges, result->host_waits};
  MPI_Allreduce(MPI_IN_PLACE, most, P7_COUNT_OF(most), MPI_INT64_T, MPI_MAX,
                p7_context_comm(p7_solver_context(run->solver)));
  p7_report_set(run->report, "communication.exchanges_per_iteration",
                p7_json_real((double)most[0] / iterations));
  p7_report_set(run->report, "communication.host_waits_per_iteration",
                p7_json_real((double)most[1] / iterations));
}

void p7_record_solve(p7_run *run) {
  const p7_krylov_result *result = &p7_solver_outcome(run->solver)->krylov;
  json_t *history = json_array();
  for (int64_t k = 0; result->history && k <= result->iterations; k++)
    json_array_append_new(history, p7_json_real(result->history[k]));
  p7_report_set(run->report, "residual_history", history);
  p7_report_set(run->report, "relative_residual", p7_json_real(result->relative_residual));
  p7_report_set(run->report, "error_estimate", p7_json_real(result->error_estimate));
  p7_report_set(run->report, "initial_norm", p7_json_real(result->initial_norm));
  p7_report_set(run->report, "final_norm", p7_json_real(result->final_norm));
  record_communication(run, result);
}

void p7_record_fallbacks(p7_run *run) {
  const p7_outcome *outcome = p7_solver_outcome(run->solver);
  json_t *listed = p7_report_get(run->report, "fallbacks");
  for (int k = 0; k < outcome->fallback_count; k++) {
    json_t *fallback = p7_json_text(outcome->fallbacks[k]);
    size_t at = 0;
    while (at < json_array_size(listed) && !json_equal(json_array_get(listed, at), fallback))
      at++;
    if (at == json_array_size(listed))
      json_array_append(listed, fallback);
    json_decref(fallback);
  }
}

static json_t *memory_table(p7_context *ctx, const p7_outcome *outcome) {
  int64_t bytes[P7_MAX_LEVELS][P7_USES];
  memcpy(bytes, outcome->memory, sizeof bytes);
  p7_all_reduce(ctx, bytes, P7_MAX_LEVELS * P7_USES, MPI_INT64_T, MPI_MAX);
  json_t *table = json_array();
  for (int level = 0; level < P7_MAX_LEVELS; level++) {
    json_t *row = json_pack("{si}", "level", level);
    int64_t total = 0;
    for (int use = 0; use < P7_USES; use++) {
      json_object_set_new(row, p7_use_name((p7_use)use), json_integer(bytes[level][use]));
      total += bytes[level][use];
    }
    json_object_set_new(row, "total", json_integer(total));
    if (total > 0)
      json_array_append(table, row);
    json_decref(row);
  }
  return table;
}

/* The rank that has filled most of its own arena. One is added so that the smallest arena wins
 * where a grid was refused before anything was allocated. */
static json_t *fullest_rank(p7_solver *solver) {
  p7_context *ctx = p7_solver_context(solver);
  const p7_memory_usage usage = p7_solver_memory(solver);
  struct {
    double share;
    int rank;
  } fullest = {((double)usage.peak + 1) / ((double)usage.cap + 1), p7_context_rank(ctx)};
  MPI_Allreduce(MPI_IN_PLACE, &fullest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, p7_context_comm(ctx));
  int64_t facts[] = {p7_solver_placement(solver)->rank, usage.peak, usage.cap};
  MPI_Bcast(facts, P7_COUNT_OF(facts), MPI_INT64_T, fullest.rank, p7_context_comm(ctx));
  return json_pack("{sI sI sI}", "rank", (json_int_t)facts[0], "peak_bytes", (json_int_t)facts[1],
                   "arena_bytes", (json_int_t)facts[2]);
}

void p7_record_memory(p7_run *run) {
  enum { PEAK = P7_PHASES, HOST_PEAK, CAP, VALUES };
  p7_context *ctx = p7_solver_context(run->solver);
  const p7_memory_usage usage = p7_solver_memory(run->solver);
  int64_t most[VALUES] = {[PEAK] = usage.peak, [HOST_PEAK] = usage.host_peak, [CAP] = usage.cap};
  memcpy(most, usage.phase_peak, sizeof usage.phase_peak);
  p7_all_reduce(ctx, most, VALUES, MPI_INT64_T, MPI_MAX);
  json_t *phases = json_object();
  for (int phase = P7_PHASE_INPUT; phase < P7_PHASES; phase++)
    json_object_set_new(phases, p7_phase_name((p7_phase)phase), json_integer(most[phase]));
  p7_report_set(run->report, "memory.arena_bytes", json_integer(most[CAP]));
  p7_report_set(run->report, "memory.peak_bytes", json_integer(most[PEAK]));
  p7_report_set(run->report, "memory.host_peak_bytes", json_integer(most[HOST_PEAK]));
  if (p7_agree(ctx))
    p7_report_set(run->report, "memory.fullest", fullest_rank(run->solver));
  p7_report_set(run->report, "memory.phases", phases);
  p7_report_set(run->report, "memory.levels", memory_table(ctx, p7_solver_outcome(run->solver)));
}

enum { MESSAGES = P7_WORKS, MESSAGE_BYTES, REDUCTIONS, EXCHANGES, MEASURES };
enum { LEAST, SUM, MOST, STATISTICS };
typedef double tally_spread[STATISTICS][P7_MAX_LEVELS][MEASURES];

static void spread_phase(p7_solver *solver, p7_phase phase, tally_spread spread) {
  const MPI_Op operation[STATISTICS] = {MPI_MIN, MPI_SUM, MPI_MAX};
  for (int level = 0; level < P7_MAX_LEVELS; level++) {
    const p7_tally *tally = p7_solver_tally(solver, phase, level);
    const double counts[] = {(double)tally->messages, (double)tally->message_bytes,
                             (double)tally->reductions, (double)tally->exchanges};
    for (int s = 0; s < STATISTICS; s++) {
      memcpy(spread[s][level], tally->seconds, sizeof tally->seconds);
      memcpy(spread[s][level] + MESSAGES, counts, sizeof counts);
    }
  }
  for (int s = 0; s < STATISTICS; s++)
    p7_all_reduce(p7_solver_context(solver), spread[s], P7_MAX_LEVELS * MEASURES, MPI_DOUBLE,
                  operation[s]);
}

/* NULL if nothing happened on that level. */
static json_t *tally_json(tally_spread spread, p7_phase phase, int level, int ranks) {
  static const char *const names[MEASURES] = {
      "compute", "halo", "reduction", "messages", "message_bytes", "reductions", "exchanges"};
  json_t *row = json_pack("{ss si}", "phase", p7_phase_name(phase), "level", level);
  bool used = false;
  for (int m = 0; m < MEASURES; m++) {
    json_object_set_new(row, names[m],
                        json_pack("{sf sf sf}", "least", spread[LEAST][level][m], "mean",
                                  spread[SUM][level][m] / ranks, "most", spread[MOST][level][m]));
    used |= spread[MOST][level][m] > 0;
  }
  if (used)
    return row;
  json_decref(row);
  return NULL;
}

/* The slowest comes first. */
static json_t *kernels_json(const p7_solver *solver) {
  json_t *kernels = json_array();
  const p7_kernel_tally *kernel = NULL;
  for (int k = 0; (kernel = p7_solver_kernel_tally(solver, k)); k++) {
    size_t at = 0;
    while (p7_report_real(json_array_get(kernels, at), "seconds") >= kernel->seconds)
      at++;
    json_array_insert_new(kernels, at,
                          json_pack("{ss ss si sI sf sf}", "name", kernel->name, "phase",
                                    p7_phase_name(kernel->phase), "level", kernel->level, "calls",
                                    (json_int_t)kernel->calls, "seconds", kernel->seconds, "bytes",
                                    kernel->bytes));
  }
  return kernels;
}

void p7_record_timers(p7_run *run) {
  p7_context *ctx = p7_solver_context(run->solver);
  json_t *timers = json_array();
  for (int phase = P7_PHASE_INPUT; phase <= P7_PHASE_SOLVE; phase++) {
    tally_spread spread;
    spread_phase(run->solver, (p7_phase)phase, spread);
    for (int level = 0; level < P7_MAX_LEVELS; level++)
      json_array_append_new(timers,
                            tally_json(spread, (p7_phase)phase, level, p7_context_ranks(ctx)));
  }
  p7_report_set(run->report, "timers", timers);
  if (p7_solver_kernel_tally(run->solver, 0))
    p7_report_set(run->report, "kernels", kernels_json(run->solver));
}
