/* Stands in for NVML, with three GPUs. "GPU-sound" uses 250 J between two readings and is held at
 * its power cap. "GPU-hot" is throttled by heat, and makes two corrected ECC errors between two
 * readings. "GPU-small" tells neither energy nor ECC counts, like a card for desktops. */
#include <stdio.h>
#include <string.h>

enum { SUCCESS, UNINITIALISED, NOT_SUPPORTED = 3, NOT_FOUND = 6 };
enum { IDLE = 0x1, POWER_CAP = 0x4, HARDWARE_THERMAL = 0x40 };

typedef struct {
  const char *uuid;
  unsigned mhz, celsius;
  unsigned long long throttling, errors_per_reading, errors, millijoules;
} card;

static card cards[] = {{"GPU-sound", 1980, 61, IDLE | POWER_CAP, 0, 5, 1000000},
                       {"GPU-hot", 345, 93, HARDWARE_THERMAL, 2, 5, 1000000},
                       {"GPU-small", 1500, 50, 0, 0, 0, 0}};
static int users;

int nvmlInit_v2(void) {
  users++;
  return SUCCESS;
}

int nvmlShutdown(void) {
  return users-- > 0 ? SUCCESS : UNINITIALISED;
}

int nvmlSystemGetDriverVersion(char *text, unsigned size) {
  snprintf(text, size, "123.45.06");
  return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, card **device) {
  for (size_t k = 0; users > 0 && k < sizeof cards / sizeof *cards; k++) {
    *device = &cards[k];
    if (!strcmp(uuid, cards[k].uuid))
      return SUCCESS;
  }
  return users > 0 ? NOT_FOUND : UNINITIALISED;
}

/* The kinds are graphics, SM, memory and video. */
int nvmlDeviceGetClockInfo(const card *device, int kind, unsigned *mhz) {
  *mhz = kind == 1 ? device->mhz : kind == 2 ? 3201 : 1;
  return SUCCESS;
}

int nvmlDeviceGetTemperature(const card *device, int sensor, unsigned *celsius) {
  *celsius = device->celsius;
  return sensor == 0 ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetPowerUsage(const card *device, unsigned *milliwatts) {
  *milliwatts = 300 * device->mhz;
  return SUCCESS;
}

/* Under its name in drivers before 535. */
int nvmlDeviceGetCurrentClocksThrottleReasons(const card *device, unsigned long long *bits) {
  *bits = device->throttling;
  return SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(card *device, unsigned long long *millijoules) {
  if (!device->millijoules)
    return NOT_SUPPORTED;
  *millijoules = device->millijoules += 250000;
  return SUCCESS;
}

int nvmlDeviceGetTotalEccErrors(card *device, int uncorrected, int since,
                                unsigned long long *errors) {
  if (!device->millijoules || since != 0)
    return NOT_SUPPORTED;
  *errors = uncorrected ? 1 : (device->errors += device->errors_per_reading);
  return SUCCESS;
}
