/* A long wait alone does not show a hang: the rank that is waited for may be at work. A job hangs
 * if a rank's heartbeats cease, as when its process or its host is frozen, or if no rank at all
 * takes a step, as when a GPU is stuck or a message is lost. */
#include "app/watchdog/watchdog.h"

#include "app/report.h"
#include "app/ticker.h"
#include "app/watchdog/activity.h"
#include "app/watchdog/hang.h"
#include "io/partial.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const double ticks_per_limit = 20, shortest_tick = 0.01, longest_tick = 0.5;
static const double closing_tick = 0.001;
/* A rank that uses its core or writes a file is probably at work, even if it tells of no step. */
static const double patience_at_work = 10;
/* No heartbeats pass while MPI starts and ends, which can take seconds in a sound job. */
static const double mpi_seconds = 4;
/* If rank 0 falls silent, each doubling of the rank adds this, so that few write the report. */
static const double stagger_seconds = 0.25;
/* The report's file system, or MPI_Abort, may hang too. */
enum { EXIT_SECONDS = 3 };

typedef enum { STARTING, CONNECTED, CLOSING, CLOSED } stage;

static struct {
  double limit, tick;
  p7_text path;
  p7_activity *activity; /* the main thread's, as is the next */
  clockid_t cpu_clock;
  p7_ticker ticker;
  p7_heartbeats heartbeats;
  _Atomic stage stage;
  atomic_bool on_gpu;
  atomic_int rank;
  pthread_mutex_t lock; /* of the report */
  json_t *report;

  /* The thread's alone. */
  double awake;       /* its clock, which stands still while the process does */
  double wall, cpu;   /* at the last tick */
  double stage_begun; /* by `awake` */
  double calm_until;
  stage seen;
  unsigned steps;
  p7_heartbeat own;
} dog = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void exit_at_once(int number) {
  (void)number;
  _exit(P7_ERROR);
}

static void end_job(const p7_hang *hang) {
  signal(SIGALRM, exit_at_once);
  alarm(EXIT_SECONDS);
  pthread_mutex_lock(&dog.lock);
  p7_hang_report(hang, dog.report, dog.path);
  if (dog.seen == CONNECTED)
    MPI_Abort(MPI_COMM_WORLD, P7_ERROR);
  _exit(P7_ERROR);
}

/* Brings the clocks and this rank's heartbeat up to date. */
static void observe(void) {
  const double wall = p7_clock_seconds(CLOCK_MONOTONIC), cpu = p7_clock_seconds(dog.cpu_clock);
  const double passed = fmin(wall - dog.wall, dog.tick + longest_tick);
  /* A launcher wakes a frozen rank before it kills it. That rank must not blame the others. */
  if (wall - dog.wall > fmax(dog.limit, passed))
    dog.calm_until = dog.awake + EXIT_SECONDS;
  const char *awaited = dog.activity->awaited;
  const unsigned steps = dog.activity->steps;
  p7_heartbeat *own = &dog.own;
  own->rank = dog.rank;
  own->phase = (p7_phase)dog.activity->phase;
  snprintf(own->awaited, sizeof own->awaited, "%s", awaited ? awaited : "");
  /* Waiting for a GPU uses the core too. */
  const bool polls = dog.on_gpu && (own->phase == P7_PHASE_SETUP || own->phase == P7_PHASE_SOLVE);
  const bool at_work = !awaited && (p7_partial_is_open() || (cpu > dog.cpu && !polls));
  own->seconds = steps == dog.steps ? own->seconds + passed : 0;
  own->stalled = steps == dog.steps ? own->stalled + passed / (at_work ? patience_at_work : 1) : 0;
  dog.steps = steps;
  dog.awake += passed;
  dog.wall = wall;
  dog.cpu = cpu;
}

static void check_silence(void) {
  const p7_heartbeats *beats = &dog.heartbeats;
  /* A rank may work on for two ticks after its last heartbeat. */
  const double limit = dog.limit + 2 * dog.tick + stagger_seconds * log2(P7_MAX(beats->rank, 1));
  for (int rank = 0; rank < beats->count; rank++) {
    const p7_contact *contact = &beats->contacts[rank];
    const double silence = dog.awake - fmax(contact->heard_at, dog.stage_begun);
    if (silence < limit || (beats->rank == 0 && contact->heard.last))
      continue;
    p7_hang hang = {dog.own, &contact->heard, "has given no sign of life", silence};
    if (!*dog.own.awaited || dog.own.seconds < silence / 2) {
      snprintf(hang.waiter.awaited, sizeof hang.waiter.awaited, "a sign of life");
      hang.waiter.seconds = silence;
    }
    end_job(&hang);
  }
}

