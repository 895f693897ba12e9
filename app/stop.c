#include "app/stop.h"

#include "app/ticker.h"
#include "app/watchdog/activity.h"
#include "io/partial.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

typedef enum {
  NO_CAUSE,
  CAUSE_IDLE_RANK,
  CAUSE_TIME_LIMIT,
  CAUSE_JOB_END,
  CAUSE_USR1,
  CAUSE_TERM,
  CAUSE_INT
} stop_cause;

/* After Ctrl-C, and after a SIGTERM from Open MPI's launcher, which kills a second later, a write
 * gets this long. If it is stuck in the file system, its partial file is removed under it. */
static const double hurried_seconds = 0.5;
static const struct itimerval last_moment = {.it_value.tv_usec = 800000};
/* Slurm's clock and ours may differ, and the job's script has work to do after us. */
static const double job_end_margin = 10;
/* After a stop, a named pipe's reader gets this long to turn up. */
static const double reader_seconds = 2;

/* A handler may run on any thread. It touches only the atomics, and what they publish. */
static struct {
  atomic_int cause;
  _Atomic double abandon_at; /* 0: there is no hurry */
  bool under_open_mpi, at_once;
  double started, deadline, overdue_at;
  stop_cause deadline_cause;
  p7_solver *solver;
} stop;

static double now(void) {
  return p7_clock_seconds(CLOCK_MONOTONIC);
}

static void note_cause(stop_cause cause) {
  atomic_compare_exchange_strong(&stop.cause, &(int){NO_CAUSE}, cause);
}

static void abandon_file(int number) {
  (void)number;
  p7_partial_abandon();
}

static void on_signal(int number, siginfo_t *info, void *unused) {
  (void)unused;
  note_cause(number == SIGUSR1 ? CAUSE_USR1 : number == SIGTERM ? CAUSE_TERM : CAUSE_INT);
  const bool kill_follows = number == SIGTERM && stop.under_open_mpi && info->si_pid == getppid();
  if (number == SIGINT && stop.abandon_at != 0 && now() > stop.abandon_at) { /* a second Ctrl-C */
    abandon_file(number);
    _exit(P7_STOPPED);
  }
  if ((number == SIGINT || kill_follows) && stop.abandon_at == 0)
    stop.abandon_at = now() + hurried_seconds;
  if (kill_follows) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = abandon_file, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &last_moment, NULL);
  }
}

void p7_stop_install(void) {
  if (stop.started == 0) {
    stop.started = now();
    stop.under_open_mpi = getenv("OMPI_COMM_WORLD_SIZE") != NULL;
  }
  const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGINT, &action, NULL);
  /* A file that outgrows its limit is then an error of the write, like a full disk. */
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

bool p7_stop_signalled(void *unused) {
  (void)unused;
  return stop.cause != NO_CAUSE;
}

void p7_stop_at_once(bool at_once) {
  stop.at_once = at_once;
}

/* At most half of a run is given up to stopping, so that every run gets somewhere. */
bool p7_stop_is_due(double seconds_needed) {
  if (!stop.solver)
    return false;
  p7_activity_work(p7_context_phase(p7_solver_context(stop.solver)));
  if (stop.deadline_cause == CAUSE_JOB_END)
    seconds_needed += job_end_margin;
  if (stop.deadline_cause != NO_CAUSE &&
      now() + fmin(seconds_needed, (stop.deadline - stop.started) / 2) >= stop.deadline)
    note_cause(stop.deadline_cause);
  if (p7_solver_stop_wanted(stop.solver))
    note_cause(CAUSE_IDLE_RANK);
  return stop.cause != NO_CAUSE;
}

bool p7_stop_is_overdue(void) {
  const bool late = stop.deadline_cause != NO_CAUSE && now() >= stop.deadline;
  if (stop.overdue_at == 0 && (late || stop.cause != NO_CAUSE))
    stop.overdue_at = now() + reader_seconds;
  return stop.overdue_at != 0 && now() > stop.overdue_at;
}

/* A solve stops through its hooks. A checkpoint or a solution is what a stop is to leave, so its
 * writing is finished unless there is hurry. */
static bool is_interrupted(void *user) {
  const p7_context *ctx = user;
  if (p7_context_phase(ctx) < P7_PHASE_SOLVE || stop.at_once)
    return p7_stop_is_due(0);
  p7_activity_work(p7_context_phase(ctx));
  return p7_partial_is_open() && stop.abandon_at != 0 && now() > stop.abandon_at;
}

static void offer_deadline(double deadline, stop_cause cause) {
  if (stop.deadline_cause == NO_CAUSE || deadline < stop.deadline) {
    stop.deadline = deadline;
    stop.deadline_cause = cause;
  }
}

void p7_stop_watch(p7_solver *solver, double time_limit) {
  p7_solver_set_interrupt(solver, is_interrupted, p7_solver_context(solver));
  stop.solver = solver;
  if (time_limit > 0)
    offer_deadline(stop.started + time_limit, CAUSE_TIME_LIMIT);
  const char *job_end = getenv("SLURM_JOB_END_TIME");
  const long long end = job_end ? strtoll(job_end, NULL, 10) : 0; /* seconds since 1970 */
  if (end > 0)
    offer_deadline(now() + difftime((time_t)end, time(NULL)), CAUSE_JOB_END);
}

p7_stop_cause p7_stop_unwatch(void) {
  static const char *const names[] = {NULL,
                                      "a signal to an idle rank",
                                      "the time limit",
                                      "the end of the Slurm job (SLURM_JOB_END_TIME)",
                                      "SIGUSR1",
                                      "SIGTERM",
                                      "SIGINT"};
  p7_context *ctx = p7_solver_context(stop.solver);
  int cause = stop.cause;
  MPI_Allreduce(MPI_IN_PLACE, &cause, 1, MPI_INT, MPI_MAX, p7_context_comm(ctx));
  p7_solver_set_interrupt(stop.solver, NULL, NULL);
  stop.solver = NULL;
  return (p7_stop_cause){names[cause], cause == CAUSE_TIME_LIMIT || cause == CAUSE_JOB_END};
}
