/* A row's positive weights on a few aggregates. On a GPU every index is constant once the loops are
 * unrolled, so the table stays in registers. A CPU computes indices, which spares it branches. */
#ifndef P7_AMG_WEIGHTS_H
#define P7_AMG_WEIGHTS_H

#include "solver/backend/row_kernel.h"

/* One byte of a 64-bit hash for each. */
enum { P7_MAX_WEIGHTS = 8 };
/* Times that byte: weights within a quarter of a percent count as tied. */
#define P7_WEIGHT_NOISE 1e-5F

typedef struct {
  int64_t aggregate; /* -1: none */
  float weight;
} p7_aggregate_weight;

typedef struct {
  int64_t aggregate[P7_MAX_WEIGHTS];
  float weight[P7_MAX_WEIGHTS]; /* 0: free */
  uint64_t tags; /* the CPU's: byte k has seven bits of aggregate k, below a set one */
  /* A GPU's team has a table for each thread, and so misses few heavy weights of a long row. A CPU
   * that must foresee the GPU's levels lets them displace the lightest. */
  bool displaces;
} p7_weight_row;

P7_INLINE p7_weight_row p7_weight_row_empty(void) {
  p7_weight_row weights;
  for (int k = 0; k < P7_MAX_WEIGHTS; k++) {
    weights.aggregate[k] = -1;
    weights.weight[k] = 0;
  }
  weights.tags = 0;
  weights.displaces = false;
  return weights;
}

/* Frees and returns the place of the lightest weight, if that is below `weight`. */
P7_INLINE int p7_weight_row_displace(p7_weight_row *weights, float weight) {
  int lightest = 0;
  for (int k = 1; k < P7_MAX_WEIGHTS; k++)
    lightest = weights->weight[k] < weights->weight[lightest] ? k : lightest;
  if (weights->weight[lightest] >= weight)
    return P7_MAX_WEIGHTS;
  weights->weight[lightest] = 0;
  weights->tags &= ~((uint64_t)0xff << 8 * lightest);
  return lightest;
}

/* Passes over aggregate -1, and over new aggregates once the table is full. */
P7_INLINE void p7_weight_row_add(p7_weight_row *weights, int64_t aggregate, float weight) {
#ifdef __CUDA_ARCH__
  bool placed = aggregate < 0;
  for (int k = 0; k < P7_MAX_WEIGHTS && !placed; k++)
    if (weights->aggregate[k] == aggregate || weights->aggregate[k] < 0) {
      weights->aggregate[k] = aggregate;
      weights->weight[k] += weight;
      placed = true;
    }
#else
  const uint64_t ones = 0x0101010101010101, tag = 0x80 | ((uint64_t)aggregate & 0x7f);
  const uint64_t differences = weights->tags ^ (tag * ones);
  const uint64_t same_or_free = ((differences - ones) | differences) & (0x80 * ones);
  int k = same_or_free ? __builtin_ctzll(same_or_free) / 8 : P7_MAX_WEIGHTS;
  while (k < P7_MAX_WEIGHTS && (weights->aggregate[k] ^ aggregate) > 0)
    k++;
  if (aggregate >= 0 && k == P7_MAX_WEIGHTS && weights->displaces)
    k = p7_weight_row_displace(weights, weight);
  if (aggregate >= 0 && k < P7_MAX_WEIGHTS) {
    weights->aggregate[k] = aggregate;
    weights->weight[k] += weight;
    weights->tags |= tag << 8 * k;
  }
#endif
}

/* Gives every thread of the team the sums of their tables, heaviest terms first. */
P7_INLINE void p7_weight_row_share(p7_weight_row *weights, p7_team_thread team) {
  if (team.threads == 1)
    return;
  p7_weight_row all = p7_weight_row_empty();
  for (int round = 0; round < P7_MAX_WEIGHTS; round++) {
    float heaviest = 0, sum = 0;
    for (int k = 0; k < P7_MAX_WEIGHTS; k++)
      heaviest = P7_MAX(heaviest, weights->weight[k]);
    heaviest = (float)p7_team_max(team, heaviest);
    if (heaviest == 0)
      break;
    int64_t aggregate = -1;
    for (int k = 0; k < P7_MAX_WEIGHTS; k++)
      aggregate = weights->weight[k] == heaviest ? weights->aggregate[k] : aggregate;
    aggregate = p7_team_highest(team, aggregate);
    for (int k = 0; k < P7_MAX_WEIGHTS; k++) {
      sum += weights->aggregate[k] == aggregate ? weights->weight[k] : 0;
      weights->weight[k] = weights->aggregate[k] == aggregate ? 0 : weights->weight[k];
    }
    p7_weight_row_add(&all, aggregate, (float)p7_team_sum(team, sum));
  }
  *weights = all;
}

/* Near ties fall by a hash, so that no direction is favoured. */
P7_INLINE float p7_weight_with_noise(const p7_weight_row *weights, int k, uint64_t noise) {
  return weights->weight[k] * (1 + P7_WEIGHT_NOISE * (float)((noise >> 8 * k) & 0xff));
}

/* Removes the heaviest weight. */
P7_INLINE p7_aggregate_weight p7_weight_row_take(p7_weight_row *weights, uint64_t seed) {
  p7_aggregate_weight best = {-1, 0};
  const uint64_t noise = p7_hash(seed);
#ifdef __CUDA_ARCH__
  float heaviest = 0;
  for (int k = 0; k < P7_MAX_WEIGHTS; k++) {
    const float weight = p7_weight_with_noise(weights, k, noise);
    if (weight > heaviest) {
      heaviest = weight;
      best.aggregate = weights->aggregate[k];
      best.weight = weights->weight[k];
    }
  }
  for (int k = 0; k < P7_MAX_WEIGHTS; k++)
    weights->weight[k] = weights->aggregate[k] == best.aggregate ? 0 : weights->weight[k];
#else
  int64_t heaviest = 0; /* the bits of a weight as a double, less its index */
  for (int k = 0; k < P7_MAX_WEIGHTS && weights->aggregate[k] >= 0; k++) {
    const int64_t ranked = p7_double_bits((double)p7_weight_with_noise(weights, k, noise)) - k;
    heaviest = P7_MAX(heaviest, ranked);
  }
  const int64_t k = -heaviest & (P7_MAX_WEIGHTS - 1);
  best.aggregate = heaviest > 0 ? weights->aggregate[k] : -1;
  best.weight = weights->weight[k];
  weights->weight[k] = 0;
#endif
  return best;
}

#endif
