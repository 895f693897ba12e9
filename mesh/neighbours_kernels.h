#include "mesh/cells.h"
#include "solver/backend/kernel.h"

typedef struct {
  p7_box box;
  int side;
  const double *k;
  double *face;
} p7_pack_side_args;

P7_KERNEL(p7_pack_side) {
  a->face[i] = a->k[p7_side_row(&a->box, a->side, i)];
}
