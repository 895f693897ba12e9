#ifndef P7_AMG_MIS2_ROUNDS_H
#define P7_AMG_MIS2_ROUNDS_H

#include "solver/amg/mis2_kernels.h"
#include "solver/linalg/matrix.h"

/* Collective. Fills the ghosts of an array over a's rows, if the aggregates may reach them. */
void p7_mis_extend(p7_context *ctx, const p7_matrix *a, const p7_mis_args *args, void *array,
                   size_t size);
/* Collective. Decides some of the open rows. */
void p7_mis_round(p7_context *ctx, const p7_matrix *a, const p7_mis_args *args);

#endif
