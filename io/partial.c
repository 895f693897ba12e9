/* The partial file of NAME is NAME.HOST-PROCESS.partial. Its name thus tells whether its writer is
 * still alive, without a lock, which would be in MPI-IO's way on NFS. */
#include "io/partial.h"

#include "io/striping.h"
#include "solver/base/comm.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
  LONGEST_STEM = NAME_MAX - 64,     /* leaves room for our ending, and for MPI-IO's after it */
  ABANDONED_SECONDS = 24 * 60 * 60, /* no write on another host pauses as long */
  READER_POLL_MICROSECONDS = 20000
};

static struct {
  atomic_bool open; /* publishes the name */
  p7_path name;
} current;

bool p7_partial_is_open(void) {
  return current.open;
}

void p7_partial_abandon(void) {
  if (current.open)
    unlink(current.name.text);
}

static void make_current(const p7_partial *partial) {
  current.name = partial->name;
  current.open = true;
}

void p7_partial_fail(const p7_partial *partial) {
  p7_fail(partial->ctx, P7_ERROR, "cannot write %s: %s", partial->path, strerror(errno));
}

/* Of the host and of the container in it, within which a process has its number. */
static unsigned host_hash(void) {
  char host[HOST_NAME_MAX + 1] = "";
  struct stat container = {0};
  gethostname(host, sizeof host - 1);
  stat("/proc/self/ns/pid", &container);
  uint64_t hash = container.st_ino;
  for (const char *c = host; *c; c++)
    hash = p7_hash(hash + (unsigned char)*c);
  return (unsigned)hash;
}

/* What the names of all partial files of `path` begin with. */
static p7_path stem_of(p7_context *ctx, const char *path) {
  const p7_path target = p7_path_target(path);
  const int folder = (int)(p7_path_name(target.text) - target.text);
  return p7_path_format(ctx, "%.*s.", folder + LONGEST_STEM, target.text);
}

/* A process that has ended but not been waited for still takes signals, but has no program. */
static bool has_ended(pid_t process) {
  if (kill(process, 0))
    return errno == ESRCH;
  char program[64];
  snprintf(program, sizeof program, "/proc/%d/exe", (int)process);
  return access(program, F_OK) && errno == ENOENT && !access("/proc/self/exe", F_OK);
}

/* `tag` is what follows the stem in the name. */
static bool is_abandoned(DIR *folder, const char *name, const char *tag) {
  char *end = NULL;
  const unsigned long host = strtoul(tag, &end, 16);
  if (end != tag + 2 * sizeof(unsigned) || *end != '-')
    return false;
  const long process = strtol(end + 1, &end, 10);
  struct stat facts;
  if (strncmp(end, P7_PARTIAL_ENDING, strlen(P7_PARTIAL_ENDING)) != 0 ||
      fstatat(dirfd(folder), name, &facts, 0))
    return false;
  return host == host_hash() ? has_ended((pid_t)process)
                             : difftime(time(NULL), facts.st_mtime) > ABANDONED_SECONDS;
}

static void remove_abandoned(p7_context *ctx, const char *path) {
  const p7_path stem = stem_of(ctx, path);
  const char *start = p7_path_name(stem.text);
  DIR *folder = opendir(p7_path_folder(stem.text).text);
  if (!folder)
    return;
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (!strncmp(entry->d_name, start, strlen(start)) &&
        is_abandoned(folder, entry->d_name, entry->d_name + strlen(start)))
      unlinkat(dirfd(folder), entry->d_name, 0);
  closedir(folder);
}

/* Returns the permissions of the file that is to be replaced; 0 if there is none. */
static mode_t check_replaceable(const p7_partial *partial) {
  struct stat facts;
  if (stat(partial->path, &facts)) {
    if (errno != ENOENT)
      p7_partial_fail(partial);
    return 0;
  }
  if (S_ISDIR(facts.st_mode) || p7_path_is_stream(partial->path))
    p7_fail(partial->ctx, P7_ERROR, "cannot write %s: it is not a regular file", partial->path);
  if (p7_path_is_protected(partial->path))
    p7_fail(partial->ctx, P7_ERROR, "cannot write %s: it is read-only", partial->path);
  return facts.st_mode & ACCESSPERMS;
}

static p7_partial create(p7_context *ctx, const char *path, int writers) {
  const p7_partial partial = {ctx, path,
                              p7_path_format(ctx, "%s%08x-%d" P7_PARTIAL_ENDING,
                                             stem_of(ctx, path).text, host_hash(), (int)getpid())};
  const mode_t mode = check_replaceable(&partial);
  if (!p7_ok(ctx))
    return partial;
  make_current(&partial);
  unlink(partial.name.text); /* of a dead process that had our number */
  const char *name = partial.name.text;
  const bool made = p7_create_striped(p7_path_folder(name).text, name, writers);
  const int file = open(name, O_WRONLY | (made ? O_NOFOLLOW : O_CREAT | O_EXCL), DEFFILEMODE);
  if (file >= 0 && mode)
    fchmod(file, mode);
  if (file < 0 || close(file))
    p7_partial_fail(&partial);
  return partial;
}

