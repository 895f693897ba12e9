#include "solver/backend/stencil.h"
#include "solver/linalg/forest.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"
#include "solver/structured/island_tiers.h"
#include "solver/structured/regions.h"
#include "solver/structured/sample.h"

/* A bin has the doubles that share an exponent and two more bits. The first ends at 8, above any
 * weight of the finest level, and the last takes all that are left. */
enum { P7_BINS_PER_OCTAVE = 4, P7_BIN_SHIFT = 50, P7_WEIGHT_BINS = 256 };

P7_INLINE double p7_weight_bin_top(int bin) {
  return p7_bits_double(p7_double_bits(8) - ((int64_t)bin << P7_BIN_SHIFT));
}

typedef struct {
  p7_axis axes[3];
  p7_weights weights;
  int64_t *faces; /* between two cells, by bin */
} p7_weights_count_args;

P7_REAL_KERNEL(p7_weights_count) {
  int at[3];
  if (!p7_sample_cell(a->axes, &a->weights.brick, i, at))
    return;
  const p7_cell cell = p7_setup_cell(&a->weights.brick, at);
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const double weight = p7_face_weight(&a->weights, P7_WEIGHTS_CELLS, cell, 2 * d + 1);
    const int64_t bin = (p7_double_bits(8) - p7_double_bits(weight)) >> P7_BIN_SHIFT;
    if (weight > 0 && !p7_face_neighbour(&a->weights, cell, 2 * d + 1).wall)
      p7_atomic_add(&a->faces[P7_MIN(bin, P7_WEIGHT_BINS - 1)], 1);
  }
}

/* A cell has a node in each tier whose threshold one of its weights exceeds. */
typedef struct {
  p7_walk walk;
  p7_weights weights;
  double threshold;
  int64_t *tiers;
} p7_nodes_count_args;

P7_INLINE int p7_nodes_count_find(const p7_nodes_count_args *a, p7_cell cell) {
  p7_real most = 0;
  P7_UNROLL for (int face = 0; face < 6; face++) {
    const p7_real weight = p7_face_weight(&a->weights, P7_WEIGHTS_CELLS, cell, face);
    most = P7_MAX(most, weight);
  }
  int tiers = 0;
  P7_UNROLL for (int tier = 0; tier < P7_TIERS; tier++) tiers +=
      most > (p7_real)p7_tier_threshold(a->threshold, tier);
  return tiers;
}

P7_INLINE double p7_nodes_count_put(const p7_nodes_count_args *a, p7_cell cell, int tiers) {
  a->tiers[cell.index] = tiers;
  return 0;
}

P7_REAL_BOX_KERNEL(p7_nodes_count, 1, 4)

typedef struct {
  p7_weights weights;
  double threshold;
  p7_island_nodes nodes;
  p7_range range; /* of the nodes */
  int64_t *first; /* node of each cell */
  int64_t *parent, *label;
} p7_node_forest;
typedef p7_node_forest p7_nodes_plant_args, p7_nodes_join_args;

/* Over the cells. */
P7_KERNEL(p7_nodes_plant) {
  for (int64_t node = a->first[i]; node < a->first[i + 1]; node++) {
    a->nodes.cell[node] = (int32_t)i;
    a->parent[node] = node;
    a->label[node] = a->range.first + node;
  }
}

P7_INLINE int p7_node_tier(const p7_node_forest *forest, int64_t node) {
  return (int)(node - forest->first[forest->nodes.cell[node]]);
}

P7_INLINE int64_t *p7_node_label(const p7_node_forest *forest, int64_t node) {
  return &forest->label[p7_forest_root(forest->parent, node)];
}

P7_INLINE bool p7_face_joins(const p7_node_forest *forest, p7_cell cell, int face, int tier) {
  return p7_face_weight(&forest->weights, P7_WEIGHTS_CELLS, cell, face) >
         p7_tier_threshold(forest->threshold, tier);
}

