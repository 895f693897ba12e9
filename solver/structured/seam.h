/* Passes with uniform weights. They run over the whole box as on one rank, while the halo travels.
 * The cells on the seams with other ranks are then corrected, which takes a fraction of the loads
 * that computing them apart would. */
#ifndef P7_STRUCTURED_SEAM_H
#define P7_STRUCTURED_SEAM_H

#include "solver/backend/step_length.h"
#include "solver/structured/route.h"
#include "solver/structured/weights.h"

/* How a pass depends on A u: `to` has factor A u as a term, and the sum is `with` . `to`. */
typedef struct {
  double factor;
  const p7_step_length *length; /* if not NULL, the factor is -alpha */
  void *to;                     /* NULL if only the sum is wanted */
  p7_precision precision;       /* of `to` */
  const void *with;             /* NULL: u */
  bool read_next;               /* `to` is the u of the next pass with this halo */
} p7_seam_target;

/* Solve phase. As p7_route_run, which it calls for other kinds of weights. With NULL for u the halo
 * is the last one. The pass must then add to `to` itself, and may sum what it likes. */
void p7_seam_run(p7_context *ctx, p7_route *halo, const p7_weights *weights, const void *u,
                 p7_pass pass, p7_seam_target target);

#endif
