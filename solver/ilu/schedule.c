/* Level scheduling: level_i = 1 + the highest level_j among the rows j that row i reads, so that
 * the rows of a level are independent. Anderson and Saad, "Solving sparse triangular linear systems
 * on parallel computers", Int. J. High Speed Computing 1, 1989. */
#include "solver/ilu/schedule.h"

#include "solver/backend/pace.h"
#include "solver/ilu/schedule_kernels.h"

/* Neighbouring groups this thin cost less in one thread than in a launch each. */
enum { THIN = 2 };
/* Milliseconds of the host's work. */
enum { ROWS_PER_POLL = 1 << 16 };

/* Counts the stages, and writes them unless `stage` is NULL. */
static int32_t plan_stages(const int32_t *start, int32_t groups, p7_ilu_stage_plan *stage) {
  int32_t stages = 0;
  for (int32_t group = 0; group < groups; stages++) {
    const int32_t first = start[group];
    const bool serial = start[group + 1] - first <= THIN;
    group++;
    while (serial && group < groups && start[group + 1] - start[group] <= THIN)
      group++;
    if (stage)
      stage[stages] = (p7_ilu_stage_plan){first, start[group] - first, serial};
  }
  return stages;
}

p7_schedule p7_schedule_by_group(p7_context *ctx, const int32_t *group, int32_t groups,
                                 int32_t rows, bool descending) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_schedule schedule = {.order = P7_NEW(ctx, P7_USE_SMOOTHER, rows, int32_t),
                          .width = (int32_t)p7_divide_up(rows, P7_MAX(groups, 1))};
  p7_schedule_args args = {.group = group,
                           .groups = groups,
                           .rows = rows,
                           .descending = descending,
                           .order = schedule.order};
  args.key = P7_SCRATCH(ctx, rows, int32_t);
  p7_launch(ctx, &p7_schedule_list_kernel, rows, &args);
  p7_sort_pairs(ctx, args.key, args.order, rows, groups);
  args.start = P7_SCRATCH(ctx, (int64_t)groups + 1, int32_t);
  p7_launch(ctx, &p7_schedule_starts_kernel, (int64_t)rows + 1, &args);
  int32_t *start = P7_SCRATCH_HOST(ctx, (int64_t)groups + 1, int32_t);
  p7_download(ctx, start, args.start, ((size_t)groups + 1) * sizeof *start);
  if (p7_ok(ctx))
    schedule.stage =
        P7_NEW_HOST(ctx, P7_USE_SMOOTHER, plan_stages(start, groups, NULL), p7_ilu_stage_plan);
  if (schedule.stage)
    schedule.stages = plan_stages(start, groups, schedule.stage);
  p7_scratch_rewind(ctx, mark);
  return schedule;
}

/* Returns the number of levels. Finding them is itself a triangular solve, without a schedule, so
 * the host does it, on a copy of the pattern. */
static int32_t find_levels(p7_context *ctx, const p7_ilu_rows *m, p7_side side, int32_t *level) {
  int64_t *start = P7_SCRATCH_HOST(ctx, (int64_t)m->rows + 1, int64_t);
  int32_t *column = P7_SCRATCH_HOST(ctx, m->entries, int32_t);
  p7_download(ctx, start, m->start, ((size_t)m->rows + 1) * sizeof *start);
  p7_download(ctx, column, m->column, (size_t)m->entries * sizeof *column);
  int32_t levels = 0;
  for (int32_t k = 0; k < m->rows && p7_ok(ctx) && (k % ROWS_PER_POLL || p7_poll(ctx)); k++) {
    const int32_t i = side == P7_LOWER ? k : m->rows - 1 - k;
    level[i] = 0;
    for (int64_t at = start[i]; at < start[i + 1]; at++)
      if (side == P7_LOWER ? column[at] < i : column[at] > i)
        level[i] = P7_MAX(level[i], level[column[at]] + 1);
    levels = P7_MAX(levels, level[i] + 1);
  }
  return levels;
}

/* A CPU is fastest in the rows' own order, one to a level, which gives the same bits. */
static int32_t chain_levels(const p7_context *ctx, int32_t rows, p7_side side, int32_t *level) {
  for (int32_t i = 0; i < rows && p7_ok(ctx); i++)
    level[i] = side == P7_LOWER ? i : rows - 1 - i;
  return rows;
}

p7_schedule p7_schedule_by_level(p7_context *ctx, const p7_ilu_rows *m, p7_side side) {
  const int64_t mark = p7_scratch_mark(ctx);
  int32_t *level = P7_SCRATCH_HOST(ctx, m->rows, int32_t);
  const int32_t levels = ctx->gpu_layout || ctx->checking ? find_levels(ctx, m, side, level)
                                                          : chain_levels(ctx, m->rows, side, level);
  int32_t *group = P7_SCRATCH(ctx, m->rows, int32_t);
  p7_upload(ctx, group, level, (size_t)m->rows * sizeof *level);
  const p7_schedule schedule = p7_schedule_by_group(ctx, group, levels, m->rows, false);
  p7_scratch_rewind(ctx, mark);
  return schedule;
}

void p7_schedule_destroy(p7_context *ctx, p7_schedule *schedule) {
  p7_free(ctx, schedule->order);
  p7_free(ctx, schedule->stage);
  *schedule = (p7_schedule){0};
}

void p7_schedule_run(p7_context *ctx, const p7_schedule *schedule, const p7_kernel *kernel,
                     const void *args, p7_ilu_stage *stage) {
  for (int32_t s = 0; s < schedule->stages; s++) {
    const p7_ilu_stage_plan plan = schedule->stage[s];
    *stage = (p7_ilu_stage){schedule->order, plan.first, plan.serial ? plan.count : 1};
    p7_launch(ctx, kernel, plan.serial ? 1 : plan.count, args);
  }
}

void p7_schedule_run_paced(p7_context *ctx, const p7_schedule *schedule, const p7_kernel *kernel,
                           const void *args, p7_ilu_stage *stage, double work) {
  const int64_t in_turn = p7_pace_serial(ctx, work), at_once = p7_pace_parallel(ctx, work);
  int64_t turns = 0; /* of a thread, since the last poll */
  for (int32_t s = 0; s < schedule->stages && p7_ok(ctx); s++) {
    const p7_ilu_stage_plan plan = schedule->stage[s];
    for (int32_t done = 0, count; done < plan.count && p7_ok(ctx); done += count) {
      count = (int32_t)P7_MIN(plan.count - done, plan.serial ? in_turn : at_once);
      *stage = (p7_ilu_stage){schedule->order, plan.first + done, plan.serial ? count : 1};
      p7_launch(ctx, kernel, plan.serial ? 1 : count, args);
      turns += plan.serial ? count : p7_divide_up(count, at_once / in_turn);
      if (turns >= in_turn && p7_pace_poll(ctx))
        turns = 0;
    }
  }
}
