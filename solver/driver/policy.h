/* What to try after a failure. It is all in one pure function. */
#ifndef P7_DRIVER_POLICY_H
#define P7_DRIVER_POLICY_H

#include "solver/driver/methods.h"

/* Zeroed, it stands before the first attempt. */
typedef struct {
  p7_plan plan;
  /* The fastest of the plans that were given up as too slow. It is resumed when no other is left.
   */
  struct {
    bool exists, is_cg, resumed;
    p7_plan plan;
    double rate;
  } best;
} p7_policy;

typedef enum {
  P7_SETBACK_REFUSED, /* the preconditioner cannot be built for this matrix */
  P7_SETBACK_NO_MEMORY,
  P7_SETBACK_TOO_SLOW,
  P7_SETBACK_FAILED,    /* divergence, breakdown or stagnation */
  P7_SETBACK_ROUNDING,  /* stagnation at what the precision of x allows */
  P7_SETBACK_INDEFINITE /* CG has met a direction of negative curvature */
} p7_setback_kind;

typedef struct {
  p7_setback_kind kind;
  bool refreshed; /* the hierarchy was made for earlier values */
  bool used_cg, used_minres;
  bool single_at_fault; /* the cycle is in single precision, which the system may be beyond */
  bool nearly_singular; /* the residual is small, and the null space holds only to a few digits */
  double rate;          /* digits per iteration of a plan that is too slow */
} p7_setback;

typedef enum {
  P7_REMEDY_NONE,
  P7_REMEDY_REBUILD,    /* the same plan, from the present values; this is no fallback */
  P7_REMEDY_FULL_RANK,  /* nor is this: the method stays */
  P7_REMEDY_INDEFINITE, /* nor this: the choice is made anew, with that trait */
  P7_REMEDY_DOUBLE,
  P7_REMEDY_GMRES,
  P7_REMEDY_METHOD
} p7_remedy;

typedef struct {
  p7_remedy remedy;
  p7_policy policy;
} p7_decision;

p7_decision p7_policy_next(const p7_settings *asked, const p7_traits *traits, p7_policy policy,
                           p7_setback setback);

#endif