p7_partial p7_partial_begin(p7_context *ctx, const char *path) {
  p7_partial partial =
      ctx->rank == 0 ? create(ctx, path, ctx->ranks) : (p7_partial){ctx, path, {""}};
  if (p7_agree(ctx)) {
    MPI_Bcast(&partial.name, sizeof partial.name, MPI_BYTE, 0, ctx->comm);
    if (ctx->rank > 0)
      make_current(&partial);
  }
  return partial;
}

void p7_partial_reserve(const p7_partial *partial, int64_t bytes) {
  if (!p7_ok(partial->ctx))
    return;
  const int file = open(partial->name.text, O_WRONLY);
  /* Unlike posix_fallocate, this never falls back on writing every block. */
  if (file < 0 || (TEMP_FAILURE_RETRY(fallocate(file, 0, 0, bytes)) &&
                   (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)))
    p7_partial_fail(partial);
  if (file >= 0)
    close(file);
}

/* Opened for reading, so that closing it takes no write error away from the flush. */
void p7_partial_start_flush(const p7_partial *partial) {
  const int file = open(partial->name.text, O_RDONLY);
  if (file < 0)
    return;
  sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
  close(file);
}

/* EINVAL: the file system has no such operation. */
static bool synchronize(const char *path, int flags) {
  const int file = open(path, flags);
  if (file < 0)
    return false;
  const bool done = !fsync(file) || errno == EINVAL;
  return !close(file) && done;
}

void p7_partial_flush(const p7_partial *partial) {
  if (p7_ok(partial->ctx) && !synchronize(partial->name.text, O_WRONLY))
    p7_partial_fail(partial);
}

static void publish(const p7_partial *partial) {
  check_replaceable(partial);
  if (p7_ok(partial->ctx) && rename(partial->name.text, p7_path_target(partial->path).text))
    p7_partial_fail(partial);
  if (p7_ok(partial->ctx)) /* so that the new name is on the disk before an older checkpoint goes */
    synchronize(p7_path_folder(partial->name.text).text, O_RDONLY);
  else
    unlink(partial->name.text);
}

void p7_partial_finish(const p7_partial *partial) {
  if (partial->ctx->rank == 0)
    publish(partial);
  current.open = false;
  p7_agree(partial->ctx);
}

void p7_partial_probe(p7_context *ctx, const char *path) {
  if (ctx->rank == 0)
    remove_abandoned(ctx, path);
  const p7_partial partial = p7_partial_begin(ctx, path);
  if (ctx->rank == 0)
    p7_partial_reserve(&partial, 1);
  if (p7_ok(ctx) && access(partial.name.text, W_OK))
    p7_fail(ctx, P7_ERROR,
            "rank %d cannot write %s: %s; the folder must be one that all ranks share",
            ctx->caller_rank, path, strerror(errno));
  p7_agree(ctx);
  if (ctx->rank == 0)
    unlink(partial.name.text);
  current.open = false;
}

/* A descriptor is written from where it stands, so that a log keeps its lines. */
static int open_stream(const char *path, bool (*gives_up)(void)) {
  const int descriptor = p7_path_descriptor(path);
  if (descriptor >= 0)
    return fflush(stdout) ? -1 : dup(descriptor);
  int file = -1;
  struct stat facts;
  while ((file = open(path, O_WRONLY | O_NONBLOCK)) < 0 && errno == ENXIO && !stat(path, &facts) &&
         S_ISFIFO(facts.st_mode) && !(gives_up && gives_up()))
    usleep(READER_POLL_MICROSECONDS);
  if (file >= 0)
    fcntl(file, F_SETFL, 0);
  else if (errno == ENXIO)
    errno = EPIPE;
  return file;
}

static void print_and_close(const p7_partial *partial, FILE *file, p7_print_function *print,
                            const void *content) {
  const bool printed = file && print(file, content);
  if (!file || fclose(file) || !printed)
    p7_partial_fail(partial);
}

void p7_text_write(p7_context *ctx, const char *path, p7_print_function *print, const void *content,
                   bool (*gives_up)(void)) {
  if (!p7_ok(ctx))
    return;
  if (p7_path_is_stream(path)) {
    const int stream = open_stream(path, gives_up);
    print_and_close(&(p7_partial){ctx, path, {""}}, stream < 0 ? NULL : fdopen(stream, "w"), print,
                    content);
    return;
  }
  const p7_partial partial = create(ctx, path, 1);
  if (p7_ok(ctx))
    print_and_close(&partial, fopen(partial.name.text, "w"), print, content);
  p7_partial_flush(&partial);
  publish(&partial);
  current.open = false;
}
