/* Solving a problem: its rounds, their steps and the files that come of them. */
#ifndef P7_APP_ROUNDS_H
#define P7_APP_ROUNDS_H

#include "app/problem.h"
#include "app/run.h"

/* Collective over the computing ranks. The problem has been read. Notes the outcome in the run and
 * fills the report; the solver then holds the last system and its solution. */
void p7_rounds_run(p7_run *run, p7_problem *problem);

#endif
