#include "io/checkpoint.h"

#include "io/checksum.h"
#include "io/store.h"

#include <string.h>

static const char kind[] = "poisson7 checkpoint";

typedef struct {
  const p7_checkpoint_label *label;
  const p7_krylov_state *state;
} checkpoint;

static void describe(const p7_h5 *file, const void *user) {
  const p7_checkpoint_label *label = ((const checkpoint *)user)->label;
  const p7_krylov_state *state = ((const checkpoint *)user)->state;
  p7_h5_put_text(file, "problem", label->problem);
  p7_h5_put_text(file, "solver", label->solver);
  p7_h5_put(file, "/", "step", H5T_NATIVE_INT64, &label->step);
  p7_h5_put(file, "/", "built_step", H5T_NATIVE_INT64, &label->built_step);
  p7_h5_put(file, "/", "earlier_iterations", H5T_NATIVE_INT64, &label->earlier_iterations);
  p7_h5_put(file, "/", "fresh_rate", H5T_NATIVE_DOUBLE, &label->fresh_rate);
  p7_h5_put(file, "/", "round", H5T_NATIVE_INT64, &label->round);
  p7_h5_put(file, "/", "iteration", H5T_NATIVE_INT64, &state->iteration);
  if (state->history) {
    p7_h5_put_array(file, "scalars", state->scalars, P7_STATE_SCALARS);
    p7_h5_put_array(file, "history", state->history, state->iteration + 1);
  }
}

void p7_checkpoint_write(p7_context *ctx, const p7_ordering *ordering, const char *path,
                         const p7_checkpoint_label *label, const p7_krylov_state *state,
                         p7_written *written) {
  const p7_contents contents = {.kind = kind,
                                .ordering = ordering,
                                .vectors = state->vectors,
                                .vector_count = state->vector_count,
                                .describe = describe,
                                .user = &(checkpoint){label, state}};
  p7_store_write(ctx, path, &contents, written);
}

int p7_checkpoint_read_label(p7_context *ctx, const char *path, p7_checkpoint_label *label) {
  const p7_h5 file = p7_h5_open(ctx, path);
  char found[64] = "";
  int version = 0;
  p7_h5_get_text(&file, "format", found, sizeof found);
  if (strcmp(found, kind) != 0)
    p7_fail(ctx, P7_BAD_INPUT, "%s is not a checkpoint", path);
  p7_h5_get(&file, "/", "format_version", H5T_NATIVE_INT, &version);
  if (version == P7_HDF5_FORMAT_VERSION) {
    p7_h5_get_text(&file, "problem", label->problem, sizeof label->problem);
    p7_h5_get_text(&file, "solver", label->solver, sizeof label->solver);
    p7_h5_get(&file, "/", "step", H5T_NATIVE_INT64, &label->step);
    p7_h5_get(&file, "/", "built_step", H5T_NATIVE_INT64, &label->built_step);
    p7_h5_get(&file, "/", "earlier_iterations", H5T_NATIVE_INT64, &label->earlier_iterations);
    p7_h5_get(&file, "/", "fresh_rate", H5T_NATIVE_DOUBLE, &label->fresh_rate);
    if (H5Aexists(file.id, "round") > 0)
      p7_h5_get(&file, "/", "round", H5T_NATIVE_INT64, &label->round);
    if (label->round < 0 || label->built_step < 0 || label->built_step > label->step ||
        label->earlier_iterations < 0)
      p7_fail(ctx, P7_BAD_INPUT, "%s has an impossible step", path);
  }
  p7_h5_close(&file, file.id);
  p7_agree(ctx);
  return version;
}

static bool has(const p7_h5 *file, const char *name) {
  return p7_ok(file->ctx) && p7_h5_check(file, H5Lexists(file->id, name, H5P_DEFAULT)) > 0;
}

static void check_length(const p7_h5 *file, const char *name, int64_t count) {
  const hid_t dataset = p7_h5_open_dataset(file, name);
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  if (H5Sget_simple_extent_npoints(space) != count)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: /%s has the wrong length", file->path, name);
  p7_h5_close(file, space);
  p7_h5_close(file, dataset);
}

/* Every rank reads all of it, into a host array whose length has been checked. */
static void get_array(const p7_h5 *file, const char *name, double *values, int64_t count) {
  const hid_t dataset = p7_h5_open_dataset(file, name);
  if (p7_ok(file->ctx) && p7_h5_check(file, H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL,
                                                    H5P_DEFAULT, values)) >= 0)
    p7_h5_compare_checksum(file, name, p7_checksum_array(values, count));
  p7_h5_close(file, dataset);
}

