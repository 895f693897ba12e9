/* Open MPI spends most of a small run's time on a daemon and on probing networks,
 * which a process without peers does not need. */
#include "io/mpi_start.h"

#include "solver/base/context.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name, *value;
  bool launched; /* it holds under `mpirun -np 1` too */
} shortcut;

static const shortcut shortcuts[] = {
    {"OMPI_MCA_pml", "ob1", true},
    {"OMPI_MCA_btl", "self", true},
    {"OMPI_MCA_ess_singleton_isolated", "1", false},
    /* Processes without a daemon would share one such folder, and remove it under each other. */
    {"OMPI_MCA_orte_create_session_dirs", "0", false},
    /* Its survey of the machine would start OpenCL and read every PCI device. */
    {"HWLOC_COMPONENTS", "-linuxio,linux,stop", false},
};

/* By what mpirun, srun, flux, aprun, jsrun and the like tell their processes. */
static bool is_launched(void) {
  static const char *const signs[] = {
      "OMPI_COMM_WORLD_SIZE", "PMIX_RANK",   "PMI_RANK",    "PMI_FD",
      "SLURM_STEP_ID",        "FLUX_JOB_ID", "ALPS_APP_PE", "OMPI_MCA_ess"};
  for (int k = 0; k < P7_COUNT_OF(signs); k++)
    if (getenv(signs[k]))
      return true;
  return false;
}

static bool applies(const shortcut *s) {
#ifdef OPEN_MPI
  const bool is_open_mpi = true;
#else
  const bool is_open_mpi = false;
#endif
  const char *ranks = getenv("OMPI_COMM_WORLD_SIZE");
  return is_open_mpi && !getenv(s->name) &&
         (!is_launched() || (s->launched && ranks && !strcmp(ranks, "1")));
}

/* The variables are taken back, so that no job which this process starts inherits them. */
int p7_mpi_start(int threading, bool self_halos) {
  bool taken[P7_COUNT_OF(shortcuts)];
  for (int k = 0; k < P7_COUNT_OF(shortcuts); k++)
    taken[k] =
        !self_halos && applies(&shortcuts[k]) && !setenv(shortcuts[k].name, shortcuts[k].value, 0);
  int provided = 0;
  MPI_Init_thread(NULL, NULL, threading, &provided);
  for (int k = 0; k < P7_COUNT_OF(shortcuts); k++)
    if (taken[k])
      unsetenv(shortcuts[k].name);
  return provided;
}
