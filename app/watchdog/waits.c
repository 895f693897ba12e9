/* Marks the program's waits in MPI. The linker's --wrap sends each call named here through its
 * wrapper, so no code that communicates knows of the watchdog, and MPI's profiling interface stays
 * free for tools. CMakeLists.txt reads the names from this file. A call that is missing here only
 * makes the watchdog's message less exact. */
#include "app/watchdog/activity.h"

/* GNU ld refuses hidden wrappers of calls that HDF5 makes too, although it leaves those alone. */
#pragma GCC visibility push(default)

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define WRAP_UNTIL(done, name, awaited, arguments, ...)                                            \
  int __real_##name(__VA_ARGS__);                                                                  \
  int __wrap_##name(__VA_ARGS__) {                                                                 \
    p7_activity_wait(awaited " (" #name ")");                                                      \
    const int result = __real_##name arguments;                                                    \
    if (done)                                                                                      \
      p7_activity_end_wait();                                                                      \
    return result;                                                                                 \
  }
#define WRAP(...) WRAP_UNTIL(true, __VA_ARGS__)

// clang-format off
#define SENT const void *a, int m, MPI_Datatype s
#define RECEIVED void *b, int n, MPI_Datatype t
#define PARTS const int *counts, const int *starts
#define REDUCED const void *a, RECEIVED, MPI_Op op, MPI_Comm c

WRAP(MPI_Allreduce, "a reduction", (a, b, n, t, op, c), REDUCED)
WRAP(MPI_Scan, "a prefix sum", (a, b, n, t, op, c), REDUCED)
WRAP(MPI_Exscan, "a prefix sum", (a, b, n, t, op, c), REDUCED)
WRAP(MPI_Barrier, "a barrier", (c), MPI_Comm c)
WRAP(MPI_Bcast, "a broadcast", (b, n, t, root, c), RECEIVED, int root, MPI_Comm c)
WRAP(MPI_Gather, "a gather", (a, m, s, b, n, t, root, c), SENT, RECEIVED, int root, MPI_Comm c)
WRAP(MPI_Allgather, "a gather", (a, m, s, b, n, t, c), SENT, RECEIVED, MPI_Comm c)
WRAP(MPI_Allgatherv, "a gather", (a, m, s, b, counts, starts, t, c),
     SENT, void *b, PARTS, MPI_Datatype t, MPI_Comm c)
WRAP(MPI_Gatherv, "a gather", (a, m, s, b, counts, starts, t, root, c),
     SENT, void *b, PARTS, MPI_Datatype t, int root, MPI_Comm c)
WRAP(MPI_Scatterv, "a scatter", (a, counts, starts, s, b, n, t, root, c),
     const void *a, PARTS, MPI_Datatype s, RECEIVED, int root, MPI_Comm c)
WRAP(MPI_Alltoall, "an exchange", (a, m, s, b, n, t, c), SENT, RECEIVED, MPI_Comm c)
WRAP(MPI_Alltoallv, "an exchange", (a, m, from, s, b, counts, starts, t, c),
     const void *a, const int *m, const int *from, MPI_Datatype s, void *b, PARTS, MPI_Datatype t,
     MPI_Comm c)
WRAP(MPI_Send, "a receiver", (a, m, s, to, tag, c), SENT, int to, int tag, MPI_Comm c)
WRAP(MPI_Recv, "a message", (b, n, t, from, tag, c, status),
     RECEIVED, int from, int tag, MPI_Comm c, MPI_Status *status)
WRAP(MPI_Sendrecv, "an exchange", (a, m, s, to, tag, b, n, t, from, other, c, status),
     SENT, int to, int tag, RECEIVED, int from, int other, MPI_Comm c, MPI_Status *status)
WRAP(MPI_Waitall, "a halo exchange", (n, requests, statuses),
     int n, MPI_Request *requests, MPI_Status *statuses)
WRAP_UNTIL(*done, MPI_Test, "a message", (request, done, status),
           MPI_Request *request, int *done, MPI_Status *status)
WRAP_UNTIL(*done, MPI_Testall, "messages", (n, requests, done, statuses),
           int n, MPI_Request *requests, int *done, MPI_Status *statuses)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
#pragma GCC visibility pop
