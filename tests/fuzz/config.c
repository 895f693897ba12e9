#include "io/amgx_config.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

/* What is accepted must load again from its effective form, with nothing left over. */
void p7_fuzz_file(p7_context *ctx, const char *path) {
  p7_settings settings = p7_settings_default();
  p7_amgx_config config;
  p7_amgx_config_read(ctx, &config, path, NULL, &settings);
  if (!p7_ok(ctx)) {
    assert(ctx->failure.status == P7_BAD_INPUT);
    return;
  }
  char *effective = json_dumps(config.effective, 0);
  p7_amgx_config again;
  p7_amgx_config_read(ctx, &again, NULL, effective, &settings);
  assert(p7_ok(ctx) && json_array_size(again.unused) == 0);
  free(effective);
  p7_amgx_config_destroy(&again);
  p7_amgx_config_destroy(&config);
}
