/* Preloaded by test_checkpoints.py: gives the folder `saved` the fault that P7_FAULT names.
 *
 *   read-only      no file can be created, not even by root
 *   full           reserving more than a few blocks fails
 *   full-on-write  nothing can be reserved, and writing vectors beyond a few blocks fails
 *   full-on-flush  nothing can be reserved, and fsync fails, as on NFS
 *   slow           fsync takes seconds
 *   no-locks       flock and fcntl's locks fail */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FREE_BYTES = 1 << 16 };

static bool is_set(const char *fault) {
  const char *chosen = getenv("P7_FAULT");
  return chosen && !strcmp(chosen, fault);
}

static bool strikes(int file, const char *fault, int error) {
  char link[32];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (!is_set(fault) || readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/saved/"))
    return false;
  errno = error;
  return true;
}

int faulty_open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  if (!is_set("read-only") || !(flags & O_CREAT) || !strstr(path, "saved/"))
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  errno = EACCES;
  return -1;
}

int faulty_fallocate(int file, int mode, off_t offset, off_t length) {
  if ((length > FREE_BYTES && strikes(file, "full", ENOSPC)) ||
      strikes(file, "full-on-write", EOPNOTSUPP) || strikes(file, "full-on-flush", EOPNOTSUPP))
    return -1;
  return (int)syscall(SYS_fallocate, file, mode, offset, length);
}

ssize_t faulty_pwrite(int file, const void *data, size_t bytes, off_t offset) {
  if (bytes > 4096 && offset > FREE_BYTES && strikes(file, "full-on-write", ENOSPC))
    return -1;
  return syscall(SYS_pwrite64, file, data, bytes, offset);
}

ssize_t faulty_pwritev(int file, const struct iovec *parts, int count, off_t offset) {
  if (offset > FREE_BYTES && strikes(file, "full-on-write", ENOSPC))
    return -1;
  return syscall(SYS_pwritev, file, parts, count, offset, 0);
}

int faulty_fsync(int file) {
  for (int tenth = 0; tenth < 15 && strikes(file, "slow", 0); tenth++)
    usleep(100000);
  return strikes(file, "full-on-flush", ENOSPC) ? -1 : (int)syscall(SYS_fsync, file);
}

int faulty_flock(int file, int operation) {
  return strikes(file, "no-locks", ENOLCK) ? -1 : (int)syscall(SYS_flock, file, operation);
}

int faulty_fcntl(int file, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);
  if ((command == F_SETLK || command == F_SETLKW) && strikes(file, "no-locks", ENOLCK))
    return -1;
  return (int)syscall(SYS_fcntl, file, command, argument);
}

#define REPLACE(name, by) __asm__(".globl " #name "\n.set " #name ", " #by)
REPLACE(open, faulty_open);
REPLACE(fallocate, faulty_fallocate);
REPLACE(pwrite, faulty_pwrite);
REPLACE(pwrite64, faulty_pwrite);
REPLACE(pwritev, faulty_pwritev);
REPLACE(fsync, faulty_fsync);
REPLACE(flock, faulty_flock);
REPLACE(fcntl, faulty_fcntl);
