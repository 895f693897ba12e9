/* The rigid-body modes of an elastic body whose coordinates are not known. */
#ifndef P7_AMG_NODES_GEOMETRY_H
#define P7_AMG_NODES_GEOMETRY_H

#include "solver/linalg/system.h"

/* Collective. For a symmetric system with nodes of two or three displacements. Gives its nodes with
 * the rotations among their modes, which are in scratch; or unchanged, if the entries fit no body.
 */
p7_nodes p7_geometry_find_modes(p7_context *ctx, const p7_system *system);

#endif
