/* A sample runs on one rank. What several ranks add is counted here, from the surface of a rank's
 * box in each level's lattice and from the sizes of the arrays that solver/linalg keeps. */
#include "solver/memory/share.h"

#include "solver/amg/coarsen.h"
#include "solver/amg/gather.h"
#include "solver/amg/inverse.h"
#include "solver/amg/replica.h"
#include "solver/amg/self_halos.h"
#include "solver/linalg/pack_layout.h"

enum {
  START = sizeof(int64_t),
  ENTRY = sizeof(int32_t) + sizeof(double),
  GLOBAL_ENTRY = sizeof(int64_t) + sizeof(double),
  /* For a ghost: its global row, and the row that is sent the other way. */
  PLAN = sizeof(int64_t) + sizeof(int32_t),
  /* A row with ghost columns is listed apart. */
  LISTED_ROW = sizeof(int32_t) + START,
  /* Buffers to send and to receive. A matrix in double precision has both kinds. */
  SINGLE_BUFFERS = 2 * sizeof(float),
  DOUBLE_BUFFERS = SINGLE_BUFFERS + 2 * sizeof(double),
  /* An entry that moves is held by its sender and by its receiver, and each rank is both. */
  MOVED_ENTRY = 2 * GLOBAL_ENTRY
};

/* A coarse level's rows differ in length, even far from a boundary. */
static const double LONGEST_OVER_USUAL = 1.25;
/* Of the ranks' entries of a small level. */
static const double FULLEST_OVER_MEAN = 1.1;
/* In coarse spacings. However wide the stencil, P keeps only the weights of the nearest points. */
static const double FARTHEST_WEIGHT = 1.5;

static int buffers_of(const p7_memory_sample *sample) {
  return sample->precision == P7_SINGLE ? SINGLE_BUFFERS : DOUBLE_BUFFERS;
}

/* A box with as many neighbours as any. */
typedef struct {
  double rows, side[3];
  double faces[3]; /* behind which another rank lies */
} box;

/* A level that lies on fewer ranks is cut along the same axes, into fewer parts. */
static box box_of(const p7_grid *grid, const p7_lattice *lattice, int ranks, int holders) {
  const double uneven = p7_box_rows(grid) * ranks / p7_grid_rows(grid);
  box b = {.rows = lattice->rows / holders * (holders == ranks ? uneven : 1)};
  for (int d = 0; d < 3; d++) {
    const double parts = holders > 1 ? pow(grid->parts[d], log(holders) / log(ranks)) : 1;
    b.side[d] = lattice->side[d] / parts;
    b.faces[d] = fmin((parts - 1) * (grid->boundary[d] == P7_PERIODIC ? 2 : 1), 2);
  }
  return b;
}

/* The points of other ranks that lie within `reach` layers of the box. */
static double count_ghosts(const p7_lattice *lattice, const box *b, const double reach[3]) {
  double growth = 1;
  for (int d = 0; d < 3; d++)
    growth *= fmin(b->side[d] + b->faces[d] * reach[d], lattice->side[d]) / b->side[d];
  return b->rows * (growth - 1);
}

/* Each face takes (w^2 - 1) / 8 entries from a line of points. */
static double share_in_ghost_columns(const p7_lattice *lattice, const box *b) {
  const double w = lattice->width;
  double own = 1;
  for (int d = 0; d < 3; d++)
    own *=
        fmax(1 - b->faces[d] * (w * w - 1) / (8 * w * b->side[d]), b->side[d] / lattice->side[d]);
  return 1 - own;
}

/* A sample whose first level has boxes is taken to have them on all. */
static bool is_smoothed(const p7_amg_settings *amg, int l) {
  return amg->selector != P7_SELECTOR_BOXES && l >= amg->plain_levels;
}

static bool is_confined(const p7_amg_settings *amg, int l, double rows, double ghosts) {
  return amg->selector == P7_SELECTOR_BOXES || p7_amg_confines(amg, l, rows, ghosts);
}

