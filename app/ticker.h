/* A thread that does a little work now and then, beside the main one. Calls are local. */
#ifndef P7_APP_TICKER_H
#define P7_APP_TICKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <time.h>

/* Start from {0}. */
typedef struct {
  bool running;
  double (*tick)(void *user);
  void *user;
  pthread_t thread;
  sem_t end;
} p7_ticker;

/* `tick` is called at once, and returns the seconds until its next call. False if there is no
 * thread to be had. */
bool p7_ticker_start(p7_ticker *ticker, double (*tick)(void *user), void *user);
/* Waits for a tick in progress, but not for the next. Accepts a ticker that is not running. */
void p7_ticker_stop(p7_ticker *ticker);

/* The reading of a POSIX clock. */
double p7_clock_seconds(clockid_t clock);

#endif
