/* Preloaded by the tests: gives the rank P7_FAULTY_RANK the fault that P7_FAULT names.
 *
 *   flip          in the third solve, a low bit of its sums is wrong
 *   slow          it is paused in bursts, for most of the time
 *   slow-later    the same, from the second solve on
 *   stuck         its main thread sleeps for ever in the second solve, while the process lives
 *   busy          it works for seconds on its own in the second solve
 *   slow-disk     its first flush of a solution takes seconds
 *   fast-clock    its clock runs a hundred times too fast
 *   idle          its clock gains a minute between the second solve and the third
 *   gpu-fault     a kernel crashes its CUDA context, once the folder has a file named `fault`
 *   frozen-start  it is frozen before MPI starts
 *   frozen-end    it is frozen before MPI ends
 *
 * The solves are counted by the reduction with which the program notes each round's memory. */
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONG_SECONDS = 3, READINGS_PER_PAUSE = 13, PAUSE_NANOSECONDS = 20000000 };

static int rounds;

static bool has(const char *fault) {
  const char *chosen = getenv("P7_FAULT"), *victim = getenv("P7_FAULTY_RANK");
  const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
  return chosen && victim && rank && !strcmp(chosen, fault) && !strcmp(victim, rank);
}

/* Readings of the clock are counted, since a timer of processor time can miss a short solve. Their
 * number is prime, so that the pauses fall into both computing and waiting. */
static void pause_now_and_then(void) {
  static int readings;
  if (++readings % READINGS_PER_PAUSE == 0)
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  if (has("frozen-start"))
    raise(SIGSTOP);
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void) {
  if (has("frozen-end"))
    raise(SIGSTOP);
  return PMPI_Finalize();
}

int MPI_Allreduce(const void *sent, void *values, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  rounds += op == MPI_MAXLOC && type == MPI_DOUBLE_INT;
  return PMPI_Allreduce(sent, values, count, type, op, comm);
}

/* The solve's sums go through here. */
int MPI_Sendrecv(const void *sent, int count, MPI_Datatype type, int to, int tag, void *received,
                 int room, MPI_Datatype other_type, int from, int other_tag, MPI_Comm comm,
                 MPI_Status *status) {
  if (rounds == 2 && type == MPI_DOUBLE && count > 1 && has("flip"))
    *(uint64_t *)sent ^= *(const double *)sent != 0 ? 1 << 12 : 0;
  return PMPI_Sendrecv(sent, count, type, to, tag, received, room, other_type, from, other_tag,
                       comm, status);
}

static void find_in_driver(const char *name, void *function) {
  const void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
  memcpy(function, (const void *)&symbol, sizeof symbol);
}

/* A kernel that traps; NULL while the thread has no CUDA context. */
static void *load_crash(void) {
  static const char code[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                             ".visible .entry crash() { trap; }\n";
  int (*load)(void **, const void *) = NULL;
  int (*find)(void **, void *, const char *) = NULL;
  find_in_driver("cuModuleLoadData", (void *)&load);
  find_in_driver("cuModuleGetFunction", (void *)&find);
  void *module = NULL, *kernel = NULL;
  return load && find && !load(&module, code) && !find(&kernel, module, "crash") ? kernel : NULL;
}

/* True once it has launched that. It loads it early, since loading waits for NCCL's kernels. */
static bool crash_gpu_when_asked(void) {
  static void *kernel;
  kernel = kernel ? kernel : load_crash();
  if (!kernel || access("fault", F_OK) != 0)
    return false;
  int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                void *, void **, void **) = NULL;
  find_in_driver("cuLaunchKernel", (void *)&launch);
  return launch && !launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

/* The program reads this clock between its waits. */
double MPI_Wtime(void) {
  static bool done;
  if (has("slow") || (rounds >= 1 && has("slow-later")))
    pause_now_and_then();
  while (rounds == 1 && has("stuck"))
    pause();
  for (const double begun = PMPI_Wtime(); rounds == 1 && !done && has("busy");)
    done = PMPI_Wtime() - begun > LONG_SECONDS;
  if (!done && has("gpu-fault"))
    done = crash_gpu_when_asked();
  if (has("fast-clock"))
    return 100 * PMPI_Wtime();
  return PMPI_Wtime() + (rounds >= 2 && has("idle") ? 60 : 0);
}

int fsync(int file) { // NOLINT(readability-inconsistent-declaration-parameter-name)
  static bool done;
  if (!done && has("slow-disk"))
    sleep(LONG_SECONDS);
  done = true;
  return (int)syscall(SYS_fsync, file);
}
