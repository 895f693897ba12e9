/* What a caller may read of a solver, and the callbacks that watch it. */
#include "solver/api/state.h"
#include "solver/backend/kernel.h"
#include "solver/driver/solve.h"

#include <string.h>

const p7_settings *p7_solver_settings(const p7_solver *solver) {
  return &solver->engine.effective;
}

void p7_solver_set_hooks(p7_solver *solver, const p7_krylov_hooks *hooks, size_t size) {
  solver->hooks = (p7_krylov_hooks){0};
  if (hooks)
    memcpy(&solver->hooks, hooks, P7_MIN(size, sizeof *hooks));
}

void p7_solver_set_interrupt(p7_solver *solver, bool (*interrupted)(void *user), void *user) {
  solver->ctx.interrupted = interrupted;
  solver->ctx.interrupted_user = user;
}

static int64_t caller_row(const void *team, int64_t row) {
  return p7_team_caller_row(team, row);
}

void p7_solver_set_row_numbers(p7_solver *solver, p7_row_numbers numbers, const void *user) {
  solver->ctx.row_numbers = numbers ? numbers : caller_row;
  solver->ctx.row_numbers_user = numbers ? user : &solver->team;
}

/* Stored checkpoints hold this value, so it must not change between releases. */
uint64_t p7_solver_method_checksum(const p7_solver *solver) {
  const p7_settings *settings = p7_solver_settings(solver);
  const p7_smoother_settings *smoother = &settings->smoother;
  const p7_amg_settings *amg = &settings->amg;
  // clang-format off
  const double values[] = {
      settings->krylov.method, settings->precond, settings->precond_repeats, settings->all_double,
      smoother->kind, smoother->presweeps, smoother->postsweeps, smoother->weight, smoother->degree,
      smoother->lambda_min, smoother->lambda_max,
      amg->selector, amg->strength_threshold, amg->max_row_sum, amg->aggressive_levels,
      amg->interpolation_width, amg->pairwise_passes, amg->plain_levels, amg->overcorrection,
      amg->correction, amg->cycle, amg->cycle_iterations, amg->direct_coarse, amg->coarse_sweeps,
      settings->ilu.sweeps, settings->ilu.fill};
  // clang-format on
  uint64_t sum = 0;
  for (int k = 0; k < P7_COUNT_OF(values); k++)
    sum += p7_hash_at((uint64_t)p7_double_bits(values[k]), k);
  return sum;
}

p7_rebuild_criterion p7_solver_rebuild_criterion(const p7_solver *solver) {
  return solver->engine.rebuild;
}

void p7_solver_set_rebuild_criterion(p7_solver *solver, p7_rebuild_criterion criterion) {
  solver->engine.rebuild = criterion;
}

void p7_solver_note_convergence(p7_solver *solver, int64_t iterations, double initial_norm,
                                double final_norm) {
  const p7_krylov_result result = {
      .iterations = iterations, .initial_norm = initial_norm, .final_norm = final_norm};
  if (initial_norm > 0 && final_norm > 0)
    p7_engine_note_convergence(&solver->engine, &result);
}

const p7_tally *p7_solver_tally(const p7_solver *solver, p7_phase phase, int level) {
  const bool exists = (unsigned)phase < P7_PHASES && (unsigned)level < P7_MAX_LEVELS;
  return exists ? &solver->ctx.timers.tally[phase][level] : NULL;
}

const p7_kernel_tally *p7_solver_kernel_tally(const p7_solver *solver, int index) {
  const p7_timers *timers = &solver->ctx.timers;
  return index >= 0 && index < timers->kernel_count ? &timers->kernels[index] : NULL;
}

void p7_solver_clear_timers(p7_solver *solver) {
  p7_timers_clear(&solver->ctx.timers);
}

p7_memory_usage p7_solver_memory(const p7_solver *solver) {
  const p7_arena *arena = &solver->ctx.arena;
  p7_memory_usage usage = {.cap = arena->compute.cap,
                           .used = arena->compute.used,
                           .peak = arena->compute.peak,
                           .host_peak = arena->host.peak,
                           .room = arena->compute.refused_at ? arena->compute.refused_at
                                                             : arena->compute.cap};
  memcpy(usage.phase_peak, arena->phase_peak, sizeof usage.phase_peak);
  return usage;
}

void p7_solver_level_bytes(const p7_solver *solver, int64_t bytes[P7_MAX_LEVELS]) {
  int64_t table[P7_MAX_LEVELS][P7_USES] = {{0}};
  p7_arena_tabulate(&solver->ctx, table);
  for (int level = 0; level < P7_MAX_LEVELS; level++) {
    bytes[level] = 0;
    for (int use = 0; use < P7_USES; use++)
      bytes[level] += table[level][use];
  }
}

void p7_solver_clear_peaks(p7_solver *solver) {
  p7_arena *arena = &solver->ctx.arena;
  arena->compute.peak = arena->compute.used;
  memset(arena->phase_peak, 0, sizeof arena->phase_peak);
}
