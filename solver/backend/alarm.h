/* A way to tell all ranks of a failure outside the collectives, for a rank that can no longer keep
 * step because its GPU or its network has died. */
#ifndef P7_BACKEND_ALARM_H
#define P7_BACKEND_ALARM_H

#include "solver/base/context.h"

P7_BEGIN_C

typedef struct {
  MPI_Comm comm;
  p7_failure raised;  /* what this rank has sent, if anything */
  MPI_Request *sends; /* [ranks] */
  int heard;
} p7_alarm;

/* Collective. */
void p7_alarm_open(p7_context *ctx, p7_alarm *alarm);
void p7_alarm_close(p7_alarm *alarm);

/* Local. Sends the context's failure to all ranks, the first time that it is called. */
void p7_alarm_raise(p7_context *ctx, p7_alarm *alarm);
/* Local. Whether a rank has raised it. That rank's failure then becomes the context's. */
bool p7_alarm_heard(p7_context *ctx, p7_alarm *alarm);

P7_END_C
#endif
