/* The check of a new operator, before any method is chosen. Calls are collective and end agreed. */
#ifndef P7_DRIVER_ANALYSIS_H
#define P7_DRIVER_ANALYSIS_H

#include "solver/driver/engine.h"
#include "solver/linalg/system.h"

/* Before p7_system_prepare; it does not agree. Finds the size of the matrix's nodes, and stores it
 * in such blocks if it will be coarsened by node. */
void p7_engine_find_blocks(p7_engine *engine, p7_system *system, bool on_grid);

/* Each gives the engine its operator, unless it fails. What is true of every grid is not tested. */
void p7_engine_take_stencil(p7_engine *engine, p7_operator *stencil, const p7_grid *grid,
                            int64_t nonzeros);

typedef struct {
  bool irregular; /* widths, solid cells or a shift */
  bool stretched; /* widths */
} p7_grid_extras;

/* `grid` is the one whose matrix it is, or NULL. */
void p7_engine_take_matrix(p7_engine *engine, p7_system *system, const p7_grid *grid,
                           p7_grid_extras extras);

#endif