/* The layers of other ranks' points that a coarse point gathers from. An aggregate that is h points
 * long lies with the rank of its greater part, and so reaches (h - 1) / 8 across on average, unless
 * it is confined. Smoothing adds the reach of A along the axes that are coarsened, and classical
 * interpolation, whose points do not lie at the end of that reach, half as much. */
static void find_reach(const p7_settings *settings, int l, const p7_lattice *fine, bool confined,
                       double reach[3]) {
  const p7_selector selector = settings->amg.selector;
  const bool classical = selector == P7_SELECTOR_PMIS || selector == P7_SELECTOR_HMIS;
  const double added = classical                        ? fine->width / 4
                       : is_smoothed(&settings->amg, l) ? fine->width / 2
                                                        : 0;
  for (int d = 0; d < 3; d++) {
    const double h = fine->side[d] / fine[1].side[d];
    reach[d] = (confined ? 0 : (h - 1) / 8) + (h > 1 ? fmin(added, FARTHEST_WEIGHT * h) : 0);
  }
}

/* P and R have halos of their own, and the rows of A P for R's ghosts are fetched. The stencil of
 * A P is halfway between those of A and of R A P. */
static void add_transfers(p7_hierarchy_share *share, const p7_memory_sample *sample,
                          const p7_grid *grid, int l, const p7_lattice *fine, const box *b,
                          bool confined) {
  const p7_lattice *coarse = fine + 1;
  const double kept = coarse->rows / fine->rows;
  double reach[3];
  find_reach(&sample->settings, l, fine, confined, reach);
  const double ghosts = count_ghosts(fine, b, reach);
  const double width = (coarse->width + fine->width * cbrt(kept)) / 2;
  share->halos[l] += ghosts * (PLAN + buffers_of(sample) + LISTED_ROW + ENTRY);
  share->fetched[l] =
      ghosts * (2 * START + MOVED_ENTRY * p7_lattice_row_length(grid, coarse, width));
}

/* The entries in a row of a prolongator with weights. */
enum { USUAL_WEIGHTS = 3 };

static double prolongator_row_bytes(const p7_memory_sample *sample, int l) {
  const p7_amg_settings *amg = &sample->settings.amg;
  const bool classical = amg->selector == P7_SELECTOR_PMIS || amg->selector == P7_SELECTOR_HMIS;
  const double column = sizeof(int32_t), weight = (double)p7_precision_size(sample->precision);
  return classical || is_smoothed(amg, l) ? USUAL_WEIGHTS * (column + weight) : column;
}

/* A replicated level has its own P and R, in CSR, and a matrix that adds the ranks' terms. */
static double replica_bytes(const p7_memory_sample *sample, int finer, double fine_rows,
                            double rows) {
  return fine_rows * (START + 2 * prolongator_row_bytes(sample, finer)) +
         rows * (2 * START + sizeof(int32_t));
}

/* Each level down to the first that is replicated has a halo, and each coarse one a second copy of
 * its slices, or of its columns. So have the transfers of aggregates that may cross a face. */
double p7_self_halo_bytes(const p7_memory_sample *sample, const p7_grid *grid,
                          const p7_amg_settings *amg) {
  const p7_lattices all = p7_lattices_foresee(sample, grid, amg);
  const double value = (double)p7_precision_size(sample->precision);
  double bytes = 0, system_entries = 0, transfers = 0;
  for (int l = 0; l < all.count; l++) {
    const p7_lattice *lattice = &all.level[l];
    const double length = p7_lattice_row_length(grid, lattice, lattice->width);
    const double entries = length * lattice->rows;
    if (l == 0)
      system_entries = P7_SELF_HALO_RANKS * entries;
    else if (p7_amg_replicates(P7_SELF_HALO_RANKS, sample->on_gpu, system_entries, entries))
      return bytes + replica_bytes(sample, l - 1, lattice[-1].rows, lattice->rows);
    double ghosts = 0;
    for (int d = 0; d < 3; d++)
      if (grid->boundary[d] == P7_PERIODIC)
        ghosts += lattice->rows * fmin(fmax(lattice->width, 2) / lattice->side[d], 1);
    bytes += transfers + ghosts * (sizeof(int32_t) + buffers_of(sample));
    const bool on_diagonals = l == 0 || sample->settings.amg.selector == P7_SELECTOR_BOXES;
    bytes += on_diagonals
                 ? ghosts * (l == 0 ? DOUBLE_BUFFERS + LISTED_ROW + ENTRY : sizeof(int32_t))
                 : entries * (length <= P7_LONGEST_PACKED_ROW
                                  ? LONGEST_OVER_USUAL * (sizeof(int32_t) + value)
                                  : sizeof(int32_t));
    const bool confined = is_confined(&sample->settings.amg, l, lattice->rows, ghosts);
    transfers = confined ? 0 : 2 * lattice->rows * prolongator_row_bytes(sample, l);
  }
  return bytes;
}

