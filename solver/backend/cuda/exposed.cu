// Device memory that MPI may map into other ranks. MPICH 4.0 to 4.3.0 remembers such a mapping by
// its address until it sees a call of cudaFree, and it cannot see into our static CUDA runtime. A
// peer would then read a freed block in place of its successor. So blocks are reused, not freed.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"

#include <dlfcn.h>

#include <cstdlib>

struct p7_exposed_block {
  p7_exposed_block *next;
  void *memory;
  size_t bytes; // a power of two, so that few sizes lie idle
  bool idle;
};

int p7_exposed_take(p7_device *device, size_t bytes, void **memory) {
  size_t rounded = 512; // cudaMalloc's own unit
  while (rounded < bytes)
    rounded *= 2;
  p7_exposed_block *block = device->exposed;
  while (block && !(block->idle && block->bytes == rounded))
    block = block->next;
  if (block) {
    block->idle = false;
    *memory = block->memory;
    return cudaSuccess;
  }
  block = static_cast<p7_exposed_block *>(malloc(sizeof *block));
  const cudaError_t error = block ? cudaMalloc(memory, rounded) : cudaErrorMemoryAllocation;
  if (error) {
    free(block);
    return error;
  }
  *block = {device->exposed, *memory, rounded, false};
  device->exposed = block;
  return cudaSuccess;
}

void p7_exposed_give(p7_device *device, const void *memory) {
  for (p7_exposed_block *block = device->exposed; block; block = block->next)
    block->idle |= block->memory == memory;
}

// Where MPI watches cudaFree, it does so by exporting that name.
void p7_exposed_close(p7_device *device) {
  const auto watched = reinterpret_cast<decltype(&cudaFree)>(dlsym(RTLD_DEFAULT, "cudaFree"));
  while (p7_exposed_block *block = device->exposed) {
    device->exposed = block->next;
    if (!watched || watched(block->memory) != cudaSuccess)
      cudaFree(block->memory);
    free(block);
  }
}
