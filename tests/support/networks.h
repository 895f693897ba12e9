/* Seeded resistor networks and grids of high contrast, with their solutions by a direct solve in
 * quadruple precision. Every rank makes the whole of one. */
#ifndef P7_TESTS_NETWORKS_H
#define P7_TESTS_NETWORKS_H

#include <stdbool.h>
#include <stdint.h>

enum { P7_NETWORK_MOST_ROWS = 900 };

typedef struct {
  int rows;
  double *a; /* dense, row by row */
  double b[P7_NETWORK_MOST_ROWS];
  double exact[P7_NETWORK_MOST_ROWS]; /* with a mean of 0 on each closed part */
  double exact_residual;              /* relative, of `exact` as it is rounded */
  bool has_inclusions;                /* conductors that float in an insulator */
  char description[256];
} p7_network;

p7_network p7_network_create(uint64_t seed);
void p7_network_destroy(p7_network *network);

#endif
