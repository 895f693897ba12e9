/* The runtime's cudaGetDevice cannot tell device 0 from no device, and going back to it would
 * create a context there. So this asks the driver, and only if the process has loaded it. */
#include "solver/backend/caller.h"

#include <dlfcn.h>
#include <string.h>

/* Values of the driver's interface. */
enum { POINTER_MEMORY_TYPE = 2, MEMORY_TYPE_DEVICE = 2, REGISTER_FOR_ALL_CONTEXTS = 1 };

/* Sets the function pointer at `function`. False if there is no driver. */
static bool find(const char *name, void *function) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver)
    return false;
  const void *symbol = dlsym(driver, name);
  memcpy(function, (const void *)&symbol, sizeof symbol);
  dlclose(driver);
  return symbol != NULL;
}

static void call_driver(const char *name, void *argument) {
  int (*function)(void *) = NULL;
  if (find(name, (void *)&function))
    function(argument);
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

static bool is_on_gpu(const void *memory) {
  int (*ask)(void *, int, const void *) = NULL;
  unsigned type = 0;
  return find("cuPointerGetAttribute", (void *)&ask) &&
         ask(&type, POINTER_MEMORY_TYPE, memory) == 0 && type == MEMORY_TYPE_DEVICE;
}

bool p7_caller_copy(void *to, const void *from, size_t bytes) {
  int (*copy)(void *, const void *, size_t) = NULL;
  if (is_on_gpu(to) || is_on_gpu(from))
    return find("cuMemcpy", (void *)&copy) && copy(to, from, bytes) == 0;
  memcpy(to, from, bytes);
  return true;
}

void p7_pin(void *memory, size_t bytes) {
  int (*pin)(void *, size_t, unsigned) = NULL;
  if (find("cuMemHostRegister_v2", (void *)&pin))
    pin(memory, bytes, REGISTER_FOR_ALL_CONTEXTS);
}

void p7_unpin(void *memory) {
  call_driver("cuMemHostUnregister", memory);
}
