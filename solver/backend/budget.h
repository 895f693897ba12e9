/* The arena's caps, from what is free. All calls are local. */
#ifndef P7_BACKEND_BUDGET_H
#define P7_BACKEND_BUDGET_H

#include "solver/backend/inventory.h"
#include "solver/backend/quota.h"

P7_BEGIN_C

/* No kernel of ours has a larger stack frame; `.ci/run test` holds them to it. */
enum { P7_KERNEL_STACK_BYTES = 1024 };

typedef struct {
  int64_t cap;     /* of one rank */
  int64_t reserve; /* of the whole device */
} p7_allowance;

/* The bytes of a size on a device of `total` bytes, or P7_AUTO. */
int64_t p7_size_bytes(p7_size size, int64_t total);

/* `free_bytes`: once all sharers have their contexts. --arena may pass that: the driver refuses
 * cleanly. The reserve covers what their transports take, whatever --reserve says. */
p7_allowance p7_budget_gpu(const p7_card *card, int64_t free_bytes, int sharers,
                           int64_t transport_bytes, p7_size arena, p7_size reserve);
/* --arena never passes what is free: Linux would grant the memory and then kill. */
p7_allowance p7_budget_host(const p7_host_memory *memory, int sharers, int threads, p7_size arena,
                            p7_size reserve);

P7_END_C
#endif