/* On rank 0. If exactly one rank is not waiting for others, it is the one that they wait for. */
static void check_standstill(void) {
  const p7_heartbeat *waiter = NULL, *stuck = NULL;
  int not_waiting = 0;
  for (int rank = 0; rank < dog.heartbeats.count; rank++) {
    const p7_heartbeat *beat = &dog.heartbeats.contacts[rank].heard;
    if (beat->stalled < dog.limit)
      return;
    if (*beat->awaited && (!waiter || beat->seconds < waiter->seconds))
      waiter = beat;
    if (!*beat->awaited && not_waiting++ == 0)
      stuck = beat;
  }
  end_job(&(p7_hang){waiter ? *waiter : dog.own, not_waiting == 1 ? stuck : NULL,
                     "has made no progress", stuck ? stuck->seconds : 0});
}

static void check_start_or_end(void) {
  p7_hang hang = {.waiter = dog.own};
  hang.waiter.seconds = dog.awake - dog.stage_begun;
  snprintf(hang.waiter.awaited, sizeof hang.waiter.awaited, "the other ranks to %s MPI",
           dog.seen == STARTING ? "start" : "end");
  if (hang.waiter.seconds > dog.limit + mpi_seconds)
    end_job(&hang);
}

static double tick(void *unused) {
  (void)unused;
  observe();
  const stage now = dog.stage, kind = now == CLOSING ? CONNECTED : now;
  if (kind != dog.seen)
    dog.stage_begun = dog.awake;
  dog.seen = kind;
  dog.own.last = now == CLOSING;
  if (kind == CONNECTED && p7_heartbeats_exchange(&dog.heartbeats, &dog.own, dog.awake)) {
    dog.stage = CLOSED;
  } else if (dog.awake >= dog.calm_until && kind == CONNECTED) {
    check_silence();
    if (dog.heartbeats.rank == 0)
      check_standstill();
  } else if (dog.awake >= dog.calm_until) {
    check_start_or_end();
  }
  return now == CLOSING ? closing_tick : dog.tick;
}

int p7_watchdog_start(const p7_run *run) {
  if (run->options.watchdog == 0)
    return MPI_THREAD_FUNNELED;
  dog.limit = fmax(run->options.watchdog, ticks_per_limit * shortest_tick);
  dog.tick = fmin(dog.limit / ticks_per_limit, longest_tick);
  memcpy(dog.path, run->options.json, sizeof dog.path);
  dog.activity = p7_activity_own();
  dog.rank = -1;
  dog.wall = p7_clock_seconds(CLOCK_MONOTONIC);
  dog.report = json_deep_copy(run->report);
  pthread_getcpuclockid(pthread_self(), &dog.cpu_clock);
  gethostname(dog.own.host, sizeof dog.own.host - 1);
  p7_ticker_start(&dog.ticker, tick, NULL);
  return MPI_THREAD_MULTIPLE;
}

void p7_watchdog_connect(p7_run *run, int provided) {
  const bool able = dog.ticker.running && provided == MPI_THREAD_MULTIPLE;
  dog.rank = p7_context_rank(run->world);
  if (run->options.watchdog > 0 && !able)
    p7_fail(run->world, P7_ERROR, "--watchdog needs a thread, and an MPI with MPI_THREAD_MULTIPLE");
  if (p7_heartbeats_open(&dog.heartbeats, able))
    dog.stage = CONNECTED;
  else
    p7_watchdog_stop();
}

void p7_watchdog_keep_report(const p7_run *run) {
  if (!dog.ticker.running)
    return;
  json_t *copy = json_deep_copy(run->report);
  p7_report_set(copy, "warnings", json_deep_copy(run->warnings));
  dog.on_gpu = !strcmp(p7_report_text(copy, "backend"), "cuda");
  pthread_mutex_lock(&dog.lock);
  json_decref(dog.report);
  dog.report = copy;
  pthread_mutex_unlock(&dog.lock);
}

void p7_watchdog_disconnect(void) {
  if (!dog.ticker.running)
    return;
  MPI_Barrier(MPI_COMM_WORLD);
  dog.stage = CLOSING;
  while (dog.stage != CLOSED)
    usleep((useconds_t)(1e6 * closing_tick));
  p7_heartbeats_close(&dog.heartbeats);
}

void p7_watchdog_stop(void) {
  p7_ticker_stop(&dog.ticker);
  json_decref(dog.report);
  dog.report = NULL;
}