P7_REAL_KERNEL(p7_nodes_join) {
  const p7_cell cell = p7_setup_cell_of(&a->weights.brick, a->nodes.cell[i]);
  const int tier = p7_node_tier(a, i);
  P7_UNROLL for (int face = 1; face < 6; face += 2) {
    const p7_place place = p7_face_neighbour(&a->weights, cell, face);
    if (place.wall || place.direction != P7_CENTRE || !p7_face_joins(a, cell, face, tier))
      continue;
    const int64_t *first =
        a->first + p7_flatten(place.extent, place.at[0], place.at[1], place.at[2]);
    if (first[0] + tier < first[1])
      p7_forest_unite(a->parent, i, first[0] + tier);
  }
}

/* A cell on a face of the box sends a label for each tier, or -1. */
typedef struct {
  p7_node_forest forest;
  p7_regions regions;
  int64_t *labels;
} p7_labels_pack_args;

P7_KERNEL(p7_labels_pack) {
  const int64_t item = i / P7_TIERS;
  const int64_t *first =
      a->forest.first + p7_regions_cell(&a->regions, p7_regions_find(&a->regions, item), item);
  const int64_t node = first[0] + i % P7_TIERS;
  a->labels[i] = node < first[1] ? *p7_node_label(&a->forest, node) : -1;
}

typedef struct {
  p7_node_forest forest;
  p7_field labels; /* has only ghosts */
} p7_labels_raise_args;

/* The sum is 0 if no label changes. */
P7_REAL_SUM_KERNEL(p7_labels_raise, 1) {
  const p7_node_forest *forest = &a->forest;
  const p7_cell cell = p7_setup_cell_of(&forest->weights.brick, forest->nodes.cell[i]);
  P7_UNROLL for (int face = 0; face < 6; face++) {
    const p7_place place = p7_face_neighbour(&forest->weights, cell, face);
    if (place.direction == P7_CENTRE)
      continue;
    const int tier = p7_node_tier(forest, i);
    const int64_t other =
        ((const int64_t *)p7_field_item(&a->labels, place, P7_TIERS * sizeof(int64_t)))[tier];
    int64_t *label = p7_node_label(forest, i);
    if (p7_face_joins(forest, cell, face, tier) && other > p7_atomic_read(label)) {
      p7_atomic_max(label, other);
      sum[0] += 1;
    }
  }
}

typedef struct {
  p7_node_forest forest;
  int64_t *owned_before;     /* counts the roots whose label is their own */
  int64_t *foreign, *listed; /* the labels from other ranks */
  int32_t owned, ghosts;
  uint8_t *tier;
} p7_islands_number_args;
typedef p7_islands_number_args p7_islands_mark_args;

P7_INLINE bool p7_label_is_local(const p7_node_forest *forest, int64_t label) {
  return label >= forest->range.first && label < forest->range.first + forest->range.count;
}

P7_KERNEL(p7_islands_mark) {
  const bool root = a->forest.parent[i] == i;
  const int64_t label = a->forest.label[i];
  a->owned_before[i] = root && label == a->forest.range.first + i;
  if (root && !p7_label_is_local(&a->forest, label))
    a->foreign[p7_atomic_add(a->listed, 1)] = label;
}

P7_KERNEL(p7_islands_number) {
  const p7_node_forest *forest = &a->forest;
  const int64_t label = *p7_node_label(forest, i);
  const int64_t island = p7_label_is_local(forest, label)
                             ? a->owned_before[label - forest->range.first]
                             : a->owned + p7_lower_bound(a->foreign, a->ghosts, label);
  forest->nodes.island[i] = (int32_t)island;
  if (p7_atomic_read(&forest->parent[i]) == i)
    a->tier[island] = (uint8_t)p7_node_tier(forest, i);
}

typedef struct {
  const int32_t *island; /* of the nodes, in ascending order */
  int32_t nodes;
  int32_t *start;
} p7_islands_delimit_args;

P7_KERNEL(p7_islands_delimit) {
  if (i + 1 == a->nodes || a->island[i + 1] != a->island[i])
    a->start[a->island[i] + 1] = (int32_t)i + 1;
}
