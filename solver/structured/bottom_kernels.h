/* The V-cycle over the smallest levels below linear interpolation, in one kernel. */
#include "solver/structured/chebyshev.h"
#include "solver/structured/tensor_transfer.h"

enum { P7_BOTTOM_LEVELS = 11 }; /* as many as fit a kernel's arguments with room to spare */

typedef struct {
  int size[3];
  bool wraps[3];
  int degree;
  void *weights, *faces, *f, *u; /* `faces` is NULL for constant coefficients */
  p7_tensor_tables tables;
  p7_scalar step[P7_TENSOR_DEGREE];
} p7_bottom_level;

typedef struct {
  int count;
  void *spare;
  p7_bottom_level levels[P7_BOTTOM_LEVELS];
} p7_bottom_cycle_args;

P7_INLINE p7_brick p7_bottom_brick(const p7_bottom_level *level) {
  p7_brick brick = P7_ZEROED;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    brick.size[d] = level->size[d];
    brick.wraps[d] = level->wraps[d];
  }
  return brick;
}

/* Runs a box kernel over the team, which then waits for all its threads. */
#define P7_TEAM_PASS(name, args, size, variant)                                                    \
  do {                                                                                             \
    for (int c = team.thread; c < (size)[0] * (size)[1] * (size)[2]; c += team.threads) {          \
      const int row = c / (size)[0], plane = row / (size)[1];                                      \
      const p7_cell cell =                                                                         \
          p7_cell_at(size, c - row * (size)[0], row - plane * (size)[1], plane, variant, 0);       \
      name##_put(args, cell, name##_find(args, cell));                                             \
    }                                                                                              \
    p7_team_wait();                                                                                \
  } while (0)

P7_INLINE void p7_bottom_relax(const p7_relax_args *a, int kind, bool first, p7_team_thread team) {
  if (first)
    P7_TEAM_PASS(p7_relax_start, a, a->weights.brick.size, kind);
  else
    P7_TEAM_PASS(p7_relax, a, a->weights.brick.size, kind);
}

/* From zero, the residual follows in the spare vector. */
P7_INLINE void p7_bottom_smooth(const p7_bottom_level *level, void *spare, bool from_zero,
                                p7_team_thread team) {
  p7_relax_args a = P7_ZEROED;
  a.weights.brick = p7_bottom_brick(level);
  a.weights.values = level->weights;
  a.weights.faces = level->faces;
  a.f = level->f;
  a.gain = p7_scalar_of(1);
  for (int k = 0; k < level->degree + from_zero; k++) {
    const bool residual = k == level->degree, first = from_zero && k == 0;
    a.old = a.u.data = first ? level->f : k % 2 ? spare : level->u;
    a.out = k % 2 ? level->u : spare;
    a.keep = p7_scalar_of(!residual);
    a.step = residual ? p7_scalar_of(0) : level->step[k];
    a.constant = p7_scalar_of(residual);
    if (level->faces)
      p7_bottom_relax(&a, P7_WEIGHTS_FACES, first, team);
    else
      p7_bottom_relax(&a, P7_WEIGHTS_TENSOR, first, team);
  }
}

P7_INLINE void p7_bottom_transfer(const p7_bottom_level *fine, const void *residual,
                                  p7_team_thread team) {
  const p7_bottom_level *coarse = fine + 1;
  p7_tensor_restrict_args a = P7_ZEROED;
  int entries[3];
  a.tables = fine->tables;
  a.source = p7_bottom_brick(residual ? fine : coarse);
  a.from.data = residual ? residual : coarse->u;
  a.base = a.to = residual ? coarse->f : fine->u;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    a.target[d] = (residual ? coarse : fine)->size[d];
    entries[d] = a.tables.start[d + 1] - a.tables.start[d];
  }
  if (residual)
    P7_TEAM_PASS(p7_tensor_restrict, &a, a.target, P7_ANY_HALVING);
  else
    P7_TEAM_PASS(p7_tensor_prolong, &a, entries, P7_ANY_HALVING);
}

P7_REAL_TEAM_KERNEL(p7_bottom_cycle) {
  for (int l = 0; l < a->count; l++) {
    p7_bottom_smooth(&a->levels[l], a->spare, true, team);
    if (l + 1 < a->count)
      p7_bottom_transfer(&a->levels[l], a->spare, team);
  }
  for (int l = a->count - 1; l >= 0; l--) {
    if (l + 1 < a->count)
      p7_bottom_transfer(&a->levels[l], NULL, team);
    p7_bottom_smooth(&a->levels[l], a->spare, false, team);
  }
}
