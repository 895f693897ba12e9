/* The implementations of solver/base/transport.h. */
#ifndef P7_BACKEND_TRANSPORTS_H
#define P7_BACKEND_TRANSPORTS_H

#include "solver/base/transport.h"

P7_BEGIN_C

/* MPI on host memory: the CPU's own, or buffers beside a GPU. Every back end opens with it. */
extern const p7_transport p7_host_transport;
/* MPI on device memory. */
extern const p7_transport p7_direct_transport;

/* Local. Loads NCCL. Returns its transport, or NULL and a static text that says why there is none.
 */
const p7_transport *p7_nccl_load(const char **absence);

P7_END_C
#endif
