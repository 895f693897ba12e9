#include "tests/support/networks.h"

#include "solver/base/portable.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if LDBL_MANT_DIG >= 113
typedef long double quad;
#else
__extension__ typedef __float128 quad;
#endif

typedef enum { INCLUSIONS, ROUGH_CELLS, ROUGH_EDGES, LAYERS, FIELDS } field;
typedef enum { LEAKS, PENALTY, IDENTITY_ROWS, CLOSED, BOUNDARIES } boundary;

/* One connected part: `count` nodes from `first` on, in lines of `width`. */
typedef struct {
  p7_network *network;
  uint64_t *seed;
  int first, count, width, plane;
  field field;
  boundary boundary;
  double decades;
  double k[P7_NETWORK_MOST_ROWS];
} part;

static double draw(uint64_t *seed) {
  return p7_hash_unit((*seed)++);
}

static int pick(uint64_t *seed, int count) {
  return (int)(draw(seed) * count);
}

static double *entry(const p7_network *network, int i, int j) {
  return network->a + (size_t)i * P7_NETWORK_MOST_ROWS + j;
}

static void connect(part *p, int i, int j) {
  const double weight = p->field == ROUGH_EDGES ? pow(10, -p->decades * draw(p->seed))
                                                : 2 / (1 / p->k[i] + 1 / p->k[j]);
  i += p->first;
  j += p->first;
  *entry(p->network, i, j) -= weight;
  *entry(p->network, j, i) -= weight;
  *entry(p->network, i, i) += weight;
  *entry(p->network, j, j) += weight;
}

static void choose_conductivity(part *p) {
  const double low = pow(10, -p->decades);
  const int layer = p->plane * (1 + pick(p->seed, 2));
  for (int i = 0; i < p->count; i++)
    p->k[i] = p->field == ROUGH_CELLS                   ? pow(low, draw(p->seed))
              : p->field == LAYERS                      ? (i / layer % 2 ? low : 1)
              : p->field == INCLUSIONS && i >= p->plane ? low * (1 + draw(p->seed))
                                                        : 1;
  for (int blob = 1 + pick(p->seed, 8); p->field == INCLUSIONS && blob > 0; blob--) {
    const int corner = pick(p->seed, p->count), size = 2 + pick(p->seed, 3);
    for (int at = 0; at < size * size; at++) {
      const int i = corner + at % size + at / size * p->width;
      p->k[P7_MIN(i, p->count - 1)] = 1 + draw(p->seed);
    }
  }
}

/* A grid in two or three dimensions, or a chain with random links between nearby nodes. */
static void connect_all(part *p, bool on_grid) {
  for (int i = 1; i < p->count; i++) {
    if (!on_grid || i % p->width > 0)
      connect(p, i, i - 1);
    if (!on_grid && i > 2)
      connect(p, i, i - 2 - pick(p->seed, P7_MIN(i - 1, p->width)));
    if (on_grid && i >= p->width && (p->plane == p->width || i % p->plane >= p->width))
      connect(p, i, i - p->width);
    if (on_grid && p->plane > p->width && i >= p->plane)
      connect(p, i, i - p->plane);
  }
}

/* The first plane is held at 1 and the last at 2. */
static void hold_ends(part *p) {
  const double penalty = pow(10, 8 + 22 * draw(p->seed));
  for (int at = 0; p->boundary != CLOSED && at < 2 * p->plane; at++) {
    const int node = at < p->plane ? at : p->count - 2 * p->plane + at;
    const int i = p->first + node;
    const double weight = p->boundary == LEAKS ? p->k[node] : p->boundary == PENALTY ? penalty : 1;
    if (p->boundary == IDENTITY_ROWS)
      memset(entry(p->network, i, 0), 0, P7_NETWORK_MOST_ROWS * sizeof(double));
    *entry(p->network, i, i) += weight;
    p->network->b[i] = weight * (at < p->plane ? 1 : 2);
  }
}

/* The electrodes alone drive it, or sources that make x rough, or sources of one size. */
static void add_sources(part *p) {
  const int kind = p->boundary == CLOSED ? 1 : pick(p->seed, 5);
  double x[P7_NETWORK_MOST_ROWS];
  for (int i = 0; i < p->count; i++)
    x[i] = 1 + draw(p->seed);
  for (int i = 0; i < p->count; i++) {
    quad image = 0;
    for (int j = 0; j < p->count; j++)
      if (*entry(p->network, p->first + i, p->first + j) != 0)
        image += (quad)*entry(p->network, p->first + i, p->first + j) * x[j];
    double *b = &p->network->b[p->first + i];
    *b = kind == 1 || kind == 2 ? (double)image : kind == 3 ? *b + draw(p->seed) : *b;
  }
}

