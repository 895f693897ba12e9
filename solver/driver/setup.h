/* Setting a plan up, and moving to the next. Calls are collective, and end agreed. */
#ifndef P7_DRIVER_SETUP_H
#define P7_DRIVER_SETUP_H

#include "solver/driver/engine.h"

/* Makes the engine ready, through as many plans as it takes, and adds the time to setup_seconds. */
void p7_engine_set_up(p7_engine *engine);
/* Moves to the plan that the policy has for the setback, which is yet to be set up, and lists the
 * fallback with its `cause`. False if there is none. */
bool p7_engine_fall_back(p7_engine *engine, p7_setback setback, const char *cause);
/* The same for the context's agreed failure, which is forgotten if there is a plan for it. */
bool p7_engine_recover(p7_engine *engine);
/* Local. After a solve that no plan could finish, the next begins with the first again. */
void p7_engine_forget_fallbacks(p7_engine *engine);

#endif
