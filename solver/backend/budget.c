#include "solver/backend/budget.h"

static const int64_t mebibyte = INT64_C(1) << 20;

int64_t p7_size_bytes(p7_size size, int64_t total) {
  if (size.value == P7_AUTO)
    return P7_AUTO;
  const double bytes = size.percent ? size.value * (double)total / 100 : size.value;
  return p7_saturate(bytes);
}

static p7_allowance divide(int64_t free_bytes, int64_t reserve, int sharers) {
  return (p7_allowance){free_bytes > reserve ? (free_bytes - reserve) / sharers : 0, reserve};
}

/* After its start a context still takes: a stack for every resident thread (the frame and 512 bytes
 * of the driver's; the first 1024 come with the context), code that is loaded on first use, and
 * the pool's partly filled pages. Page tables grow with the card. */
static int64_t gpu_reserve(const p7_card *card, int sharers) {
  const int64_t stacks = (P7_KERNEL_STACK_BYTES + 512 - 1024) * card->resident_threads;
  const int64_t code_and_pages = 256 * mebibyte;
  return sharers * (stacks + code_and_pages) + card->bytes / 512;
}

p7_allowance p7_budget_gpu(const p7_card *card, int64_t free_bytes, int sharers, p7_size arena,
                           p7_size reserve) {
  const int64_t kept = p7_size_bytes(reserve, card->bytes);
  const int64_t asked = p7_size_bytes(arena, card->bytes);
  p7_allowance allowance =
      divide(free_bytes, kept == P7_AUTO ? gpu_reserve(card, sharers) : kept, sharers);
  if (asked != P7_AUTO)
    allowance.cap = kept == P7_AUTO ? asked : P7_MIN(asked, allowance.cap);
  return allowance;
}

/* Outside the arena a rank needs MPI's and HDF5's buffers, and address space for its threads'
 * stacks; the kernel needs page tables and some cache. */
p7_allowance p7_budget_host(const p7_host_memory *memory, int sharers, int threads, p7_size arena,
                            p7_size reserve) {
  const int64_t buffers = 32 * mebibyte;
  const int64_t stacks = 10 * mebibyte * threads;
  const int64_t kept = p7_size_bytes(reserve, memory->total);
  const int64_t asked = p7_size_bytes(arena, memory->total);
  const int64_t automatic = sharers * buffers + memory->available / 32;
  p7_allowance allowance = divide(memory->available, kept == P7_AUTO ? automatic : kept, sharers);
  const int64_t mappable = divide(memory->mappable, buffers + stacks, 1).cap;
  allowance.cap = P7_MIN(allowance.cap, mappable);
  if (asked != P7_AUTO)
    allowance.cap = P7_MIN(allowance.cap, asked);
  return allowance;
}
