/* The ranks that make a call together. Where ranks outnumber GPUs some of them do not compute: they
 * hand their data to the leader of their GPU and sleep. Calls are collective unless marked. */
#ifndef P7_REDISTRIBUTION_TEAM_H
#define P7_REDISTRIBUTION_TEAM_H

#include "solver/backend/placement.h"

enum { P7_STAGING_BYTES = 4 << 20 };
typedef enum { P7_PER_ROW, P7_PER_ENTRY, P7_MEASURES } p7_measure;

/* The caller numbers rows rank by rank. The solver numbers them leader by leader, each leader's own
 * followed by those of the ranks that it leads. */
typedef struct {
  p7_context *ctx;
  const p7_placement *placement;
  MPI_Comm comm; /* not owned */
  int rank, ranks;
  bool has_idle_ranks;
  int64_t (*count)[P7_MEASURES];        /* by rank */
  int64_t *caller_first, *solver_first; /* by rank: its first row; caller_first has the total too */
  void *staging;
  p7_context *staging_context; /* a non-computing rank's way to its caller's device arrays */
} p7_team;

/* Local. Room for a team of up to all ranks of the placement. */
void p7_team_create(p7_team *team, p7_context *ctx, const p7_placement *placement);
/* Local. `comm` spans all ranks of the placement, or the computing ones. */
void p7_team_attach(p7_team *team, MPI_Comm comm);
/* Local. The arena frees the rest. */
void p7_team_destroy(p7_team *team);

/* Local. Sleeps until the request is complete or `wakes`, which may be NULL, is true. */
void p7_sleep_until(MPI_Request *request, bool (*wakes)(void *user), void *user);
/* Like p7_agree, with the non-computing ranks, which sleep meanwhile. No rank may skip it. */
bool p7_team_agree(p7_team *team);

/* Makes every rank's counts known to all, and numbers the rows. Agrees first. */
void p7_team_count(p7_team *team, int64_t rows, int64_t entries);
/* Local. The rank that computes the part of `rank`. */
int p7_team_leader(const p7_team *team, int rank);
/* Local. Is `rank` this rank or one that it computes for? Never on a non-computing rank. */
bool p7_team_leads(const p7_team *team, int rank);
/* Local. The sum of the counts of the ranks that this one leads. */
int64_t p7_team_total(const p7_team *team, p7_measure measure);
/* Local. The caller's global number of one of this leader's rows. */
int64_t p7_team_caller_row(const p7_team *team, int64_t row);

/* Local. Copies a few of the caller's bytes to the host. */
void p7_team_peek(p7_team *team, p7_memory memory, void *to, const void *from, size_t bytes);
/* Between each rank's own array of 8-byte items and its leader's device array of them all. These
 * must follow an agreement that was true, and run to their end whatever fails. */
void p7_team_gather(p7_team *team, p7_measure measure, p7_memory memory, const void *own,
                    void *all);
/* With items of another size. */
void p7_team_gather_sized(p7_team *team, p7_measure measure, int item_bytes, p7_memory memory,
                          const void *own, void *all);
/* With so many items for each node of `block_size` rows. */
void p7_team_gather_nodes(p7_team *team, int block_size, int items, p7_memory memory,
                          const double *own, double *all);
void p7_team_scatter(p7_team *team, p7_memory memory, const double *all, double *own);

#endif
