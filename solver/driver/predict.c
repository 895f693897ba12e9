#include "solver/driver/predict.h"

#include "solver/driver/plan.h"
#include "solver/structured/structured.h"

/* Bytes a row of the fullest rank, b and x aside; docs/memory.md says how they are measured. */
typedef struct {
  double setup; /* the most during set-up */
  double held;  /* the matrix and the preconditioner afterwards */
} cost;

typedef enum { AGGREGATION, CLASSICAL, ILU0, PARILUT, JACOBI, NONE, FAMILIES } family;

/* By family, variable coefficient and all-double. */
static const cost costs[FAMILIES][2][2] = {
    [AGGREGATION] = {{{93, 30}, {93, 50}}, {{124, 80}, {124, 80}}},
    [CLASSICAL] = {{{150, 60}, {150, 80}}, {{200, 120}, {200, 130}}},
    [ILU0] = {{{150, 110}, {150, 110}}, {{180, 140}, {180, 140}}},
    [PARILUT] = {{{600, 220}, {600, 220}}, {{630, 250}, {630, 250}}},
    [JACOBI] = {{{93, 5}, {93, 9}}, {{124, 52}, {124, 40}}},
    [NONE] = {{{93, 1}, {93, 1}}, {{124, 32}, {124, 32}}},
};

static family family_of(p7_precond precond) {
  switch (precond) {
  case P7_PRECOND_CLASSICAL:
    return CLASSICAL;
  case P7_PRECOND_ILU0:
    return ILU0;
  case P7_PRECOND_PARILUT:
    return PARILUT;
  case P7_PRECOND_JACOBI:
  case P7_PRECOND_SMOOTHER:
    return JACOBI;
  case P7_PRECOND_NONE:
    return NONE;
  default:
    return AGGREGATION;
  }
}

typedef struct {
  double rows, entries, ghosts;
} share;

/* The largest box, with as many neighbours as any. */
static share share_of(const p7_grid *grid) {
  double side[3];
  share s = {.rows = 1};
  for (int d = 0; d < 3; d++) {
    side[d] = ceil((double)grid->cells[d] / grid->parts[d]);
    s.rows *= side[d];
  }
  s.entries = s.rows;
  for (int d = 0; d < 3; d++) {
    const bool wraps = grid->boundary[d] == P7_PERIODIC && grid->cells[d] > 2;
    const int neighbours = wraps ? 2 : P7_MIN(grid->parts[d] - 1, 2);
    s.entries += (2 * (side[d] - 1) + neighbours) * s.rows / side[d];
    s.ghosts += grid->parts[d] > 1 ? neighbours * s.rows / side[d] : 0;
  }
  return s;
}

static double krylov_bytes(const p7_settings *settings) {
  return settings->all_double ? 32 : 28;
}

static int64_t saturate(double bytes) {
  return bytes < 0x1p63 ? (int64_t)bytes : INT64_MAX;
}

p7_prediction p7_predict(const p7_settings *asked, const p7_grid *grid, bool variable) {
  const p7_settings settings = p7_plan_settings(asked, P7_PLAN_ASKED);
  const share s = share_of(grid);
  const cost c = costs[family_of(settings.precond)][variable][settings.all_double];
  double least = 8 * s.rows + 12 * s.entries;
  double input = least + (variable ? 8 * s.rows : 0);
  double setup = c.setup * s.rows;
  double held = c.held * s.rows;
  if (settings.precond == P7_PRECOND_STRUCTURED) {
    int64_t bytes[2] = {INT64_MAX, INT64_MAX};
    if (s.rows < 0x1p52)
      p7_structured_predict(grid, variable, settings.all_double ? P7_DOUBLE : P7_SINGLE, &bytes[0],
                            &bytes[1]);
    input = variable ? 8 * s.rows : 0;
    setup = (double)bytes[0];
    held = (double)bytes[1];
    least = 24 * s.rows;
  }
  const double solve = held + (16 + krylov_bytes(&settings)) * s.rows;
  return (p7_prediction){.peak_bytes = saturate(fmax(input, fmax(setup, solve))),
                         .phase_bytes = {[P7_PHASE_INPUT] = saturate(input),
                                         [P7_PHASE_SETUP] = saturate(setup),
                                         [P7_PHASE_SOLVE] = saturate(solve),
                                         [P7_PHASE_OUTPUT] = saturate(held + 16 * s.rows)},
                         .least_bytes = saturate(0.9 * least)};
}
