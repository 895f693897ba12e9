/* A file made by open() takes its folder's layout, which is often one target, and MPI-IO then has
 * only one writer. MPI-IO passes hints on to Lustre when it creates the file itself. */
#include "io/striping.h"

#include <mpi.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
  LUSTRE_MAGIC = 0x0BD00BD0,
  MOST_STRIPES = 64 /* more gain little, and sites ask for restraint */
};

bool p7_create_striped(const char *folder, const char *path, int writers) {
  struct statfs system;
  if (writers == 1 || statfs(folder, &system) || system.f_type != LUSTRE_MAGIC)
    return false;
  char stripes[16];
  snprintf(stripes, sizeof stripes, "%d", writers < MOST_STRIPES ? writers : MOST_STRIPES);
  MPI_Info hints;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "striping_factor", stripes);
  MPI_Info_set(hints, "stripe_width", stripes); /* Open MPI's own name for it */
  MPI_File file;
  const int mode = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL;
  const bool made = MPI_File_open(MPI_COMM_SELF, path, mode, hints, &file) == MPI_SUCCESS &&
                    MPI_File_close(&file) == MPI_SUCCESS;
  MPI_Info_free(&hints);
  if (!made)
    unlink(path);
  return made;
}
