/* memcpy on the rank's threads. */
#ifndef P7_BACKEND_HOST_COPY_H
#define P7_BACKEND_HOST_COPY_H

#include "solver/base/context.h"

P7_BEGIN_C

void p7_host_copy(const p7_context *ctx, void *to, const void *from, size_t bytes);

P7_END_C
#endif
