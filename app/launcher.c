/* An MPI that does not understand its launcher makes each process a run of one rank. Those would
 * all take the first GPU and write the same files. */
#include "app/launcher.h"

#include <stdlib.h>

static const char advice[] = "the launcher must be that of the program's MPI, and srun needs the "
                             "plugin of that MPI (`srun --mpi=list`)";

/* 0 if the variable is unset or no number. */
static long count_in(const char *variable) {
  const char *text = getenv(variable);
  char *end = NULL;
  const long count = text ? strtol(text, &end, 10) : 0;
  return end && *end ? 0 : count;
}

void p7_launcher_check(p7_context *world) {
  static const char *const launched[] = {"SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE",
                                         "PMI_SIZE"};
  const int ranks = p7_context_ranks(world);
  const char *expected = getenv("P7_EXPECTED_RANKS");
  if (expected && *expected) {
    if (count_in("P7_EXPECTED_RANKS") != ranks)
      p7_fail(world, P7_BAD_INPUT, "P7_EXPECTED_RANKS is %s, but this run has %d rank%s%s",
              expected, ranks, ranks == 1 ? ": " : "s", ranks == 1 ? advice : "");
    return;
  }
  for (int k = 0; ranks == 1 && k < P7_COUNT_OF(launched); k++)
    if (count_in(launched[k]) > 1) {
      p7_log(world, P7_LOG_WARNING, "%s is %ld, but this run has one rank: %s", launched[k],
             count_in(launched[k]), advice);
      return;
    }
}
