/* A solver: the settings of its config, and an engine that follows its matrix. */
#ifndef P7_ADAPTERS_AMGX_SOLVER_H
#define P7_ADAPTERS_AMGX_SOLVER_H

#include "solver/adapters/amgx/matrix.h"

typedef struct {
  p7x_member member;
  p7_settings *settings;
  p7_settings *for_blocks; /* NULL, or what a matrix of blocks needs instead */
  bool has_blocks;         /* the engine was opened with for_blocks */
  p7_amgx_interface_keys keys;
  p7_amgx_prints prints;
  bool monitored;
  int cycles; /* of an unmonitored stationary iteration; -1 for any other solver */

  p7x_matrix *matrix; /* held; NULL before the first set-up */
  p7x_engine engine;
  p7x_vector residual, correction;
  double setup_seconds;

  /* Of the last solve. */
  AMGX_SOLVE_STATUS status;
  int iterations;
  double *history; /* NULL, or iterations + 1 norms of the whole residual */
  int components;  /* if above 1: the norms by component, at the start and at the end */
  double first[P7X_LARGEST_BLOCK], last[P7X_LARGEST_BLOCK];
} p7x_solver;

/* Collective, and agrees first. Sets up unless the engine holds the matrix's present values; it
 * then keeps what structure it can. */
bool p7x_solver_follow(p7x_call *call, p7x_solver *solver);

#endif
