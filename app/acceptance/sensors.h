/* A GPU's clocks, power, temperature, throttling, ECC counts and energy, from NVML. The library
 * comes with the driver, so it is loaded at run time. Calls are local, and accept NULL. */
#ifndef P7_APP_ACCEPTANCE_SENSORS_H
#define P7_APP_ACCEPTANCE_SENSORS_H

#include <jansson.h>
#include <stdint.h>

#define P7_NVML_LIBRARY "libnvidia-ml.so.1"

typedef struct p7_sensors p7_sensors;

/* NULL if the library is missing or does not know the GPU, or if `uuid` is empty. */
p7_sensors *p7_sensors_open(const char *library, const char *uuid);
void p7_sensors_close(p7_sensors *sensors);

/* The driver's version. */
json_t *p7_sensors_driver(const p7_sensors *sensors);

/* Between these two, once for each opening, a thread takes samples. The result is a rank's `gpu` in
 * the report; what the card does not tell is null there. */
void p7_sensors_start(p7_sensors *sensors);
json_t *p7_sensors_stop(p7_sensors *sensors, int64_t solves);

#endif
