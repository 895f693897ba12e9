// The GPUs that this process sees.
#include "solver/backend/inventory.h"
#include "solver/backend/table.h"

#include <cuda_runtime.h>

#include <cstdio>

int p7_cuda_runtime_version(void) {
  return CUDART_VERSION;
}

int p7_cuda_driver_version(void) {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

static cudaError_t describe(int ordinal, p7_card *card) {
  cudaDeviceProp properties = {};
  const cudaError_t error = cudaGetDeviceProperties(&properties, ordinal);
  memcpy(card->uuid.bytes, properties.uuid.bytes, sizeof card->uuid.bytes);
  snprintf(card->name, sizeof card->name, "%.*s", P7_CARD_NAME_SIZE - 1, properties.name);
  snprintf(card->bus_id, sizeof card->bus_id, "%04x:%02x:%02x.0", properties.pciDomainID,
           properties.pciBusID, properties.pciDeviceID);
  card->bytes = (int64_t)properties.totalGlobalMem;
  card->resident_threads =
      (int64_t)properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor;
  return error;
}

void p7_inventory_take(p7_inventory *inventory) {
  int count = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  count = P7_MIN(count, (int)P7_MAX_VISIBLE_GPUS);
  for (int k = 0; !error && k < count; k++)
    error = describe(k, &inventory->cards[k]);
  cudaGetLastError();
  inventory->count = error ? 0 : count;
  inventory->absence = nullptr;
  if (inventory->count == 0)
    inventory->absence = p7_cuda_driver_version() == 0
                             ? "no NVIDIA driver is installed"
                             : cudaGetErrorString(error ? error : cudaErrorNoDevice);
}

void p7_device_wake(int ordinal) {
  cudaSetDevice(ordinal);
  cudaGetLastError();
}

int64_t p7_device_free_bytes(p7_context *ctx) {
  size_t available = 0, total = 0;
  p7_cuda_check(ctx, cudaMemGetInfo(&available, &total), "start-up");
  return (int64_t)available;
}
