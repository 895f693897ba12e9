/* The stopping test. A recurrence only says when to look: the true residual decides, together with
 * the estimate of the error. */
#ifndef P7_KRYLOV_MONITOR_H
#define P7_KRYLOV_MONITOR_H

#include "solver/krylov/run.h"

enum { P7_MAX_RIDERS = 1 };

/* The norm that the stopping rule asks for. */
double p7_monitor_target(const p7_krylov_run *run);
/* Takes the first true residual of a solve, or of a resumed one, and may end the run. */
void p7_monitor_begin(p7_krylov_run *run, p7_norms residual);

/* Local. What this rank's hooks wish for at the end of the iteration under way. */
p7_requests p7_monitor_poll(const p7_krylov_run *run);
/* Polls the hooks, and sums values[0 .. count) together with their wishes, which take two more. */
void p7_monitor_share(p7_krylov_run *run, double *values, int count);
/* Counts an iteration whose residual has these norms. */
void p7_monitor_note(p7_krylov_run *run, double l2, double norm);
/* Both for the residual in r, given this rank's r . r. The riders are summed in the same message.
 */
void p7_monitor_count(p7_krylov_run *run, double squares, double *riders, int count);

/* False, with a breakdown noted, if the method cannot divide by `value`. */
bool p7_monitor_divisor(p7_krylov_run *run, const char *name, double value);

/* Whether the rate so far predicts that the iteration under way is the last. */
bool p7_monitor_expects_end(const p7_krylov_run *run);
/* The norms above `least` and up to `most` are those at which the recurrence goes on. */
void p7_monitor_bounds(const p7_krylov_run *run, double *least, double *most);
/* Whether the recurrence must pause for a true residual. */
bool p7_monitor_due(const p7_krylov_run *run);
/* Recomputes the residual, and either ends the run or sets the next aim. */
void p7_monitor_check(p7_krylov_run *run);
/* Recomputes the residual at an end that no true residual has caused; it may still meet the target.
 * A checkpoint comes first, since it needs the recurrence's r, unless that has met the target. */
void p7_monitor_last_check(p7_krylov_run *run);

/* Whether the run should end because it is too slow. Call it once after each iteration. */
bool p7_monitor_gives_up(p7_krylov_run *run);

#endif
