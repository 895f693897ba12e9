/* poisson7: the only code that exits, but for the watchdog. */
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
  return (int)p7_run_program(argc, argv);
}
