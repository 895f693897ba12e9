/* The start-up test of the transports. Calls are collective. */
#ifndef P7_BACKEND_TRANSPORT_TRIAL_H
#define P7_BACKEND_TRANSPORT_TRIAL_H

#include "solver/base/transport.h"

/* Opens each of the transports in turn, checks the data that it delivers and, if there are several,
 * times it. The fastest that passes stays open in the context. One that fails is passed over with a
 * warning, but the first must pass. Adds the times to `verdict`. */
void p7_transport_try(p7_context *ctx, const p7_transport *const *transports, int count,
                      char verdict[P7_MESSAGE_SIZE]);

/* Leaves the context with the host's transport. No channel may be left. */
void p7_transport_close(p7_context *ctx);

#endif
