#include "app/acceptance/sensors.h"

#include "app/report.h"
#include "app/ticker.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The driver renews its readings about ten times a second, and a query takes up to a millisecond.
 */
static const double sample_seconds = 0.25;

/* NVML's constants. Its header is not needed to build. */
enum { CLOCK_SM = 1, CLOCK_MEMORY = 2, SENSOR_DIE = 0, ECC_SINCE_BOOT = 0, VERSION_SIZE = 80 };
enum { ECC_CORRECTED, ECC_UNCORRECTED, ECC_KINDS };
/* By bit. An idle GPU, which is bit 0, is not throttled. */
static const char throttle_words[] = "idle|application_clocks|power_cap|hardware_slowdown|"
                                     "sync_boost|thermal|hardware_thermal|power_brake";

enum { SM_MHZ, MEMORY_MHZ, WATTS, CELSIUS, READINGS };

typedef unsigned long long counter;

/* Each returns 0 for success; those that an old driver lacks are NULL. */
typedef struct {
  int (*init)(void), (*shutdown)(void);
  int (*driver)(char *text, unsigned size);
  int (*find)(const char *uuid, void **device);
  int (*clock)(void *device, int kind, unsigned *mhz);
  int (*temperature)(void *device, int sensor, unsigned *celsius);
  int (*power)(void *device, unsigned *milliwatts);
  int (*throttling)(void *device, counter *bits);
  int (*energy)(void *device, counter *millijoules);
  int (*ecc)(void *device, int kind, int since, counter *errors);
} nvml_calls;

/* NaN for what is not known. */
typedef struct {
  double joules, errors[ECC_KINDS];
} totals;

struct p7_sensors {
  void *device;
  nvml_calls nvml;
  p7_ticker ticker;
  totals before;
  counter throttling;
  struct {
    double least, sum, most, count;
  } readings[READINGS];
};

/* ISO C has no cast from dlsym's result to a function. */
static void look_up(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  memcpy(function, (const void *)&address, sizeof address);
}

static bool load(void *library, nvml_calls *nvml) {
  look_up(library, "nvmlInit_v2", (void *)&nvml->init);
  look_up(library, "nvmlShutdown", (void *)&nvml->shutdown);
  look_up(library, "nvmlSystemGetDriverVersion", (void *)&nvml->driver);
  look_up(library, "nvmlDeviceGetHandleByUUID", (void *)&nvml->find);
  look_up(library, "nvmlDeviceGetClockInfo", (void *)&nvml->clock);
  look_up(library, "nvmlDeviceGetTemperature", (void *)&nvml->temperature);
  look_up(library, "nvmlDeviceGetPowerUsage", (void *)&nvml->power);
  look_up(library, "nvmlDeviceGetTotalEnergyConsumption", (void *)&nvml->energy);
  look_up(library, "nvmlDeviceGetTotalEccErrors", (void *)&nvml->ecc);
  look_up(library, "nvmlDeviceGetCurrentClocksEventReasons", (void *)&nvml->throttling);
  if (!nvml->throttling) /* its name before driver 535 */
    look_up(library, "nvmlDeviceGetCurrentClocksThrottleReasons", (void *)&nvml->throttling);
  return nvml->init && nvml->shutdown && nvml->find && !nvml->init();
}

/* The library stays loaded: MPI and NCCL may share it, and it has threads of its own. */
p7_sensors *p7_sensors_open(const char *library, const char *uuid) {
  void *loaded = *uuid ? dlopen(library, RTLD_NOW) : NULL;
  p7_sensors *self = loaded ? calloc(1, sizeof *self) : NULL;
  if (!self || !load(loaded, &self->nvml)) {
    free(self);
    return NULL;
  }
  if (!self->nvml.find(uuid, &self->device))
    return self;
  p7_sensors_close(self);
  return NULL;
}

