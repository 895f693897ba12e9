#include "solver/base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void p7_context_init(p7_context *ctx, MPI_Comm comm) {
  memset(ctx, 0, sizeof *ctx);
  ctx->comm = comm;
  ctx->threads = 1;
  ctx->rows_scale = 1;
  ctx->ranks = 1;
  if (comm != MPI_COMM_NULL) { /* a context without one makes only local calls */
    MPI_Comm_rank(comm, &ctx->rank);
    MPI_Comm_size(comm, &ctx->ranks);
  }
  ctx->caller_rank = ctx->rank;
  ctx->arena.compute.cap = INT64_MAX;
  ctx->arena.host.cap = INT64_MAX;
}

p7_status p7_context_status(const p7_context *ctx) {
  return ctx->failure.status;
}

p7_status p7_fail(p7_context *ctx, p7_status status, const char *format, ...) {
  if (p7_ok(ctx)) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ctx->failure.message, sizeof ctx->failure.message, format, arguments);
    va_end(arguments);
    ctx->failure.status = status;
    ctx->failure.rank = ctx->caller_rank;
  }
  return ctx->failure.status;
}

void p7_failure_add(p7_failure *failure, const char *format, ...) {
  const size_t used = strlen(failure->message);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(failure->message + used, sizeof failure->message - used, format, arguments);
  va_end(arguments);
}

int32_t p7_local_count(p7_context *ctx, int64_t count, const char *what) {
  if (count < INT32_MAX)
    return (int32_t)count;
  p7_fail(ctx, P7_OUT_OF_MEMORY,
          "rank %d would hold %lld %s, beyond its 32-bit indices: use more ranks", ctx->caller_rank,
          (long long)count, what);
  return 0;
}

const char *p7_phase_name(p7_phase phase) {
  static const char *const names[P7_PHASES] = {"start", "input", "setup", "solve", "output"};
  return names[phase];
}

int64_t p7_row_number(const p7_context *ctx, int64_t first, int64_t row) {
  return 1 + (ctx->row_numbers ? ctx->row_numbers(ctx->row_numbers_user, row) : first + row);
}

bool p7_poll(p7_context *ctx) {
  if (ctx->interrupted && ctx->interrupted(ctx->interrupted_user))
    p7_fail(ctx, P7_STOPPED, "stopped in phase %s", p7_phase_name(ctx->phase));
  return p7_ok(ctx);
}

void p7_recover(p7_context *ctx) {
  ctx->failure = (p7_failure){0};
  ctx->agreed = false;
}

void p7_log(const p7_context *ctx, p7_log_level level, const char *format, ...) {
  if (!ctx->log || ctx->rank != 0)
    return;
  char line[2 * P7_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  ctx->log(ctx->log_user, level, line);
}
