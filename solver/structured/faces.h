/* Linear interpolation for a variable k, with coarse levels of 7 points. Calls are collective. */
#ifndef P7_STRUCTURED_FACES_H
#define P7_STRUCTURED_FACES_H

#include "solver/structured/stage.h"

/* Whether it serves the finest level. If so, sets `rough`, and the islands that the level needs. */
bool p7_faces_suit_finest(p7_context *ctx, p7_structured *self);
/* Gives the coarse levels their weights, once they have their routes and vectors. Returns false at
 * the first that is too rough. */
bool p7_faces_derive(p7_context *ctx, p7_structured *self);

#endif
