/* Rows near a boundary are short, and in a sample most coarse rows lie near one. On a line of s
 * points, a stencil of width w has on average
 *
 *   w - (w^2 - 1) / (4 s)
 *
 * entries, and a row's length is the product of this over the axes. The width follows from the
 * sample's row length and does not depend on the size of the grid, nor does the share of the rows
 * that a level keeps. */
#include "solver/memory/levels.h"

#include "solver/amg/amg.h"

#include <float.h>

/* Each gains a bit, of the 53 that a double has. */
enum { BISECTIONS = 48 };
/* A sample's level that is fuller than this is too small to show the width of its stencil. */
static const double FULLEST = 0.6;

double p7_lattice_row_length(const p7_grid *grid, const p7_lattice *lattice, double width) {
  double length = 1;
  for (int d = 0; d < 3; d++) {
    const double s = lattice->side[d];
    const double w = fmin(width, 2 * s - 1);
    length *= grid->boundary[d] == P7_PERIODIC ? fmin(w, s) : w - (w * w - 1) / (4 * s);
  }
  return length;
}

/* Coarsening follows the strongest couplings, weight / spacing^2, and so evens them out. */
static p7_lattice lattice_of(const p7_grid *grid, double rows) {
  p7_lattice lattice = {.rows = rows};
  double low = -log(DBL_MAX) / 2;
  double high = -low;
  for (int k = 0; k < BISECTIONS; k++) {
    const double middle = (low + high) / 2;
    for (int d = 0; d < 3; d++) {
      const double spacing = fmax(sqrt(grid->weight[d]) * exp(middle), 1);
      lattice.side[d] = fmax((double)grid->cells[d] / spacing, 1);
    }
    *(lattice.side[0] * lattice.side[1] * lattice.side[2] >= rows ? &low : &high) = middle;
  }
  return lattice;
}

static double measure_width(const p7_grid *grid, const p7_level_facts *level) {
  const p7_lattice lattice = lattice_of(grid, (double)level->rows);
  const double length = (double)level->nonzeros / lattice.rows;
  double low = 1;
  double high = 2 * lattice.rows;
  for (int k = 0; k < BISECTIONS; k++) {
    const double middle = (low + high) / 2;
    *(p7_lattice_row_length(grid, &lattice, middle) < length * (1 - 1e-9) ? &low : &high) = middle;
  }
  return high;
}

/* Beyond what the sample shows, the rows go on shrinking by the last factor, and the stencil
 * growing by the last step. */
p7_lattices p7_lattices_foresee(const p7_memory_sample *sample, const p7_grid *grid,
                                const p7_amg_settings *amg) {
  const p7_level_facts *last = &sample->levels[sample->level_count - 1];
  const bool goes_on = sample->level_count > 1 && last->rows <= sample->settings.amg.coarse_rows;
  const int most = goes_on ? P7_MIN(amg->max_levels, P7_MAX_LEVELS) : sample->level_count;
  p7_lattices all = {0};
  double rows = p7_grid_rows(grid), kept = 1, width = 1, growth = 0;
  for (int l = 0; l < most && (l == 0 || rows > p7_amg_coarse_rows(amg)); l++) {
    const p7_level_facts *seen = l < sample->level_count ? &sample->levels[l] : NULL;
    const double measured = seen ? measure_width(&sample->grid, seen) : 1;
    if (seen && l > 0)
      kept = (double)seen->rows / (double)seen[-1].rows;
    const bool shown =
        seen && (l == 0 || (double)seen->nonzeros <= FULLEST * pow((double)seen->rows, 2));
    if (shown && l > 0)
      growth = fmax(measured - width, 0);
    width = shown ? measured : fmax(measured, width + growth);
    rows = fmax(round(rows * kept), 1);
    all.level[all.count] = lattice_of(grid, rows);
    all.level[all.count++].width = width;
  }
  return all;
}
