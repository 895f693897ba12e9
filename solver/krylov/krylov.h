/* Krylov methods over an operator and a preconditioner. A solve is one run or several, each of
 * which goes on from the one before, and then a verdict. Calls are collective unless marked. */
#ifndef P7_KRYLOV_KRYLOV_H
#define P7_KRYLOV_KRYLOV_H

#include "solver/krylov/task.h"

/* Local. The most bytes per row that a run takes for the residual and the recurrence. */
int64_t p7_krylov_workspace(const p7_krylov_settings *settings, p7_operator *op,
                            p7_preconditioner *preconditioner);

/* Iterates from x, up to settings.max_iterations in all runs together, and leaves the last iterate
 * in x. How it ended is record->result.ending; only bad input and a lack of memory are failures. */
void p7_krylov_iterate(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record);
/* A run without a step or a hook: it takes the true residual of an x that was changed outside. */
void p7_krylov_check(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record);

/* Local. Replaces x by the best checked iterate, if that is better. */
void p7_krylov_take_best(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record);
/* Local. For an x that is known to be better than any before it, whatever its residual. */
void p7_krylov_forget_best(p7_context *ctx, p7_krylov_record *record);
/* Local. Says why the last run did not converge, in P7_MESSAGE_SIZE bytes. */
void p7_krylov_explain(const p7_krylov_task *task, const p7_krylov_record *record, bool with_advice,
                       char *message);
/* Ends a solve, also a failed one: settles which iterate is returned, frees all of the record but
 * its history, and fails with P7_NOT_CONVERGED or P7_STOPPED unless it has converged. */
void p7_krylov_conclude(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record);

#endif
