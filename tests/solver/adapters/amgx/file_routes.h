/* The four ways in which clients read a system. */
#ifndef P7_TESTS_AMGX_FILE_ROUTES_H
#define P7_TESTS_AMGX_FILE_ROUTES_H

#include "client.h"

typedef enum { READ_ALONE, READ_DISTRIBUTED, READ_GLOBAL, READ_RING, READ_ROUTES } read_route;

/* Collective. Rank 0 writes the whole of the system, with b and a guess of zero. */
void system_write(const test_system *system, const char *path);
/* Fills the client's matrix and vectors. The rows are dealt as in its system, or else evenly. */
AMGX_RC client_read(const amgx_client *client, read_route route, const char *path, bool evenly);

#endif
