#include "app/ticker.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

double p7_clock_seconds(clockid_t clock) {
  struct timespec time = {0};
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *keep_ticking(void *user) {
  p7_ticker *self = user;
  for (;;) {
    const double pause = self->tick(self->user), next = p7_clock_seconds(CLOCK_REALTIME) + pause;
    const struct timespec until = {(time_t)next, (long)(1e9 * (next - floor(next)))};
    if (!TEMP_FAILURE_RETRY(sem_timedwait(&self->end, &until)))
      return NULL;
  }
}

bool p7_ticker_start(p7_ticker *ticker, double (*tick)(void *user), void *user) {
  ticker->tick = tick;
  ticker->user = user;
  sem_init(&ticker->end, 0, 0);
  ticker->running = !pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
  return ticker->running;
}

void p7_ticker_stop(p7_ticker *ticker) {
  if (!ticker->running)
    return;
  sem_post(&ticker->end);
  pthread_join(ticker->thread, NULL);
  sem_destroy(&ticker->end);
  ticker->running = false;
}
