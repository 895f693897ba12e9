/* The frame of every call: its first failure, the ranks that share it, and its messages. */
#ifndef P7_ADAPTERS_AMGX_CALL_H
#define P7_ADAPTERS_AMGX_CALL_H

#include "solver/adapters/amgx/handles.h"
#include "solver/adapters/amgx/include/amgx_c.h"
#include "solver/poisson7_extended.h"

typedef struct {
  const char *name;
  struct {
    AMGX_RC code;
    char message[P7_MESSAGE_SIZE];
  } failure;
  AMGX_RC bad_input; /* what P7_BAD_INPUT stands for */
  bool on_gpu;
  bool fatal;      /* exception_handling=1: a failure ends the program */
  MPI_Comm comm;   /* the ranks that make the call together; MPI_COMM_NULL if it is local */
  p7_context *ctx; /* NULL, or where the objects' arrays lie; its failure is the call's */
  void *entered;
} p7x_call;

#define P7X_BEGIN                                                                                  \
  (&(p7x_call){.name = __func__, .bad_input = AMGX_RC_BAD_PARAMETERS, .comm = MPI_COMM_NULL})
/* Agrees, and prints a failure. */
AMGX_RC p7x_end(p7x_call *call);

bool p7x_ok(p7x_call *call);
/* These keep the first failure. */
void p7x_fail(p7x_call *call, AMGX_RC code, const char *format, ...) P7_PRINTF(3);
#define P7X_REFUSE(call, ...) p7x_fail(call, AMGX_RC_BAD_PARAMETERS, __VA_ARGS__)
void p7x_take_status(p7x_call *call, p7_status status, const char *message);
/* Gives every rank of the call the failure of the lowest failed one. True if there is none. */
bool p7x_agree(p7x_call *call);

/* These fail unless their condition holds. They are true if it does and nothing has failed. */
static inline bool p7x_require(p7x_call *call, bool holds, const char *otherwise) {
  if (!holds)
    P7X_REFUSE(call, "%s", otherwise);
  return holds && p7x_ok(call);
}
static inline bool p7x_given(p7x_call *call, bool all_given) {
  return p7x_require(call, all_given, "a pointer that is needed is null");
}
static inline bool p7x_allocated(p7x_call *call, bool granted) {
  if (!granted)
    p7x_fail(call, AMGX_RC_NO_MEMORY, "out of host memory");
  return granted && p7x_ok(call);
}

/* Zeroed host memory for free(); NULL after a failure, its own included. */
void *p7x_calloc(p7x_call *call, int64_t count, size_t size);
/* The object of a handle; NULL after a failure, its own included. */
void *p7x_find(p7x_call *call, const void *handle, p7x_kind kind);
/* Ends a call that makes `object`, which may be NULL. Its handle, or NULL, goes to the handle
 * variable at `result`. */
AMGX_RC p7x_end_creation(p7x_call *call, void *object, void *result);
/* The whole of a call that destroys. */
AMGX_RC p7x_destroy(p7x_call *call, const void *handle, p7x_kind kind);

/* False before MPI_Init and after MPI_Finalize. */
bool p7x_mpi_runs(void);
void p7x_abort(int code);

/* NULL brings back the terminal. */
void p7x_print_to(AMGX_print_callback print);
/* A p7_log_function, whose `title` is NULL or goes before the line. */
void p7x_print(void *title, p7_log_level level, const char *line);

#endif
