/* The inventory of a build without CUDA. The other is cuda/inventory.cu. */
#include "solver/backend/inventory.h"

#ifndef P7_HAVE_CUDA
void p7_inventory_take(p7_inventory *inventory) {
  inventory->count = 0;
  inventory->absence = "this build has no CUDA back end";
}

void p7_device_wake(int ordinal) {
  (void)ordinal;
}

int64_t p7_device_free_bytes(p7_context *ctx) {
  (void)ctx;
  return 0;
}

int p7_cuda_runtime_version(void) {
  return 0;
}

int p7_cuda_driver_version(void) {
  return 0;
}
#endif
