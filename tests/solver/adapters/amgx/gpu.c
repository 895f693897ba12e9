#include "gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
  int (*start)(unsigned), (*retain)(void **, int), (*select)(void *);
  int (*allocate)(void **, size_t), (*free)(void *), (*copy)(void *, const void *, size_t);
} cuda;

static void need(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "the CUDA driver failed: %s\n", what);
  abort();
}

static void find(void *driver, const char *name, void *function) {
  const void *symbol = dlsym(driver, name);
  need(symbol != NULL, name);
  memcpy(function, (const void *)&symbol, sizeof symbol);
}

static void open_driver(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
  need(driver != NULL, "libcuda.so.1");
  find(driver, "cuInit", (void *)&cuda.start);
  find(driver, "cuDevicePrimaryCtxRetain", (void *)&cuda.retain);
  find(driver, "cuCtxSetCurrent", (void *)&cuda.select);
  find(driver, "cuMemAlloc_v2", (void *)&cuda.allocate);
  find(driver, "cuMemFree_v2", (void *)&cuda.free);
  find(driver, "cuMemcpy", (void *)&cuda.copy);
  need(!cuda.start(0) && !cuda.retain(&context, 0) && !cuda.select(context), "the start");
}

bool gpu_is_used(void) {
  static bool decided;
  if (!decided) {
    const char *backend = getenv("P7_TEST_BACKEND");
    decided = true;
    if (backend && strcmp(backend, "cuda") == 0)
      open_driver();
    else
      setenv("CUDA_VISIBLE_DEVICES", "", 1);
  }
  return cuda.start != NULL;
}

void *gpu_allocate(size_t bytes) {
  void *memory = NULL;
  bytes += bytes == 0;
  if (!gpu_is_used())
    return malloc(bytes);
  return cuda.allocate(&memory, bytes) ? NULL : memory;
}

void gpu_free(void *memory) {
  if (!gpu_is_used())
    free(memory);
  else if (memory)
    need(!cuda.free(memory), "a release");
}

void gpu_copy(void *to, const void *from, size_t bytes) {
  if (!gpu_is_used())
    memcpy(to, from, bytes);
  else if (bytes)
    need(!cuda.copy(to, from, bytes), "a copy");
}

void *gpu_copy_of(const void *host, size_t bytes) {
  if (!host)
    return NULL;
  void *copy = gpu_allocate(bytes);
  need(copy != NULL, "an allocation");
  gpu_copy(copy, host, bytes);
  return copy;
}
