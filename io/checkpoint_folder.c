#include "io/checkpoint_folder.h"

#include "io/partial.h"
#include "solver/base/comm.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "checkpoint-"
#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define PATTERN PREFIX FIVE_DIGITS FIVE_DIGITS "-" FIVE_DIGITS FIVE_DIGITS ".h5"

p7_path p7_folder_path(p7_context *ctx, const char *folder, p7_moment moment) {
  return p7_path_format(ctx, "%s/" PREFIX "%010" PRId64 "-%010" PRId64 ".h5", folder, moment.step,
                        moment.iteration);
}

static p7_moment moment_of(const char *name) {
  char *dash = NULL;
  const int64_t step = strtoll(name + strlen(PREFIX), &dash, 10);
  return (p7_moment){step, strtoll(dash + 1, NULL, 10)};
}

static int is_checkpoint(const struct dirent *entry) {
  return !fnmatch(PATTERN, entry->d_name, 0);
}

/* MPI-IO's own files beside a partial one start with its name. */
static int is_partial(const struct dirent *entry) {
  return !fnmatch(PATTERN "*" P7_PARTIAL_ENDING "*", entry->d_name, 0);
}

typedef struct {
  struct dirent **entries; /* oldest first */
  int count;
} listing;

/* Empty but on rank 0. */
static listing list(p7_context *ctx, const char *folder, int (*wanted)(const struct dirent *)) {
  listing found = {0};
  if (ctx->rank == 0 && p7_ok(ctx))
    found.count = scandir(folder, &found.entries, wanted, alphasort);
  if (found.count < 0 && errno != ENOENT)
    p7_fail(ctx, P7_ERROR, "cannot use the checkpoint folder %s: %s", folder, strerror(errno));
  return found.count < 0 ? (listing){0} : found;
}

static void release(listing *found) {
  for (int k = 0; k < found->count; k++)
    free(found->entries[k]);
  free((void *)found->entries);
}

/* A file that stays costs only disk space, so the run goes on. */
static void remove_entry(p7_context *ctx, const char *folder, const struct dirent *entry) {
  const p7_path path = p7_path_format(ctx, "%s/%s", folder, entry->d_name);
  if (!p7_path_is_protected(path.text) && unlink(path.text) && errno != ENOENT)
    p7_log(ctx, P7_LOG_WARNING, "cannot remove %s: %s", path.text, strerror(errno));
}

p7_moment p7_folder_newest(p7_context *ctx, const char *folder, p7_moment bound) {
  listing found = list(ctx, folder, is_checkpoint);
  p7_moment newest = P7_NO_MOMENT;
  for (int k = 0; k < found.count; k++)
    if (p7_moment_is_before(moment_of(found.entries[k]->d_name), bound))
      newest = moment_of(found.entries[k]->d_name);
  release(&found);
  if (!p7_agree(ctx))
    return P7_NO_MOMENT;
  MPI_Bcast(&newest, sizeof newest, MPI_BYTE, 0, ctx->comm);
  return newest;
}

bool p7_folder_make(const char *folder) {
  char path[PATH_MAX + 1];
  snprintf(path, sizeof path, "%s/", folder);
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST)
      return false;
  }
  return true;
}

/* The ranks of a run whose launcher was just killed may take a few seconds to end. */
static bool stays_locked(p7_context *ctx, int lock) {
  enum { TRIES = 50, MICROSECONDS = 100000 };
  for (int k = 0; k < TRIES && p7_poll(ctx); k++) {
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
      return false;
    usleep(MICROSECONDS);
  }
  return true;
}

int p7_folder_enter(p7_context *ctx, const char *folder) {
  int lock = -1;
  if (ctx->rank == 0) {
    if (!p7_folder_make(folder))
      p7_fail(ctx, P7_ERROR, "cannot make the checkpoint folder %s: %s", folder, strerror(errno));
    lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  }
  if (lock >= 0 && stays_locked(ctx, lock))
    p7_fail(ctx, P7_BAD_INPUT,
            "another run is using the checkpoint folder %s: give each run a folder of its own",
            folder);
  p7_agree(ctx);
  return lock;
}

void p7_folder_prepare(p7_context *ctx, const char *folder) {
  listing found = list(ctx, folder, is_partial);
  for (int k = 0; k < found.count; k++)
    remove_entry(ctx, folder, found.entries[k]);
  release(&found);
  p7_partial_probe(ctx, p7_folder_path(ctx, folder, (p7_moment){0, 0}).text);
}

void p7_folder_prune(p7_context *ctx, const char *folder, p7_moment newest, int keep,
                     p7_moment best) {
  listing found = list(ctx, folder, is_checkpoint);
  for (int k = found.count - 1; k >= 0; k--) {
    const p7_moment moment = moment_of(found.entries[k]->d_name);
    if ((p7_moment_is_before(newest, moment) || keep-- <= 0) && !p7_moment_equals(moment, best))
      remove_entry(ctx, folder, found.entries[k]);
  }
  release(&found);
  p7_agree(ctx);
}
