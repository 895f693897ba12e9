/* What concerns the whole process. The library needs no start, and objects outlive its end. */
#include "solver/adapters/amgx/call.h"

#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

AMGX_RC AMGX_initialize(void) {
  return AMGX_RC_OK;
}

AMGX_RC AMGX_initialize_plugins(void) {
  return AMGX_RC_OK;
}

AMGX_RC AMGX_finalize(void) {
  return AMGX_RC_OK;
}

AMGX_RC AMGX_finalize_plugins(void) {
  return AMGX_RC_OK;
}

void AMGX_abort(AMGX_resources_handle resources, int code) {
  (void)resources;
  p7x_abort(code);
}

AMGX_RC AMGX_get_api_version(int *major, int *minor) {
  p7x_call *call = P7X_BEGIN;
  if (p7x_given(call, major && minor))
    *major = 1, *minor = 0;
  return p7x_end(call);
}

/* Builds repeat bit for bit, so they carry no date. */
AMGX_RC AMGX_get_build_info_strings(char **version, char **date, char **time) {
  static char release[] = "2.5.0 (poisson7 " P7_RELEASE ")", unrecorded[] = "unrecorded";
  p7x_call *call = P7X_BEGIN;
  if (p7x_given(call, version && date && time))
    *version = release, *date = *time = unrecorded;
  return p7x_end(call);
}

/* Clients compare the first two and the last, and look for "amgx configuration". */
AMGX_RC AMGX_get_error_string(AMGX_RC code, char *text, int size) {
  static const char *const texts[] = {"No error.",
                                      "Incorrect parameters for amgx call.",
                                      "The cause is not known.",
                                      "This target is not supported.",
                                      "This block size is not supported.",
                                      "A CUDA call failed.",
                                      "A Thrust call failed.",
                                      "Out of memory.",
                                      "A file could not be read or written.",
                                      "This mode is not supported.",
                                      "The core did not start.",
                                      "A plug-in did not start.",
                                      "The amgx configuration is not valid.",
                                      "This is not implemented.",
                                      "A licence is missing.",
                                      "Internal error."};
  p7x_call *call = P7X_BEGIN;
  if (p7x_given(call, text && size > 0))
    snprintf(text, (size_t)size, "%s",
             texts[(unsigned)code <= AMGX_RC_INTERNAL ? code : AMGX_RC_UNKNOWN]);
  return p7x_end(call);
}

AMGX_RC AMGX_register_print_callback(AMGX_print_callback print) {
  p7x_print_to(print);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_solver_register_print_callback(AMGX_print_callback print) {
  return AMGX_register_print_callback(print);
}

AMGX_RC AMGX_pin_memory(void *memory, unsigned int bytes) {
  if (memory && bytes)
    p7_pin(memory, bytes);
  return AMGX_RC_OK;
}

AMGX_RC AMGX_unpin_memory(void *memory) {
  if (memory)
    p7_unpin(memory);
  return AMGX_RC_OK;
}

enum { FRAMES = 64 };
static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction earlier[P7_COUNT_OF(crashes)];
static volatile sig_atomic_t installed;

AMGX_RC AMGX_reset_signal_handler(void) {
  for (int k = 0; installed && k < P7_COUNT_OF(crashes); k++)
    sigaction(crashes[k], &earlier[k], NULL);
  installed = 0;
  return AMGX_RC_OK;
}

/* Prints the stack, and leaves the rest to the handler that was there before. */
static void show_crash(int number) {
  void *frames[FRAMES];
  backtrace_symbols_fd(frames, backtrace(frames, FRAMES), STDERR_FILENO);
  AMGX_reset_signal_handler();
  raise(number);
}

AMGX_RC AMGX_install_signal_handler(void) {
  void *frame = NULL;
  backtrace(&frame, 1); /* its first use allocates, which a handler must not */
  for (int k = 0; !installed && k < P7_COUNT_OF(crashes); k++)
    sigaction(crashes[k], &(struct sigaction){.sa_handler = show_crash}, &earlier[k]);
  installed = 1;
  return AMGX_RC_OK;
}
