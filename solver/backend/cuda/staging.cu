// The driver passes such a copy through pinned memory on one thread, far below the bus's rate. Here
// the rank's threads fill or empty one pinned slot while the bus moves another.
#include "solver/backend/cuda/staging.cuh"

#include "solver/backend/cuda/device.cuh"
#include "solver/backend/host_copy.h"
#include "solver/backend/table.h"
#include "solver/base/transport.h"

#include <atomic>
#include <cstdlib>

// Slots of 4 MiB reached little more than half the rate of these.
constexpr size_t slots = 3, slot_bytes = 16 << 20, page_bytes = 1 << 16;
// Below this size the threads gain less than their start costs.
constexpr size_t least_bytes = 2 << 20;
// Pinning the slots takes about as long as the driver does to copy so much.
constexpr size_t bytes_worth_pinning = 128 << 20;

// Pinning is slow, so all solvers of a process share the slots, which stay until it ends.
static char *slot_memory;
static size_t bytes_so_far;
static std::atomic_flag slots_taken = ATOMIC_FLAG_INIT;

static cudaMemoryType type_of(const void *memory) {
  cudaPointerAttributes place = {};
  cudaPointerGetAttributes(&place, memory);
  return place.type;
}

// Asked anew each time, since the caller may have reset the device.
static bool pin_slots() {
  if (!slot_memory)
    slot_memory = static_cast<char *>(aligned_alloc(page_bytes, slots * slot_bytes));
  if (!slot_memory)
    return false;
  if (type_of(slot_memory) == cudaMemoryTypeHost ||
      !cudaHostRegister(slot_memory, slots * slot_bytes, cudaHostRegisterPortable))
    return true;
  cudaGetLastError();
  return false;
}

struct staged_copy {
  p7_context *ctx;
  char *to;
  const char *from;
  size_t bytes;
  cudaEvent_t moved[slots];
};

static char *slot_of(size_t piece) {
  return slot_memory + piece % slots * slot_bytes;
}

static size_t bytes_of(const staged_copy &c, size_t piece) {
  return P7_MIN(slot_bytes, c.bytes - piece * slot_bytes);
}

static cudaError_t move(const staged_copy &c, size_t piece, void *to, const void *from) {
  const cudaStream_t stream = c.ctx->device->stream;
  const cudaError_t error =
      cudaMemcpyAsync(to, from, bytes_of(c, piece), cudaMemcpyDefault, stream);
  return error ? error : cudaEventRecord(c.moved[piece % slots], stream);
}

static cudaError_t upload(const staged_copy &c) {
  cudaError_t error = cudaSuccess;
  for (size_t k = 0; !error && k * slot_bytes < c.bytes; k++) {
    if ((error = cudaEventSynchronize(c.moved[k % slots])))
      break;
    p7_host_copy(c.ctx, slot_of(k), c.from + k * slot_bytes, bytes_of(c, k));
    error = move(c, k, c.to + k * slot_bytes, slot_of(k));
  }
  return error;
}

static cudaError_t download(const staged_copy &c) {
  cudaError_t error = cudaSuccess;
  for (size_t k = 0, asked = 0; !error && k * slot_bytes < c.bytes; k++) {
    for (; !error && asked < k + slots && asked * slot_bytes < c.bytes; asked++)
      error = move(c, asked, slot_of(asked), c.from + asked * slot_bytes);
    if (!error && !(error = cudaEventSynchronize(c.moved[k % slots])))
      p7_host_copy(c.ctx, c.to + k * slot_bytes, slot_of(k), bytes_of(c, k));
  }
  return error;
}

static cudaError_t pass_through_slots(staged_copy c, bool up) {
  cudaError_t error = cudaSuccess;
  for (size_t k = 0; !error && k < slots; k++)
    error = cudaEventCreateWithFlags(&c.moved[k], cudaEventDisableTiming);
  if (!error)
    error = up ? upload(c) : download(c);
  const cudaError_t ended = cudaStreamSynchronize(c.ctx->device->stream);
  for (size_t k = 0; k < slots && c.moved[k]; k++)
    cudaEventDestroy(c.moved[k]);
  return error ? error : ended;
}

bool p7_staging_copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  if (bytes < least_bytes || ctx->threads == 1)
    return false;
  const cudaMemoryType target = type_of(to), source = type_of(from);
  const bool up = source == cudaMemoryTypeUnregistered && target == cudaMemoryTypeDevice;
  const bool down = source == cudaMemoryTypeDevice && target == cudaMemoryTypeUnregistered;
  if (!(up || down) || slots_taken.test_and_set())
    return false;
  p7_transport_await(ctx);
  bytes_so_far += bytes;
  const bool pinned = (bytes_so_far >= bytes_worth_pinning || ctx->checking) && pin_slots();
  const staged_copy whole = {
      ctx, static_cast<char *>(to), static_cast<const char *>(from), bytes, {}};
  if (pinned)
    p7_cuda_check(ctx, pass_through_slots(whole, up), "a copy");
  slots_taken.clear();
  return pinned;
}
