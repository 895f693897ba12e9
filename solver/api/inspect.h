/* The solver's system, for code that knows the library's own types. */
#ifndef P7_API_INSPECT_H
#define P7_API_INSPECT_H

#include "solver/backend/placement.h"
#include "solver/krylov/krylov.h"
#include "solver/linalg/matrix.h"

/* Local. In P7_FORM_CSR until set-up, then packed; NULL for a grid or without a system. */
const p7_matrix *p7_solver_matrix(const p7_solver *solver);
/* Local. NULL before set-up. */
p7_operator *p7_solver_operator(p7_solver *solver);
/* Local. NULL before set-up, and if there is none. */
p7_preconditioner *p7_solver_preconditioner(p7_solver *solver);

#endif
