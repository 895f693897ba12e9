#include "solver/backend/quota.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { ABSENT = -1, KIB = 1024 };

/* The rest of the first line of folder/name that holds `key`, to be freed; or NULL. */
static char *read_after(const char *folder, const char *name, const char *key, bool at_start) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file)
    return NULL;
  char *rest = NULL;
  char line[PATH_MAX];
  while (!rest && fgets(line, sizeof line, file)) {
    const char *found = strstr(line, key);
    if (found && (!at_start || found == line))
      rest = strndup(found + strlen(key), strcspn(found + strlen(key), "\n"));
  }
  fclose(file);
  return rest;
}

/* The first number after `key`. Linux writes "max" or -1 for no limit: these are ABSENT too. */
static int64_t read_number(const char *folder, const char *name, const char *key) {
  char *text = read_after(folder, name, key, true);
  if (!text)
    return ABSENT;
  const char *word = text + strspn(text, " \t");
  const int64_t number = isdigit((unsigned char)*word) ? strtoll(word, NULL, 10) : ABSENT;
  free(text);
  return number;
}

/* This process's group in the hierarchy of a version 1 controller, or in version 2's (""). */
static char *find_group(const char *root, const char *controller) {
  static const char *const forms[] = {":%s:", ":%s,", ",%s:", ",%s,"};
  for (int k = 0; k < P7_COUNT_OF(forms); k++) {
    char key[32];
    snprintf(key, sizeof key, forms[k], controller);
    char *rest = read_after(root, "proc/self/cgroup", key, false);
    if (rest)
      return rest;
  }
  return NULL;
}

/* Visits the process's group and all above it: any may hold the limit. In a container only the top
 * one exists. */
static void visit_groups(const char *root, const char *controller,
                         void (*visit)(const char *folder, void *state), void *state) {
  char *line = find_group(root, controller);
  char *group = line ? strchr(line, '/') : NULL;
  while (group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controller, group);
    visit(folder, state);
    char *slash = strrchr(group, '/');
    if (!slash)
      break;
    *slash = '\0';
  }
  free(line);
}

/* A group's usage counts the page cache, which the kernel gives back. */
static void obey_limit(p7_host_memory *memory, const char *folder, const char *limit_file,
                       const char *usage_file, const char *const cache_keys[2]) {
  const int64_t limit = read_number(folder, limit_file, "");
  if (limit == ABSENT || limit > INT64_MAX / 2)
    return;
  int64_t used = read_number(folder, usage_file, "");
  for (int k = 0; k < 2; k++) {
    const int64_t cached = read_number(folder, "memory.stat", cache_keys[k]);
    used -= P7_MAX(cached, 0);
  }
  memory->total = P7_MIN(memory->total, limit);
  memory->available = P7_MIN(memory->available, limit - P7_MAX(used, 0));
}

static void obey_memory_group(const char *folder, void *memory) {
  static const char *const cache_v1[] = {"total_inactive_file ", "total_active_file "};
  static const char *const cache_v2[] = {"inactive_file ", "active_file "};
  obey_limit(memory, folder, "memory.limit_in_bytes", "memory.usage_in_bytes", cache_v1);
  obey_limit(memory, folder, "memory.max", "memory.current", cache_v2);
  obey_limit(memory, folder, "memory.high", "memory.current", cache_v2);
}

static int64_t left_under(const char *root, int resource, const char *usage_key) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX)
    return INT64_MAX;
  const int64_t used = read_number(root, "proc/self/status", usage_key);
  return (int64_t)limit.rlim_cur - KIB * P7_MAX(used, 0);
}

static int64_t read_meminfo(const char *root, const char *key) {
  const int64_t kibibytes = read_number(root, "proc/meminfo", key);
  return kibibytes == ABSENT ? INT64_MAX : KIB * kibibytes;
}

p7_host_memory p7_quota_memory(const char *root) {
  const int64_t addresses = left_under(root, RLIMIT_AS, "VmSize:");
  const int64_t data = left_under(root, RLIMIT_DATA, "VmData:");
  p7_host_memory memory = {read_meminfo(root, "MemTotal:"), read_meminfo(root, "MemAvailable:"),
                           P7_MIN(addresses, data)};
  visit_groups(root, "", obey_memory_group, &memory);
  visit_groups(root, "memory", obey_memory_group, &memory);
  return memory;
}

static void obey_cpu_group(const char *folder, void *state) {
  double *cores = state;
  int64_t time = read_number(folder, "cpu.cfs_quota_us", "");
  int64_t period = read_number(folder, "cpu.cfs_period_us", "");
  char *both = read_after(folder, "cpu.max", "", true);
  if (both) {
    char *end = NULL;
    time = strtoll(both, &end, 10);
    period = strtoll(end, NULL, 10);
    free(both);
  }
  if (time > 0 && period > 0)
    *cores = fmin(*cores, (double)time / (double)period);
}

double p7_quota_cores(const char *root) {
  double cores = INFINITY;
  visit_groups(root, "", obey_cpu_group, &cores);
  visit_groups(root, "cpu", obey_cpu_group, &cores);
  return cores;
}
