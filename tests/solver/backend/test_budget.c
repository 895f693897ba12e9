/* Limits of described systems, and the caps and thread counts that follow from them. */
#include "solver/backend/budget.h"
#include "solver/backend/topology.h"
#include "tests/support/harness.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define GB INT64_C(1000000000)

static const p7_size automatic = {.value = P7_AUTO};

static void put(const char *root, const char *name, const char *text) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static int create_system(void **state) {
  char *root = strdup("/tmp/p7-system-XXXXXX");
  *state = root;
  if (!root || !mkdtemp(root))
    return -1;
  put(root, "proc/meminfo", "MemTotal:  64000000 kB\nMemFree:  9 kB\nMemAvailable:  50000000 kB\n");
  return 0;
}

static int remove_system(void **state) {
  const int failed = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  free(*state);
  return failed;
}

static void without_cgroups_the_kernel_decides(void **state) {
  assert_int_equal(p7_quota_memory(*state).total, 65536000000);
  assert_int_equal(p7_quota_memory(*state).available, 51200000000);
  assert_true(isinf(p7_quota_cores(*state)));
}

static void a_slurm_job_limits_its_tasks_in_version_2(void **state) {
  const char *root = *state;
  put(root, "proc/self/cgroup", "0::/slurm/job_7/task_0\n");
  put(root, "sys/fs/cgroup/slurm/job_7/task_0/memory.max", "max\n");
  put(root, "sys/fs/cgroup/slurm/job_7/task_0/cpu.max", "max 100000\n");
  put(root, "sys/fs/cgroup/slurm/job_7/memory.max", "8000000000\n");
  put(root, "sys/fs/cgroup/slurm/job_7/memory.current", "5000000000\n");
  put(root, "sys/fs/cgroup/slurm/job_7/memory.stat",
      "anon 1\ninactive_file 3000000000\nactive_file 1000000000\n");
  put(root, "sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
  assert_int_equal(p7_quota_memory(root).total, 8 * GB);
  assert_int_equal(p7_quota_memory(root).available, 7 * GB);
  assert_close(p7_quota_cores(root), 2.5, 0);
}

static void a_container_sees_its_group_at_the_top_in_version_1(void **state) {
  const char *root = *state;
  put(root, "proc/self/cgroup", "5:cpuset:/x\n4:memory:/docker/1f\n3:cpuacct,cpu:/c\n0::/\n");
  put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000000\n");
  put(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "3000000000\n");
  put(root, "sys/fs/cgroup/memory/memory.stat",
      "inactive_file 5\ntotal_inactive_file 2000000000\n");
  put(root, "sys/fs/cgroup/memory/docker/memory.limit_in_bytes", "9223372036854771712\n");
  put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  put(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put(root, "sys/fs/cgroup/cpu/c/cpu.cfs_quota_us", "150000\n");
  put(root, "sys/fs/cgroup/cpu/c/cpu.cfs_period_us", "50000\n");
  assert_int_equal(p7_quota_memory(root).total, 4 * GB);
  assert_int_equal(p7_quota_memory(root).available, 3 * GB);
  assert_close(p7_quota_cores(root), 3, 0);
}

static void an_address_space_limit_counts_what_is_mapped(void **state) {
  struct rlimit before;
  assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
  if (before.rlim_cur != RLIM_INFINITY)
    skip();
  const int64_t limit = INT64_C(1) << 60;
  put(*state, "proc/self/status", "VmPeak:\t 900 kB\nVmSize:\t 500 kB\n");
  setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)limit, before.rlim_max});
  const p7_host_memory memory = p7_quota_memory(*state);
  setrlimit(RLIMIT_AS, &before);
  assert_int_equal(memory.mappable, limit - 512000);
}

