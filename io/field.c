#include "io/field.h"

#include "io/h5.h"
#include "solver/base/comm.h"

#include <sys/stat.h>

bool p7_field_recognise(p7_context *ctx, const char *path) {
  struct stat facts;
  return p7_all_true(ctx, ctx->rank > 0 || (!stat(path, &facts) && S_ISREG(facts.st_mode) &&
                                            H5Fis_hdf5(path) > 0));
}

void p7_field_read(p7_context *ctx, const p7_ordering *ordering, const char *path,
                   const char *dataset, double *values) {
  const p7_h5 file = p7_h5_open(ctx, path);
  p7_h5_read_rows(&file, dataset, ordering, P7_DOUBLE, values);
  p7_h5_close(&file, file.id);
  p7_agree(ctx);
}
