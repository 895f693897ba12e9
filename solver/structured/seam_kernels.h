#include "solver/backend/step_length.h"
#include "solver/structured/field.h"

/* A pass that took the other ranks for walls lacks d = the sum over a cell's remote faces of
 * weight (kept own - ghost) in A u. This adds factor d to `to`, and sums that times `with`. Own
 * values are read as they were packed, which spares the faces across x a load from afar. */
typedef struct {
  p7_walk walk;
  bool remote[3][2];
  void *own[3][2];
  const void *ghosts[3][2];
  bool packs; /* the new values of `to` replace those in `own` */
  double weight[3], kept[3][2];
  double factor;
  const p7_step_length *length; /* if not NULL, the factor is -alpha */
  void *to;                     /* may be NULL */
  bool wide;                    /* `to` is in double precision, whatever u is */
  const void *with;             /* NULL: u */
} p7_seam_args;

typedef struct {
  double value, term;
} p7_seam_change;

/* The cell's place in the messages across a face, or -1. */
P7_INLINE int64_t p7_seam_item(const p7_seam_args *a, p7_cell cell, int d, int side) {
  const int *size = a->walk.size, across = d == 0, along = d == 2 ? 1 : 2;
  const bool on_face = cell.at[d] == side * (size[d] - 1) && a->remote[d][side];
  return on_face ? cell.at[across] + (int64_t)size[across] * cell.at[along] : -1;
}

P7_INLINE p7_seam_change p7_seam_find(const p7_seam_args *a, p7_cell cell) {
  const double old = !a->to    ? 0
                     : a->wide ? ((const double *)a->to)[cell.index]
                               : ((const p7_real *)a->to)[cell.index];
  const double with = a->with ? ((const p7_real *)a->with)[cell.index] : 0;
  double lack = 0, own = 0;
  P7_UNROLL for (int face = 0; face < 6; face++) {
    const int d = face / 2, side = face % 2;
    const int64_t item = p7_seam_item(a, cell, d, side);
    if (item >= 0) {
      own = ((const p7_real *)a->own[d][side])[item];
      lack += a->weight[d] * (a->kept[d][side] * own - ((const p7_real *)a->ghosts[d][side])[item]);
    }
  }
  const double change =
      p7_step_along(0, a->length ? -p7_step_length_read(a->length).alpha : a->factor, lack);
  const p7_seam_change found = {old + change, change * (a->with ? with : own)};
  return found;
}

P7_INLINE double p7_seam_put(const p7_seam_args *a, p7_cell cell, p7_seam_change found) {
  if (a->to && a->wide)
    ((double *)a->to)[cell.index] = found.value;
  else if (a->to)
    ((p7_real *)a->to)[cell.index] = (p7_real)found.value;
  P7_UNROLL for (int face = 0; face < 6; face++) {
    const int64_t item = p7_seam_item(a, cell, face / 2, face % 2);
    if (a->packs && item >= 0)
      ((p7_real *)a->own[face / 2][face % 2])[item] = (p7_real)found.value;
  }
  return found.term;
}

P7_REAL_BOX_KERNEL(p7_seam, 1, 1)
