/* poisson7: the only code that exits. */
#include "app/manual.h"
#include "app/paths.h"
#include "app/program.h"
#include "app/stop.h"

#include <stdio.h>

int main(int argc, char **argv) {
  p7_stop_install();
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (p7_manual_answer(argc, argv))
    return fflush(stdout) || ferror(stdout) ? P7_ERROR : P7_OK;
  p7_paths_remove_report(argc, argv);
  p7_transport_prepare();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  p7_stop_install();
  const p7_status status = p7_run_program(argc, argv);
  MPI_Finalize();
  return (int)status;
}
