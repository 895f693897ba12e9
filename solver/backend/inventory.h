/* The GPUs that this process sees. All calls are local. */
#ifndef P7_BACKEND_INVENTORY_H
#define P7_BACKEND_INVENTORY_H

#include "solver/base/settings.h"

P7_BEGIN_C

enum { P7_MAX_VISIBLE_GPUS = 64, P7_BUS_ID_SIZE = 32 };

typedef struct {
  unsigned char bytes[16];
} p7_uuid;

typedef struct {
  p7_uuid uuid;
  char name[P7_CARD_NAME_SIZE];
  char bus_id[P7_BUS_ID_SIZE]; /* as in /sys/bus/pci/devices */
  int64_t bytes;
  int64_t resident_threads;
} p7_card;

typedef struct {
  int count;
  const char *absence; /* static text: why the count is 0 */
  p7_card cards[P7_MAX_VISIBLE_GPUS];
} p7_inventory;

/* Makes no CUDA context. */
void p7_inventory_take(p7_inventory *inventory);
/* Makes the device's context current. A failure shows when the device is opened. */
void p7_device_wake(int ordinal);
/* What is free now on the GPU of an open context. */
int64_t p7_device_free_bytes(p7_context *ctx);

/* The driver's CUDA version, like p7_cuda_runtime_version. */
int p7_cuda_driver_version(void);

P7_END_C
#endif
