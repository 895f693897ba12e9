#include "io/field.h"

#include "io/store.h"
#include "io/xdmf.h"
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

void p7_solution_check_path(p7_context *ctx, const char *path) {
  p7_partial_probe(ctx, path);
  p7_partial_probe(ctx, p7_xdmf_path(ctx, path).text);
}

void p7_solution_write(p7_context *ctx, const p7_ordering *ordering, const char *path,
                       const double *x, p7_written *written) {
  const p7_state_vector solution = {"solution", P7_DOUBLE, (void *)x};
  const p7_contents contents = {
      .kind = "poisson7 solution", .ordering = ordering, .vectors = &solution, .vector_count = 1};
  p7_store_write(ctx, path, &contents, written);
  if (ctx->rank == 0 && p7_ok(ctx))
    p7_xdmf_write(ctx, ordering, path);
  p7_agree(ctx);
}