static part add_part(p7_network *network, uint64_t *seed) {
  part p = {.network = network, .seed = seed, .first = network->rows};
  const int shape = pick(seed, 3);
  p.width = shape == 1 ? 4 + pick(seed, 2) : 8 + pick(seed, 9);
  p.plane = shape == 1 ? p.width * 4 : p.width;
  p.count = p.plane * (8 + pick(seed, 8));
  p.field = (field)pick(seed, FIELDS);
  p.boundary = (boundary)pick(seed, BOUNDARIES);
  /* At a higher contrast, the rows that take a closed part's rounding would decide its solution. */
  p.decades = (p.boundary == CLOSED ? 12 : 14) * sqrt(draw(seed));
  network->rows += p.count;
  network->has_inclusions |= p.field == INCLUSIONS && p.decades > 8;
  choose_conductivity(&p);
  connect_all(&p, shape < 2);
  hold_ends(&p);
  add_sources(&p);
  const size_t used = strlen(network->description);
  snprintf(network->description + used, sizeof network->description - used,
           "[shape %d, field %d, boundary %d, 1e%.1f] ", shape, p.field, p.boundary, p.decades);
  return p;
}

/* Gaussian elimination, which a scaled M-matrix allows without pivoting. A closed part's heaviest
 * node is held at 0, and the mean is taken off afterwards. */
static void solve_part(const part *p) {
  const int n = p->count;
  quad *a = calloc((size_t)n * (size_t)(n + 1), sizeof *a);
  if (!a)
    abort();
  int pinned = 0;
  for (int i = 0; i < n; i++)
    pinned = p->k[i] > p->k[pinned] ? i : pinned;
  for (int i = 0; i < n; i++) {
    const bool held = p->boundary == CLOSED && i == pinned;
    for (int j = 0; j < n; j++)
      a[i * (n + 1) + j] = held ? i == j : *entry(p->network, p->first + i, p->first + j);
    a[i * (n + 1) + n] = held ? 0 : p->network->b[p->first + i];
  }
  const int reach = p->plane + 2;
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < P7_MIN(k + reach, n); i++) {
      const quad factor = a[i * (n + 1) + k] / a[k * (n + 1) + k];
      for (int j = k + 1; j < P7_MIN(k + reach, n); j++)
        a[i * (n + 1) + j] -= factor * a[k * (n + 1) + j];
      a[i * (n + 1) + n] -= factor * a[k * (n + 1) + n];
    }
  quad sum = 0;
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i + 1; j < P7_MIN(i + reach, n); j++)
      a[i * (n + 1) + n] -= a[i * (n + 1) + j] * a[j * (n + 1) + n];
    sum += a[i * (n + 1) + n] /= a[i * (n + 1) + i];
  }
  for (int i = 0; i < n; i++)
    p->network->exact[p->first + i] =
        (double)(a[i * (n + 1) + n] - (p->boundary == CLOSED ? sum / n : 0));
  free(a);
}

static double residual_of_exact(const p7_network *network) {
  double of_residual = 0, of_rhs = 0;
  for (int i = 0; i < network->rows; i++) {
    quad residual = network->b[i];
    for (int j = 0; j < network->rows; j++)
      if (*entry(network, i, j) != 0)
        residual -= (quad)*entry(network, i, j) * network->exact[j];
    of_residual = hypot(of_residual, (double)residual);
    of_rhs = hypot(of_rhs, network->b[i]);
  }
  return of_residual / of_rhs;
}

p7_network p7_network_create(uint64_t seed) {
  p7_network network = {
      .a = calloc((size_t)P7_NETWORK_MOST_ROWS * P7_NETWORK_MOST_ROWS, sizeof(double))};
  if (!network.a)
    abort();
  seed = p7_hash(seed);
  const double scaling = pick(&seed, 3) ? 0 : 12 * draw(&seed);
  snprintf(network.description, sizeof network.description, "rows scaled over 1e%.1f ", scaling);
  for (int parts = pick(&seed, 2) ? 1 : 2 + pick(&seed, 2); parts > 0; parts--) {
    const part p = add_part(&network, &seed);
    for (int i = p.first; i < network.rows; i++) {
      const double scale = pow(10, scaling * (draw(&seed) - 0.5));
      network.b[i] *= scale;
      for (int j = p.first; j < network.rows; j++)
        *entry(&network, i, j) *= scale;
    }
    solve_part(&p);
  }
  network.exact_residual = residual_of_exact(&network);
  return network;
}

void p7_network_destroy(p7_network *network) {
  free(network->a);
}