static void the_host_never_promises_more_than_is_free(void **state) {
  (void)state;
  p7_host_memory memory = {.total = 100 * GB, .available = 40 * GB, .mappable = INT64_MAX};
  const int64_t share = p7_budget_host(&memory, 4, 1, automatic, automatic).cap;
  assert_in_range(share, 9 * GB, 10 * GB - 1);
  assert_int_equal(p7_budget_host(&memory, 4, 1, (p7_size){1e30, false}, automatic).cap, share);
  assert_int_equal(p7_budget_host(&memory, 4, 1, (p7_size){5, true}, automatic).cap, 5 * GB);
  assert_int_equal(p7_budget_host(&memory, 4, 1, automatic, (p7_size){20, true}).cap, 5 * GB);
  assert_int_equal(p7_budget_host(&memory, 4, 1, automatic, (p7_size){50, true}).cap, 0);
  memory.mappable = 2 * GB;
  assert_in_range(p7_budget_host(&memory, 4, 8, automatic, automatic).cap, GB, 2 * GB - 1);
}

static void sharers_divide_what_is_free_on_a_card(void **state) {
  (void)state;
  const p7_card card = {.bytes = 80 * GB, .resident_threads = INT64_C(132) * 2048};
  const p7_allowance alone = p7_budget_gpu(&card, 79 * GB, 1, 0, automatic, automatic);
  assert_in_range(alone.reserve, GB / 4, GB);
  assert_int_equal(alone.cap + alone.reserve, 79 * GB);
  const p7_allowance crowded = p7_budget_gpu(&card, 11 * GB, 8, 0, automatic, automatic);
  assert_in_range(crowded.cap, GB / 2, (11 * GB - 8 * (GB / 4)) / 8);
  const p7_allowance connected = p7_budget_gpu(&card, 79 * GB, 1, GB, automatic, automatic);
  assert_int_equal(connected.reserve, alone.reserve + GB);
  assert_int_equal(connected.cap, alone.cap - GB);
  assert_int_equal(p7_budget_gpu(&card, 79 * GB, 1, GB, automatic, (p7_size){0}).cap, 78 * GB);
  const p7_size most = {75, true};
  assert_int_equal(p7_budget_gpu(&card, 11 * GB, 1, 0, most, automatic).cap, 60 * GB);
  assert_int_equal(p7_budget_gpu(&card, 11 * GB, 2, 0, most, (p7_size){1e9, false}).cap, 5 * GB);
  assert_int_equal(p7_budget_gpu(&card, GB / 10, 1, 0, automatic, automatic).cap, 0);
}

static int share_of(int held, int holders, double limit) {
  p7_cores cores = {0};
  int claims[P7_MAX_CORES] = {0};
  for (int c = 0; c < held; c++) {
    cores.held[c + 3] = 1;
    claims[c + 3] = holders;
  }
  return p7_cores_share(&cores, claims, limit);
}

static void threads_follow_the_share_of_the_cores(void **state) {
  (void)state;
  for (int held = 0; held <= 48; held++)
    for (int holders = 1; holders <= 12; holders++)
      assert_int_equal(share_of(held, holders, INFINITY), P7_MAX(1, held / holders));
  assert_int_equal(share_of(64, 2, 2.5), 2);
  assert_int_equal(share_of(64, 2, 0.25), 1);
}

#define ON_A_SYSTEM(test) cmocka_unit_test_setup_teardown(test, create_system, remove_system)

P7_SUITE(budget, ON_A_SYSTEM(without_cgroups_the_kernel_decides),
         ON_A_SYSTEM(a_slurm_job_limits_its_tasks_in_version_2),
         ON_A_SYSTEM(a_container_sees_its_group_at_the_top_in_version_1),
         ON_A_SYSTEM(an_address_space_limit_counts_what_is_mapped),
         cmocka_unit_test(the_host_never_promises_more_than_is_free),
         cmocka_unit_test(sharers_divide_what_is_free_on_a_card),
         cmocka_unit_test(threads_follow_the_share_of_the_cores))
