#include "solver/adapters/amgx/call.h"

#include "solver/adapters/amgx/wording.h"

#include <stdarg.h>
#include <string.h>

static _Atomic AMGX_print_callback printer;

void p7x_print_to(AMGX_print_callback print) {
  printer = print;
}

void p7x_print(void *title, p7_log_level level, const char *line) {
  char reworded[2 * P7_MESSAGE_SIZE], text[3 * P7_MESSAGE_SIZE];
  p7x_reword(line, reworded, sizeof reworded);
  snprintf(text, sizeof text, "%s%s\n", title ? (const char *)title : "", reworded);
  const AMGX_print_callback print = printer;
  if (print)
    print(text, (int)strlen(text));
  else
    fputs(text, level == P7_LOG_WARNING ? stderr : stdout);
}

bool p7x_mpi_runs(void) {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended;
}

void p7x_abort(int code) {
  int ranks = 1;
  fflush(NULL);
  if (p7x_mpi_runs())
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > 1)
    MPI_Abort(MPI_COMM_WORLD, code);
  exit(code);
}

static AMGX_RC code_of(const p7x_call *call, p7_status status) {
  if (status == P7_OUT_OF_MEMORY)
    return AMGX_RC_NO_MEMORY;
  if (status == P7_BAD_INPUT || call->bad_input == AMGX_RC_IO_ERROR)
    return call->bad_input;
  return call->on_gpu ? AMGX_RC_CUDA_FAILURE : AMGX_RC_INTERNAL;
}

static void keep(p7x_call *call, AMGX_RC code, const char *message) {
  call->failure.code = code;
  snprintf(call->failure.message, sizeof call->failure.message, "%s", message);
}

bool p7x_ok(p7x_call *call) {
  if (!call->failure.code && call->ctx && !p7_ok(call->ctx))
    keep(call, code_of(call, p7_context_status(call->ctx)), p7_context_message(call->ctx));
  if (call->failure.code && call->ctx)
    p7_fail(call->ctx, P7_ERROR, "%s", call->failure.message); /* it then allocates nothing */
  return !call->failure.code;
}

void p7x_fail(p7x_call *call, AMGX_RC code, const char *format, ...) {
  char message[P7_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (p7x_ok(call))
    keep(call, code, message);
  p7x_ok(call);
}

void p7x_take_status(p7x_call *call, p7_status status, const char *message) {
  if (status)
    p7x_fail(call, code_of(call, status), "%s", message);
}

bool p7x_agree(p7x_call *call) {
  if (call->comm == MPI_COMM_NULL)
    return p7x_ok(call);
  int rank = 0, ranks = 1;
  MPI_Comm_rank(call->comm, &rank);
  MPI_Comm_size(call->comm, &ranks);
  int first_failed = p7x_ok(call) ? ranks : rank;
  MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, call->comm);
  if (first_failed < ranks)
    MPI_Bcast(&call->failure, sizeof call->failure, MPI_BYTE, first_failed, call->comm);
  return p7x_ok(call);
}

AMGX_RC p7x_end(p7x_call *call) {
  const bool ok = p7x_agree(call);
  if (call->ctx)
    p7_recover(call->ctx);
  p7_context_leave(call->entered);
  if (ok)
    return AMGX_RC_OK;
  char title[128];
  snprintf(title, sizeof title, "poisson7: %s: ", call->name);
  p7x_print(title, P7_LOG_WARNING, call->failure.message);
  if (call->fatal)
    p7x_abort(1);
  return call->failure.code;
}

void *p7x_calloc(p7x_call *call, int64_t count, size_t size) {
  void *memory = p7x_ok(call) ? calloc((size_t)P7_MAX(count, 1), size) : NULL;
  p7x_allocated(call, memory != NULL);
  return memory;
}

void *p7x_find(p7x_call *call, const void *handle, p7x_kind kind) {
  void *object = p7x_handle_find(handle, kind);
  if (!object)
    P7X_REFUSE(call, "the %s handle is %s",
               p7_choice_word("config|resources|distribution|matrix|vector|solver", (int)kind).text,
               handle ? "destroyed, or of another kind" : "null");
  return p7x_ok(call) ? object : NULL;
}

AMGX_RC p7x_end_creation(p7x_call *call, void *object, void *result) {
  p7x_allocated(call, object != NULL);
  p7x_given(call, result != NULL);
  const AMGX_RC code = p7x_end(call);
  const void *handle = code ? NULL : p7x_handle_issue(object);
  if (code)
    p7x_release(object);
  if (result)
    memcpy(result, (const void *)&handle, sizeof handle);
  return code;
}

AMGX_RC p7x_destroy(p7x_call *call, const void *handle, p7x_kind kind) {
  void *object = p7x_find(call, handle, kind);
  if (object)
    p7x_handle_revoke(object);
  p7x_release(object);
  return p7x_end(call);
}
