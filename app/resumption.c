#include "app/resumption.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A sound checkpoint that this run must not use, nor pass over. */
static void refuse_foreign(const p7_resumption *from, const char *path, int version,
                           const p7_checkpoint_label *label) {
  p7_context *ctx = from->ctx;
  if (version != P7_HDF5_FORMAT_VERSION)
    p7_fail(ctx, P7_BAD_INPUT, "%s has format version %d; this release reads version %d", path,
            version, P7_HDF5_FORMAT_VERSION);
  else if (strcmp(label->problem, from->problem) != 0)
    p7_fail(ctx, P7_BAD_INPUT, "%s is a checkpoint of another problem (%s), not of this one (%s)",
            path, label->problem, from->problem);
  else if (label->step >= P7_MAX(from->steps, 1))
    p7_fail(ctx, P7_BAD_INPUT, "%s is a checkpoint of step %" PRId64 ", beyond --steps %d", path,
            label->step + 1, P7_MAX(from->steps, 1));
}

/* False, with the cause in `damage` and the context sound, if the checkpoint is damaged. */
static bool try_checkpoint(const p7_resumption *from, const char *path, p7_checkpoint_label *label,
                           char *damage) {
  p7_context *ctx = from->ctx;
  *label = (p7_checkpoint_label){0};
  if (access(path, R_OK))
    p7_fail(ctx, P7_ERROR, "cannot read %s: %s", path, strerror(errno));
  const int version = p7_checkpoint_read_label(ctx, path, label);
  if (p7_ok(ctx)) {
    refuse_foreign(from, path, version, label);
    if (!p7_agree(ctx))
      return true;
    p7_checkpoint_verify(ctx, from->ordering, path);
  }
  if (p7_context_status(ctx) != P7_BAD_INPUT)
    return true;
  snprintf(damage, P7_MESSAGE_SIZE, "%s", p7_context_message(ctx));
  p7_recover(ctx);
  return false;
}

p7_rated_checkpoint p7_resumption_newest(const p7_resumption *from, p7_moment moment,
                                         p7_checkpoint_label *label) {
  p7_context *ctx = from->ctx;
  char damage[P7_MESSAGE_SIZE];
  while (!try_checkpoint(from, p7_folder_path(ctx, from->folder, moment).text, label, damage)) {
    moment = p7_folder_newest(ctx, from->folder, moment);
    if (moment.step < 0) {
      p7_fail(ctx, P7_BAD_INPUT, "no checkpoint in %s is sound: %s", from->folder, damage);
      return P7_NO_CHECKPOINT;
    }
    p7_log(ctx, P7_LOG_WARNING, "a checkpoint is damaged, so the one before it is tried: %s",
           damage);
  }
  return (p7_rated_checkpoint){
      moment, p7_checkpoint_read_residuals(ctx, p7_folder_path(ctx, from->folder, moment).text)};
}

/* An older checkpoint is of no use, and no obstacle, if it is damaged, foreign or unreadable. */
p7_rated_checkpoint p7_resumption_best(const p7_resumption *from, p7_rated_checkpoint newest) {
  p7_context *ctx = from->ctx;
  p7_rated_checkpoint best = newest;
  p7_moment moment = newest.moment;
  while (p7_ok(ctx) &&
         (moment = p7_folder_newest(ctx, from->folder, moment)).step == newest.moment.step) {
    const p7_path path = p7_folder_path(ctx, from->folder, moment);
    const p7_residuals residuals = p7_checkpoint_read_residuals(ctx, path.text);
    p7_checkpoint_label label;
    char damage[P7_MESSAGE_SIZE];
    if (p7_ok(ctx) && !(residuals.last >= best.residuals.last) &&
        try_checkpoint(from, path.text, &label, damage) && p7_ok(ctx))
      best = (p7_rated_checkpoint){moment, residuals};
    if (p7_context_status(ctx) == P7_BAD_INPUT)
      p7_recover(ctx);
  }
  return best;
}
