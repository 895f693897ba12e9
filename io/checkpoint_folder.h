/* The folder of a run's checkpoints. Only files with a checkpoint's name are ever touched. Calls
 * are collective and end agreed, unless marked. */
#ifndef P7_IO_CHECKPOINT_FOLDER_H
#define P7_IO_CHECKPOINT_FOLDER_H

#include "io/path.h"

/* Where in a run a checkpoint was taken. */
typedef struct {
  int64_t step, iteration;
} p7_moment;

#define P7_NO_MOMENT ((p7_moment){-1, -1})
#define P7_LAST_MOMENT ((p7_moment){INT64_MAX, INT64_MAX})

static inline bool p7_moment_is_before(p7_moment a, p7_moment b) {
  return a.step < b.step || (a.step == b.step && a.iteration < b.iteration);
}
static inline bool p7_moment_equals(p7_moment a, p7_moment b) {
  return a.step == b.step && a.iteration == b.iteration;
}

/* Local. Names sort in the order of the moments. */
p7_path p7_folder_path(p7_context *ctx, const char *folder, p7_moment moment);

/* The newest checkpoint before `bound`, or P7_NO_MOMENT, also if there is no such folder. */
p7_moment p7_folder_newest(p7_context *ctx, const char *folder, p7_moment bound);
/* Local. Makes the folder and its parents; false, with errno, if it cannot. */
bool p7_folder_make(const char *folder);
/* Makes the folder and keeps other runs out of it, as far as the file system has locks. Returns
 * the descriptor whose closing ends that, or -1, also after a failure. */
int p7_folder_enter(p7_context *ctx, const char *folder);
/* Checks that all ranks can write there, and removes the partial files of a run that was killed. */
void p7_folder_prepare(p7_context *ctx, const char *folder);
/* Leaves `newest`, just written, the `keep` - 1 before it, `best`, and any that is read-only. Later
 * ones go too: they are damaged, or of an attempt that the run has given up. */
void p7_folder_prune(p7_context *ctx, const char *folder, p7_moment newest, int keep,
                     p7_moment best);

#endif
