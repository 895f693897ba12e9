/* The objects behind handles. An object lives while its handle or another object holds it, so
 * clients may destroy in any order. Calls are local, and safe among threads. */
#ifndef P7_ADAPTERS_AMGX_HANDLES_H
#define P7_ADAPTERS_AMGX_HANDLES_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
  P7X_CONFIG,
  P7X_RESOURCES,
  P7X_DISTRIBUTION,
  P7X_MATRIX,
  P7X_VECTOR,
  P7X_SOLVER
} p7x_kind;

/* The first member of every object. */
typedef struct p7x_object {
  struct p7x_object *next;
  uintptr_t handle;
  p7x_kind kind;
  _Atomic int holders;
  void (*clear)(void *object); /* frees what the object holds; may be NULL */
} p7x_object;

/* Zeroed and held once; NULL if there is no memory. */
void *p7x_object_create(p7x_kind kind, size_t size, void (*clear)(void *object));
void *p7x_hold(void *object);
/* Accepts NULL. */
void p7x_release(void *object);

/* The handle takes over the caller's hold. */
void *p7x_handle_issue(void *object);
/* NULL unless the handle is a live one of this kind. */
void *p7x_handle_find(const void *handle, p7x_kind kind);
/* Gives the handle's hold back to the caller. */
void p7x_handle_revoke(void *object);

/* Never the same twice, and never 0. */
uintptr_t p7x_stamp(void);

#endif
