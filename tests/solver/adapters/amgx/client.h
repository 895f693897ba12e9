/* What the tests of AMGX's interface share. They see nothing of poisson7 but amgx_c.h, and run on
 * up to MOST_RANKS ranks. */
#ifndef P7_TESTS_AMGX_CLIENT_H
#define P7_TESTS_AMGX_CLIENT_H

#include "system.h"

#include <math.h>
#include <mpi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, AMGX_RC_OK)
/* The call gives this code, and prints a message with these words. */
#define FAILS(call, code, words)                                                                   \
  do {                                                                                             \
    client_forget();                                                                               \
    assert_int_equal(call, code);                                                                  \
    assert_printed(words);                                                                         \
  } while (0)
#define REFUSED(call, words) FAILS(call, AMGX_RC_BAD_PARAMETERS, words)
#define assert_printed(words)                                                                      \
  assert_string_equal(strstr(client_printed(), words) ? (words) : client_printed(), words)
/* In a function that returns a code. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    const AMGX_RC tried = on_any_rank(call);                                                       \
    if (tried)                                                                                     \
      return tried;                                                                                \
  } while (0)

/* The scopes are main and amg. */
#define CG_WITH_AMG                                                                                \
  "config_version=2,solver(main)=PCG,main:max_iters=200,main:monitor_residual=1,"                  \
  "main:store_res_history=1,main:convergence=RELATIVE_INI,main:tolerance=1e-10,"                   \
  "main:preconditioner(amg)=AMG,amg:max_iters=1,amg:min_coarse_rows=16,amg:dense_lu_num_rows=16"

enum { CLIENT_HANDLES = 6 };

typedef struct {
  AMGX_config_handle config;
  AMGX_resources_handle resources;
  AMGX_matrix_handle matrix;
  AMGX_vector_handle b, x;
  AMGX_solver_handle solver;
  test_system system;
} amgx_client;

/* Makes the system and all handles. The config is CG_WITH_AMG, followed by `more`. */
AMGX_RC client_create(amgx_client *client, system_form form, const char *more);
/* Uploads the matrix and b, makes x zero, and sets up. */
AMGX_RC client_load(amgx_client *client);
/* Both of these, which must succeed, for the one client that is kept here. */
amgx_client *client_ready(system_form form, const char *more);
/* Destroys the handles that are not NULL, in the order with this number, of 720. */
void client_destroy(amgx_client *client, int order);

AMGX_SOLVE_STATUS client_status(const amgx_client *client);
int client_iterations(const amgx_client *client);
/* The status is success, and x is the system's solution. */
void client_assert_solved(const amgx_client *client);

/* What the library has printed since it was last forgotten. */
const char *client_printed(void);
void client_forget(void);
void client_listen(const char *text, int length);

/* A file name that all ranks share, in a folder that is removed at the end. */
const char *client_path(const char *name);

/* The whole of a program that runs these groups of tests. The list ends with NULL. */
int client_main(int argc, char **argv, int (*const *groups)(void));
int test_solves(void), test_process(void), test_files(void), test_refusals(void),
    test_full_card(void);

#endif
