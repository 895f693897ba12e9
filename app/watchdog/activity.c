#include "app/watchdog/activity.h"

static _Thread_local p7_activity own;

p7_activity *p7_activity_own(void) {
  return &own;
}

void p7_activity_wait(const char *awaited) {
  atomic_store_explicit(&own.awaited, awaited, memory_order_relaxed);
}

void p7_activity_end_wait(void) {
  p7_activity_wait(NULL);
  atomic_store_explicit(&own.steps, own.steps + 1, memory_order_relaxed);
}

void p7_activity_work(p7_phase phase) {
  atomic_store_explicit(&own.phase, (int)phase, memory_order_relaxed);
  p7_activity_end_wait();
}
