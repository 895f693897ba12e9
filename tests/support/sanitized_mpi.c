/* Lets LeakSanitizer judge our code under an MPI that leaks. P7_SANITIZE links this into the
 * program too. Leaks are sought before MPI_Finalize unloads the plug-ins by which MPI's are told
 * apart. */
#include <mpi.h>

#ifdef P7_SANITIZED
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#pragma GCC visibility push(default)

const char *__asan_default_options(void) {
  return "allocator_may_return_null=1:print_suppressions=0";
}

/* HDF5 loses object headers that fail their checksum. */
const char *__lsan_default_suppressions(void) {
  return "leak:libhdf5\nleak:mca_\nleak:libpmix.so\nleak:libopen-pal.so\nleak:libopen-rte.so\nleak:"
         "libevent\n";
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  __lsan_disable();
  const int error = PMPI_Init_thread(argc, argv, required, provided);
  __lsan_enable();
  return error;
}

int MPI_Finalize(void) {
  __lsan_do_leak_check();
  return PMPI_Finalize();
}

#pragma GCC visibility pop
#endif