p7_hierarchy_share p7_hierarchy_share_count(const p7_memory_sample *sample, const p7_grid *grid,
                                            const p7_amg_settings *amg) {
  const p7_lattices all = p7_lattices_foresee(sample, grid, amg);
  const int ranks = grid->parts[0] * grid->parts[1] * grid->parts[2];
  p7_hierarchy_share share = {.level_count = all.count};
  double system_entries = 0;
  for (int l = 0, stride = 1; l < all.count; l++) {
    const p7_lattice *lattice = &all.level[l];
    const double length = p7_lattice_row_length(grid, lattice, lattice->width);
    const double row_bytes = START + ENTRY * length;
    const box before = box_of(grid, lattice, ranks, (int)p7_divide_up(ranks, stride));
    const bool even = sample->settings.amg.selector == P7_SELECTOR_BOXES;
    const double most_entries = (even ? 1 : FULLEST_OVER_MEAN) * before.rows * length;
    const bool replicates = l > 0 && stride < ranks &&
                            p7_amg_replicates(ranks, sample->on_gpu, system_entries, most_entries);
    if (l == 0)
      system_entries = length * lattice->rows;
    else if (replicates) /* which costs each rank what it would cost one */
      stride = ranks;
    else
      stride =
          p7_amg_rank_stride(ranks, stride, system_entries, lattice->rows, length * lattice->rows);
    const box b = box_of(grid, lattice, ranks, (int)p7_divide_up(ranks, stride));
    const double layers = fmax(lattice->width / 2, 1);
    const double ghosts = count_ghosts(lattice, &b, (double[]){layers, layers, layers});
    share.matrix[l] = box_of(grid, lattice, ranks, ranks).rows * row_bytes;
    /* A level that has moved stays where it was too. */
    share.gathered[l] =
        (b.rows + (b.rows > before.rows && !replicates ? before.rows : 0)) * row_bytes -
        share.matrix[l];
    /* A packed matrix keeps the entries in ghost columns apart, and gaps in their place. */
    const double apart = length <= P7_LONGEST_PACKED_ROW ? share_in_ghost_columns(lattice, &b) : 0;
    share.halos[l] =
        ghosts * (PLAN + buffers_of(sample) + LISTED_ROW + (l == 0 ? DOUBLE_BUFFERS : 0)) +
        ENTRY * b.rows * length * apart;
    if (l == 0)
      share.ghosts = ghosts;
    if (replicates) {
      share.fetched[l - 1] =
          fmax(share.fetched[l - 1], ENTRY * ranks * most_entries + b.rows * row_bytes);
      share.halos[l] += replica_bytes(sample, l - 1, lattice[-1].rows / ranks, b.rows);
    }
    if (l + 1 < all.count) {
      add_transfers(&share, sample, grid, l, lattice, &b,
                    is_confined(&sample->settings.amg, l, b.rows, ghosts));
    } else if (amg->direct_coarse && lattice->rows <= P7_MAX_DIRECT_ROWS) {
      share.inverse = ENTRY * b.rows * lattice->rows;
      share.inverting = sizeof(double) * lattice->rows * lattice->rows;
    }
  }
  return share;
}