/* The iteration, the scalars and the history. False at the start of a step, which has none. */
static bool get_progress(const p7_h5 *file, p7_krylov_state *state) {
  p7_context *ctx = file->ctx;
  int64_t iteration = 0;
  p7_h5_get(file, "/", "iteration", H5T_NATIVE_INT64, &iteration);
  if (iteration < 0 || iteration == INT64_MAX)
    p7_fail(ctx, P7_BAD_INPUT, "%s has an impossible iteration", file->path);
  if (!p7_ok(ctx) || (iteration == 0 && !has(file, "history")))
    return false;
  check_length(file, "scalars", P7_STATE_SCALARS);
  check_length(file, "history", iteration + 1);
  const bool has_room = state->history && state->history_room > iteration;
  double *history = has_room ? state->history : P7_NEW_HOST(ctx, P7_USE_IO, iteration + 1, double);
  if (!p7_ok(ctx))
    return false;
  if (!has_room) {
    p7_free(ctx, state->history);
    state->history = history;
    state->history_room = iteration + 1;
  }
  state->iteration = iteration;
  get_array(file, "scalars", state->scalars, P7_STATE_SCALARS);
  get_array(file, "history", history, iteration + 1);
  return p7_ok(ctx);
}

static p7_precision precision_of(const p7_h5 *file, const char *name) {
  const hid_t dataset = p7_h5_open_dataset(file, name);
  const hid_t type = p7_h5_check(file, H5Dget_type(dataset));
  const p7_precision precision = H5Tget_size(type) == sizeof(float) ? P7_SINGLE : P7_DOUBLE;
  p7_h5_close(file, type);
  p7_h5_close(file, dataset);
  return precision;
}

void p7_checkpoint_verify(p7_context *ctx, const p7_ordering *ordering, const char *path) {
  const p7_h5 file = p7_h5_open(ctx, path);
  p7_krylov_state state = {0};
  if (get_progress(&file, &state))
    p7_h5_close(&file, p7_h5_open_dataset(&file, "x"));
  p7_free(ctx, state.history);
  H5G_info_t root = {0};
  p7_h5_check(&file, H5Gget_info(file.id, &root));
  for (hsize_t k = 0; k < root.nlinks && p7_ok(ctx); k++) {
    char name[64] = "";
    p7_h5_check(&file, H5Lget_name_by_idx(file.id, "/", H5_INDEX_NAME, H5_ITER_INC, k, name,
                                          sizeof name, H5P_DEFAULT));
    if (strcmp(name, "scalars") != 0 && strcmp(name, "history") != 0)
      p7_h5_verify(&file, name, ordering, precision_of(&file, name));
  }
  p7_h5_close(&file, file.id);
  p7_agree(ctx);
}

p7_residuals p7_checkpoint_read_residuals(p7_context *ctx, const char *path) {
  const p7_h5 file = p7_h5_open(ctx, path);
  p7_krylov_state state = {0};
  p7_residuals residuals = {1, 1, false};
  if (get_progress(&file, &state))
    residuals = (p7_residuals){state.history[0], state.history[state.iteration], has(&file, "p")};
  p7_free(ctx, state.history);
  p7_h5_close(&file, file.id);
  p7_agree(ctx);
  return residuals;
}

p7_restored p7_checkpoint_read(p7_context *ctx, const p7_ordering *ordering, const char *path,
                               bool all, p7_krylov_state *state) {
  const p7_h5 file = p7_h5_open(ctx, path);
  const bool begun = get_progress(&file, state);
  if (begun || has(&file, "x"))
    p7_h5_read_checked(&file, "x", ordering, P7_DOUBLE, state->vectors[0].data);
  for (int v = 1; v < state->vector_count; v++) {
    const p7_state_vector *vector = &state->vectors[v];
    all = all && has(&file, vector->name) && precision_of(&file, vector->name) == vector->precision;
    if (all)
      p7_h5_read_checked(&file, vector->name, ordering, vector->precision, vector->data);
  }
  p7_h5_close(&file, file.id);
  if (!p7_agree(ctx) || !begun)
    return P7_RESTORED_NOTHING;
  return all ? P7_RESTORED_ALL : P7_RESTORED_GUESS;
}
