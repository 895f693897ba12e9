/* AMGX configs: as a file, as the string of -amg, and as a text of AMGX's C interface. */
#include "tests/fuzz/targets/targets.h"

/* What is accepted must load again from its effective form, with nothing left over. */
static void load(MPI_Comm comm, const char *path, const char *text) {
  p7_settings *settings = p7_settings_create();
  p7_amgx_config config, again = {0};
  p7_status status = p7_settings_load_amgx(settings, comm, path, text, &config);
  assert(status == P7_OK || status == P7_BAD_INPUT);
  if (status == P7_OK) {
    status = p7_settings_load_amgx(settings, comm, NULL, config.effective, &again);
    assert(status == P7_OK && !*again.without_effect);
  }
  p7_amgx_config_destroy(&again);
  p7_amgx_config_destroy(&config);
  p7_settings_destroy(settings);
}

void p7_fuzz_config(const p7_fuzz_input *input) {
  load(input->ctx->comm, input->path, NULL);
  load(input->ctx->comm, NULL, input->data);

  p7_settings *settings = p7_settings_create();
  const p7_amgx_text text = {"text", (char *)input->data};
  p7_amgx_interface_keys keys;
  const p7_status status = p7_settings_load_amgx_texts(settings, 1, &text, &keys, NULL);
  assert(status == P7_OK || status == P7_BAD_INPUT);
  p7_settings_destroy(settings);
}
