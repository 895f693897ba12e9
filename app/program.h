/* The program's phases, from the command line to the report. */
#ifndef P7_APP_PROGRAM_H
#define P7_APP_PROGRAM_H

#include "solver/poisson7.h"

/* Starts and ends MPI, and is collective over MPI_COMM_WORLD. Returns the exit code. */
p7_status p7_run_program(int argc, char **argv);

#endif
