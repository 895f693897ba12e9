/* One rank's state: communicator, first failure, arena, timers and back end.
 *
 * Failure is sticky. After p7_fail, allocations return NULL, launches and copies do nothing and
 * downloads give zeros, so device code needs no checks; host code must check p7_ok before it
 * touches memory it has just allocated. Every collective of solver/base/comm.h starts with the same
 * agreement, and after an agreed failure none communicates. A failed rank may therefore return
 * early, past any number of them, provided that it reaches one p7_agree in the end. */
#ifndef P7_BASE_CONTEXT_H
#define P7_BASE_CONTEXT_H

#include "solver/base/accounts.h"

P7_BEGIN_C

typedef struct {
  p7_status status;
  char message[P7_MESSAGE_SIZE];
  int rank;       /* that failed, as messages name it */
  int64_t wanted; /* bytes, when the status is P7_OUT_OF_MEMORY */
} p7_failure;

struct p7_context {
  MPI_Comm comm; /* the computing ranks; not owned */
  int rank, ranks;
  int caller_rank; /* among all ranks, idle ones included: the one that messages name */

  p7_failure failure;
  bool agreed; /* every rank knows of the failure */

  p7_phase phase; /* these two label allocations, timers and messages */
  int level;
  p7_arena arena;
  p7_timers timers;

  const struct p7_backend *backend;
  struct p7_device *device; /* NULL on the CPU */
  const struct p7_transport *transport;
  void *link;      /* what the transport keeps between exchanges */
  bool self_halos; /* the only rank sends itself what couples across periodic faces */
  char device_name[128];
  int threads;
  bool small_gpu;    /* its blocks have less than P7_SWEEPS_SHARED_BYTES of shared memory */
  bool gpu_layout;   /* allocates as a GPU does: on one, or in the memory model's sample of one */
  double rows_scale; /* 1; in a sample, the rows of the real matrix that one row stands for */
  bool checking;     /* NaN-filled allocations, one block each, shuffled CPU loops */
  double sums[P7_MAX_SUMS];                          /* the CPU's accumulators: see p7_sums_take */
  double mailbox[P7_MAILBOX_BYTES / sizeof(double)]; /* the CPU's: see p7_mailbox */

  p7_log_function log;
  void *log_user;
  bool (*interrupted)(void *user); /* may be NULL; see p7_poll, which p7_agree calls */
  void *interrupted_user;
  p7_row_numbers row_numbers; /* may be NULL; see p7_row_number */
  const void *row_numbers_user;
};

/* Local. Leaves the context without a back end: see p7_backend_open_cpu. */
void p7_context_init(p7_context *ctx, MPI_Comm comm);

/* Whether anything travels over the transport. */
static inline bool p7_has_peers(const p7_context *ctx) {
  return ctx->ranks > 1 || ctx->self_halos;
}

/* Appends to the message, as far as there is room. */
void p7_failure_add(p7_failure *failure, const char *format, ...) P7_PRINTF(2);
/* Local. `count` as a 32-bit index; above that, a failure that names `what`, and 0. */
int32_t p7_local_count(p7_context *ctx, int64_t count, const char *what);
/* Local. The number, counted from 1, by which the user knows the system's row first + row. `first`
 * is this rank's first row. */
int64_t p7_row_number(const p7_context *ctx, int64_t first, int64_t row);
/* Local. Fails with P7_STOPPED if the run has been interrupted, and returns p7_ok. */
bool p7_poll(p7_context *ctx);

P7_END_C
#endif
