#include "solver/backend/budget.h"

enum {
  MEBIBYTE = 1 << 20,
  DRIVER_STACK_BYTES = 512,        /* what the driver adds to each GPU thread's frame */
  CONTEXT_STACK_BYTES = 1024,      /* of each thread's stack, paid for with the context */
  CODE_AND_PAGES = 256 * MEBIBYTE, /* code loaded on first use; the pool's partly filled pages */
  CARD_PER_PAGE_TABLES = 512,      /* 8 bytes for each 4 KiB */
  HOST_BUFFERS = 32 * MEBIBYTE,    /* of MPI and HDF5, for a rank */
  HOST_STACK = 10 * MEBIBYTE,      /* a thread's usual 8 MiB of address space, and a margin */
  FREE_PER_KERNEL = 32             /* Linux needs page tables and some cache */
};

int64_t p7_size_bytes(p7_size size, int64_t total) {
  if (size.value == P7_AUTO)
    return P7_AUTO;
  const double bytes = size.percent ? size.value * (double)total / 100 : size.value;
  return p7_saturate(bytes);
}

static p7_allowance divide(int64_t free_bytes, int64_t reserve, int sharers) {
  return (p7_allowance){free_bytes > reserve ? (free_bytes - reserve) / sharers : 0, reserve};
}

/* What a context still takes after its start. */
static int64_t gpu_reserve(const p7_card *card, int sharers) {
  const int64_t stacks =
      (P7_KERNEL_STACK_BYTES + DRIVER_STACK_BYTES - CONTEXT_STACK_BYTES) * card->resident_threads;
  return sharers * (stacks + CODE_AND_PAGES) + card->bytes / CARD_PER_PAGE_TABLES;
}

p7_allowance p7_budget_gpu(const p7_card *card, int64_t free_bytes, int sharers,
                           int64_t transport_bytes, p7_size arena, p7_size reserve) {
  const int64_t kept = p7_size_bytes(reserve, card->bytes);
  const int64_t asked = p7_size_bytes(arena, card->bytes);
  p7_allowance allowance = divide(free_bytes,
                                  kept == P7_AUTO ? gpu_reserve(card, sharers) + transport_bytes
                                                  : P7_MAX(kept, transport_bytes),
                                  sharers);
  if (asked != P7_AUTO)
    allowance.cap = kept == P7_AUTO ? asked : P7_MIN(asked, allowance.cap);
  return allowance;
}

p7_allowance p7_budget_host(const p7_host_memory *memory, int sharers, int threads, p7_size arena,
                            p7_size reserve) {
  const int64_t buffers = HOST_BUFFERS;
  const int64_t stacks = (int64_t)HOST_STACK * threads;
  const int64_t kept = p7_size_bytes(reserve, memory->total);
  const int64_t asked = p7_size_bytes(arena, memory->total);
  const int64_t automatic = sharers * buffers + memory->available / FREE_PER_KERNEL;
  p7_allowance allowance = divide(memory->available, kept == P7_AUTO ? automatic : kept, sharers);
  const int64_t mappable = divide(memory->mappable, buffers + stacks, 1).cap;
  allowance.cap = P7_MIN(allowance.cap, mappable);
  if (asked != P7_AUTO)
    allowance.cap = P7_MIN(allowance.cap, asked);
  return allowance;
}
