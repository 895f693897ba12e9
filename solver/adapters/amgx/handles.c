#include "solver/adapters/amgx/handles.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static p7x_object *issued;

/* Stamps start high, so that a small integer is never taken for a handle. */
uintptr_t p7x_stamp(void) {
  static _Atomic uintptr_t last = UINTPTR_MAX / 4 + 1;
  return atomic_fetch_add(&last, sizeof(void *));
}

void *p7x_object_create(p7x_kind kind, size_t size, void (*clear)(void *object)) {
  p7x_object *object = calloc(1, size);
  if (object)
    *object = (p7x_object){.kind = kind, .holders = 1, .clear = clear};
  return object;
}

void *p7x_hold(void *object) {
  ((p7x_object *)object)->holders++;
  return object;
}

void p7x_release(void *object) {
  p7x_object *head = object;
  if (!head || --head->holders > 0)
    return;
  if (head->clear)
    head->clear(object);
  free(object);
}

void *p7x_handle_issue(void *object) {
  p7x_object *head = object;
  head->handle = p7x_stamp();
  pthread_mutex_lock(&lock);
  head->next = issued;
  issued = head;
  pthread_mutex_unlock(&lock);
  return (void *)head->handle;
}

void *p7x_handle_find(const void *handle, p7x_kind kind) {
  pthread_mutex_lock(&lock);
  p7x_object *object = issued;
  while (object && (object->handle != (uintptr_t)handle || object->kind != kind))
    object = object->next;
  pthread_mutex_unlock(&lock);
  return object;
}

void p7x_handle_revoke(void *object) {
  pthread_mutex_lock(&lock);
  p7x_object **link = &issued;
  while (*link != object)
    link = &(*link)->next;
  *link = (*link)->next;
  pthread_mutex_unlock(&lock);
}