void p7_sensors_close(p7_sensors *sensors) {
  if (!sensors)
    return;
  p7_ticker_stop(&sensors->ticker);
  sensors->nvml.shutdown();
  free(sensors);
}

json_t *p7_sensors_driver(const p7_sensors *sensors) {
  char text[VERSION_SIZE] = "";
  const bool known = sensors && sensors->nvml.driver && !sensors->nvml.driver(text, sizeof text);
  return known ? p7_json_text(text) : NULL;
}

static void note(p7_sensors *self, int reading, double value) {
  const bool first = self->readings[reading].count++ == 0;
  self->readings[reading].least = first ? value : fmin(self->readings[reading].least, value);
  self->readings[reading].most = fmax(self->readings[reading].most, value);
  self->readings[reading].sum += value;
}

static double sample(void *user) {
  p7_sensors *self = user;
  const nvml_calls *nvml = &self->nvml;
  unsigned value = 0;
  counter bits = 0;
  if (nvml->clock && !nvml->clock(self->device, CLOCK_SM, &value))
    note(self, SM_MHZ, value);
  if (nvml->clock && !nvml->clock(self->device, CLOCK_MEMORY, &value))
    note(self, MEMORY_MHZ, value);
  if (nvml->power && !nvml->power(self->device, &value))
    note(self, WATTS, value / 1e3);
  if (nvml->temperature && !nvml->temperature(self->device, SENSOR_DIE, &value))
    note(self, CELSIUS, value);
  if (nvml->throttling && !nvml->throttling(self->device, &bits))
    self->throttling |= bits;
  return sample_seconds;
}

static totals read_totals(const p7_sensors *self) {
  const nvml_calls *nvml = &self->nvml;
  totals now = {NAN, {NAN, NAN}};
  counter count = 0;
  if (nvml->energy && !nvml->energy(self->device, &count))
    now.joules = (double)count / 1e3;
  for (int kind = 0; kind < ECC_KINDS; kind++)
    if (nvml->ecc && !nvml->ecc(self->device, kind, ECC_SINCE_BOOT, &count))
      now.errors[kind] = (double)count;
  return now;
}

void p7_sensors_start(p7_sensors *sensors) {
  if (!sensors)
    return;
  sensors->before = read_totals(sensors);
  p7_ticker_start(&sensors->ticker, sample, sensors);
}

static json_t *count_json(double count) {
  return isnan(count) ? json_null() : json_integer((json_int_t)count);
}

static json_t *reading_json(const p7_sensors *self, int k) {
  if (self->readings[k].count == 0)
    return json_null();
  return json_pack("{sf sf sf}", "least", self->readings[k].least, "mean",
                   self->readings[k].sum / self->readings[k].count, "most", self->readings[k].most);
}

json_t *p7_sensors_stop(p7_sensors *sensors, int64_t solves) {
  if (!sensors || !sensors->ticker.running)
    return NULL;
  const totals after = read_totals(sensors), *before = &sensors->before;
  p7_ticker_stop(&sensors->ticker);
  json_t *gpu = json_object(), *throttling = json_array();
  for (int k = 0; k < READINGS; k++)
    p7_report_set(gpu, p7_choice_word("sm_mhz|memory_mhz|watts|celsius", k).text,
                  reading_json(sensors, k));
  for (int bit = 1; *p7_choice_word(throttle_words, bit).text; bit++)
    if (sensors->throttling >> bit & 1)
      json_array_append_new(throttling, json_string(p7_choice_word(throttle_words, bit).text));
  p7_report_set(gpu, "throttling", throttling);
  for (int kind = 0; kind < ECC_KINDS; kind++)
    p7_report_set(gpu, kind == ECC_CORRECTED ? "ecc_corrected" : "ecc_uncorrected",
                  count_json(after.errors[kind] - before->errors[kind]));
  p7_report_set(gpu, "joules_per_solve",
                p7_json_real((after.joules - before->joules) / (double)solves));
  return gpu;
}
