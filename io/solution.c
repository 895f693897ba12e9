#include "io/solution.h"

#include "io/store.h"
#include "io/xdmf.h"
#include "solver/base/context.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char kind[] = "poisson7 solution", unconverged[] = "not_converged";

static const char *const node_names[] = {"nodes_x", "nodes_y", "nodes_z"};

typedef struct {
  const p7_solution_label *label;
  const p7_ordering *ordering;
} description;

/* What lies at a path: no dimensions unless it is a solution. */
typedef struct {
  p7_xdmf_shape shape;
  char status[32]; /* empty in the first release's files */
} found_solution;

static found_solution look_at(const char *path) {
  p7_context alone;
  p7_context_init(&alone, MPI_COMM_SELF);
  found_solution found = {0};
  char format[64] = "";
  hsize_t size[H5S_MAX_RANK] = {0};
  const p7_h5 file = p7_h5_open(&alone, path);
  p7_h5_get_text(&file, "format", format, sizeof format);
  const hid_t dataset = p7_h5_open_dataset(&file, "solution");
  const hid_t space = H5Dget_space(dataset);
  const int dimensions = H5Sget_simple_extent_dims(space, size, NULL);
  if (!strcmp(format, kind) && dimensions > 0 && dimensions <= 3)
    found.shape = (p7_xdmf_shape){dimensions,
                                  {size[0], size[1], size[2]},
                                  H5Lexists(file.id, node_names[0], H5P_DEFAULT) > 0};
  p7_h5_get_text(&file, "status", found.status, sizeof found.status);
  p7_h5_close(&file, space);
  p7_h5_close(&file, dataset);
  p7_h5_close(&file, file.id);
  return found;
}

static void put_nodes(const p7_h5 *file, int axis, const double *given, int64_t count) {
  double *nodes = P7_NEW_HOST(file->ctx, P7_USE_IO, count, double);
  for (int64_t k = 0; nodes && k < count; k++)
    nodes[k] = given ? given[k] : (double)k;
  if (nodes)
    p7_h5_put_array(file, node_names[axis], nodes, count);
  p7_free(file->ctx, nodes);
}

static void describe(const p7_h5 *file, const void *user) {
  const description *what = user;
  const p7_solution_label *label = what->label;
  for (int d = 0; d < 3 && (label->nodes[0] || label->nodes[1] || label->nodes[2]); d++)
    put_nodes(file, d, label->nodes[d], what->ordering->cells[d] + 1);
  p7_h5_put_text(file, "status", label->status);
  p7_h5_put_text(file, "message", label->message);
  p7_h5_put(file, "/", "relative_residual", H5T_NATIVE_DOUBLE, &label->relative_residual);
  p7_h5_put(file, "/", "iterations", H5T_NATIVE_INT64, &label->iterations);
}

/* x.h5 becomes x.previous.h5 or, if that name is taken, x.previous-2.h5 and so on. Unlike a
 * renaming, a hard link cannot replace what another run has just put there; but not every file
 * system has them. */
static void move_aside(p7_context *ctx, const char *path) {
  const int stem = p7_xdmf_stem(path);
  p7_path aside = p7_path_format(ctx, "%.*s.previous.h5", stem, path);
  int failed = 0;
  for (int k = 2; (failed = link(path, aside.text)) && errno == EEXIST; k++)
    aside = p7_path_format(ctx, "%.*s.previous-%d.h5", stem, path, k);
  if (failed && rename(path, aside.text))
    p7_fail(ctx, P7_ERROR, "cannot move %s out of the way of an unconverged x: %s", path,
            strerror(errno));
  else
    p7_log(ctx, P7_LOG_WARNING, "x has not converged, so the earlier %s is kept as %s", path,
           aside.text);
}

/* The XDMF file goes first, so that no kill leaves it beside a solution of another shape. */
static void make_way(p7_context *ctx, const char *path, const void *user) {
  const p7_solution_label *label = ((const description *)user)->label;
  if (p7_path_is_protected(path))
    return;
  p7_xdmf_remove(ctx, path);
  struct stat old;
  if (!strcmp(label->status, unconverged) && !stat(path, &old) && old.st_size > 0 &&
      strcmp(look_at(path).status, unconverged) != 0)
    move_aside(ctx, p7_path_target(path).text);
}

/* Another run may replace the solution meanwhile. Whichever writes the XDMF file last has then
 * described the solution that stays. */
static void describe_in_xdmf(p7_context *ctx, const char *path) {
  p7_xdmf_shape described = {0}, shape = look_at(path).shape;
  while (shape.dimensions && memcmp(&shape, &described, sizeof shape) != 0) {
    p7_xdmf_write(ctx, path, &shape);
    described = shape;
    shape = look_at(path).shape;
  }
}

void p7_solution_write(p7_context *ctx, const p7_ordering *ordering, const char *path,
                       const p7_solution_label *label, const double *x, p7_written *written) {
  const p7_state_vector solution = {"solution", P7_DOUBLE, (void *)x};
  const p7_contents contents = {.kind = kind,
                                .ordering = ordering,
                                .vectors = &solution,
                                .vector_count = 1,
                                .describe = describe,
                                .make_way = make_way,
                                .user = &(description){label, ordering}};
  const p7_path target = p7_path_target(path);
  const bool is_linked = strcmp(target.text, path) != 0 && p7_xdmf_is_ours(ctx, target.text);
  p7_store_write(ctx, path, &contents, written);
  if (ctx->rank == 0 && p7_ok(ctx))
    describe_in_xdmf(ctx, path);
  if (ctx->rank == 0 && p7_ok(ctx) && is_linked)
    describe_in_xdmf(ctx, target.text);
  p7_agree(ctx);
}
