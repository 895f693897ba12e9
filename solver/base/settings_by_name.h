/* The settings by the names of their options, and where each value came from. Calls are local. */
#ifndef P7_BASE_SETTINGS_BY_NAME_H
#define P7_BASE_SETTINGS_BY_NAME_H

#include "solver/base/settings.h"

/* Has the caller, or a config, stated this option, even with its default value? */
bool p7_settings_is_given(const p7_settings *settings, const char *name);
/* Replaces all options that the caller has not named by those of `config`. */
void p7_settings_adopt(p7_settings *settings, p7_settings config);
/* The settings with what follows from their combination, as a solver takes them. */
p7_settings p7_settings_complete(const p7_settings *settings);

#endif
