#include "solver/amg/coupling.h"
#include "solver/amg/weights.h"

/* Rows of up to `width` weights, stored column by column and padded with aggregate -1. */
typedef struct {
  int64_t rows;
  int width;
  int64_t *aggregate;
  float *weight;
} p7_weight_table;

typedef struct {
  p7_weight_table table;
  int64_t *start, *column;
  int32_t *local_column; /* in place of `column` */
  double *value;
} p7_weight_table_args;
typedef p7_weight_table_args p7_weight_table_count_args, p7_weight_table_list_args,
    p7_weight_table_round_args;

P7_KERNEL(p7_weight_table_count) {
  int64_t count = 0;
  for (int k = 0; k < a->table.width; k++)
    count += a->table.aggregate[k * a->table.rows + i] >= 0;
  a->start[i] = count;
}

/* Rounds to multiples of 2^-22, which add up exactly, and mends a sum that is 1 but for rounding. A
 * constant on a closed part then stays a null vector on all levels. Without that, a small closed
 * part can end in a pivot that is rounding error, yet too large to be known as such. */
P7_KERNEL(p7_weight_table_round) {
  const float unit = 0x1p-22f;
  float lack = 1;
  for (int64_t at = i; at < a->table.width * a->table.rows; at += a->table.rows)
    if (a->table.aggregate[at] >= 0) {
      a->table.weight[at] = rintf(a->table.weight[at] / unit) * unit;
      lack -= a->table.weight[at];
    }
  if (fabsf(lack) <= (float)a->table.width * unit)
    a->table.weight[i] += lack;
}

P7_KERNEL(p7_weight_table_list) {
  for (int64_t at = a->start[i], from = i; at < a->start[i + 1]; at++, from += a->table.rows) {
    if (a->column)
      a->column[at] = a->table.aggregate[from];
    else
      a->local_column[at] = (int32_t)a->table.aggregate[from];
    if (a->value)
      a->value[at] = a->table.weight[from];
  }
}

typedef struct {
  p7_csr p;
  int32_t owned;
  int64_t first;
  const int64_t *ghost_id;
  int64_t *aggregate;
} p7_aggregates_read_args;

P7_KERNEL(p7_aggregates_read) {
  const int64_t at = a->p.start[i];
  a->aggregate[i] =
      at < a->p.start[i + 1] ? p7_column_id(a->p.column[at], a->owned, a->first, a->ghost_id) : -1;
}

typedef struct {
  p7_sparse m;
  const int64_t *aggregate;
  int64_t first;
  double threshold, damping;
  bool keeps_constant, like_gpu;
  float least_weight;
  p7_weight_table table;
} p7_prolongator_rows_args;

/* Row i of (I - damping D^-1 F) T, where F has the strong entries and the weak ones added to its
 * diagonal D. Returns the sum of its weights, of which the table may lack some. */
P7_INLINE double p7_prolongator_weigh(const p7_prolongator_rows_args *a, const p7_row *row,
                                      p7_team_thread team, p7_weight_row *weights) {
  const p7_coupling coupling = p7_coupling_measure(&a->m, row, team, a->threshold);
  double strong = 0;
  P7_FOR_POSITIONS(k, row, team)
    strong += p7_coupling_strength(&coupling, p7_row_entry(&a->m, row, k));
  strong = p7_team_sum(team, strong);
  const double excess = a->keeps_constant ? 0 : P7_MAX(coupling.sum, 0);
  const double factor = strong > 0 ? a->damping / (strong + excess) : 0;
  const int64_t own = team.thread == 0 ? a->aggregate[row->index] : -1;
  double total = own < 0 ? 0 : strong > 0 ? 1 - a->damping : 1;
  p7_weight_row_add(weights, own, (float)total);
  P7_FOR_STRONG(k, &coupling, &a->m, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    if (a->aggregate[entry.column] >= 0) {
      p7_weight_row_add(weights, a->aggregate[entry.column], (float)(factor * fabs(entry.value)));
      total += factor * fabs(entry.value);
    }
  }
  p7_weight_row_share(weights, team);
  return p7_team_sum(team, total);
}

/* Only the heaviest weights are kept, scaled to keep the row's sum. */
P7_ROW_KERNEL(p7_prolongator_rows) {
  p7_prefetch_slices(&a->m, i);
  p7_weight_row weights = p7_weight_row_empty();
  weights.displaces = a->like_gpu;
  double total;
  P7_WITH_ROW(&a->m, i, row, total = p7_prolongator_weigh(a, &row, team, &weights));
  if (team.thread > 0)
    return;
  double kept = 0;
  bool keep = true;
  for (int k = 0; k < a->table.width; k++) {
    p7_aggregate_weight heaviest = {-1, 0};
    if (keep)
      heaviest = p7_weight_row_take(&weights, (uint64_t)(a->first + i));
    keep = heaviest.aggregate >= 0 && heaviest.weight >= a->least_weight * (float)kept;
    a->table.aggregate[k * a->table.rows + i] = keep ? heaviest.aggregate : -1;
    a->table.weight[k * a->table.rows + i] = heaviest.weight;
    kept += keep ? (double)heaviest.weight : 0;
  }
  for (int k = 0; k < a->table.width && kept > 0; k++)
    a->table.weight[k * a->table.rows + i] =
        (float)(a->table.weight[k * a->table.rows + i] * (total / kept));
}
