/* The runtime's cudaGetDevice cannot tell device 0 from no device, and going back to it would
 * create a context there. So this asks the driver, and only if the process has loaded it. */
#include "solver/backend/caller.h"

#include <dlfcn.h>
#include <string.h>

static void call_driver(const char *name, void *argument) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver)
    return;
  const void *symbol = dlsym(driver, name);
  int (*function)(void *) = NULL;
  memcpy((void *)&function, (const void *)&symbol, sizeof function);
  if (function)
    function(argument);
  dlclose(driver);
}

void *p7_caller_save(void) {
  void *context = NULL;
  call_driver("cuCtxGetCurrent", (void *)&context);
  return context;
}

void p7_caller_restore(void *saved) {
  if (saved)
    call_driver("cuCtxSetCurrent", saved);
}
