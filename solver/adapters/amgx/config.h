/* A config: texts that are checked as they come, and translated when a solver is made. */
#ifndef P7_ADAPTERS_AMGX_CONFIG_H
#define P7_ADAPTERS_AMGX_CONFIG_H

#include "solver/adapters/amgx/call.h"

typedef struct {
  p7x_object object;
  int count;
  p7_amgx_text *texts;
  p7_amgx_interface_keys keys;
} p7x_config;

/* New settings, which the caller destroys also after a failure. Without `translated`, the texts
 * are only checked. */
p7_settings *p7x_config_load(p7x_call *call, p7x_config *config, p7_amgx_config *translated);

/* Whether the option has this value. */
bool p7x_setting_is(const p7_settings *settings, const char *name, const char *value);

#endif
