/* The calling thread's current GPU, which a library must leave as it found it. Calls are local. */
#ifndef P7_BACKEND_CALLER_H
#define P7_BACKEND_CALLER_H

#include "solver/poisson7_extended.h"

/* The current CUDA context, or NULL if there is none. Creates none and loads no driver. */
void *p7_caller_save(void);
/* Accepts NULL. */
void p7_caller_restore(void *saved);
/* Between arrays on the host or on any GPU, without a back end. False if the driver refuses. */
bool p7_caller_copy(void *to, const void *from, size_t bytes);

#endif
