#include "solver/poisson7_extended.h"
#include "tests/fuzz/target.h"

/* What is accepted must load again from its effective form, with nothing left over. */
void p7_fuzz_file(p7_context *ctx, const char *path) {
  p7_settings *settings = p7_settings_create();
  p7_amgx_config config, again = {0};
  p7_status status = p7_settings_load_amgx(settings, ctx->comm, path, NULL, &config);
  assert(status == P7_OK || status == P7_BAD_INPUT);
  if (status == P7_OK) {
    status = p7_settings_load_amgx(settings, ctx->comm, NULL, config.effective, &again);
    assert(status == P7_OK && !*again.without_effect);
  }
  p7_amgx_config_destroy(&again);
  p7_amgx_config_destroy(&config);
  p7_settings_destroy(settings);
}
