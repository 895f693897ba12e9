/* libFuzzer's entry. P7_FUZZ_TARGET names the target, and P7_FUZZ_FOLDER an empty folder. */
#include "tests/fuzz/targets/targets.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static p7_fuzz_target *const targets[] = {p7_fuzz_config, p7_fuzz_field, p7_fuzz_matrix,
                                            p7_fuzz_options};
  const char *name = getenv("P7_FUZZ_TARGET"), *folder = getenv("P7_FUZZ_FOLDER");
  assert(name && folder);
  const int index = p7_choice_index("config|field|matrix|options", name, strlen(name));
  assert(index >= 0);
  int started = 0;
  MPI_Initialized(&started);
  if (!started)
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &started);
  p7_fuzz_run(targets[index], folder, data, size);
  return 0;
}
