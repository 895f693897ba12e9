#include "solver/backend/topology.h"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

const char *p7_nearness_name(p7_nearness near) {
  static const char *const names[] = {"unknown", "yes", "partly", "no"};
  return names[near];
}

/* Cores alone, from what Linux publishes: the x86 probe would visit every core in turn. */
static bool load_cores(hwloc_topology_t topology) {
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  return hwloc_topology_load(topology) == 0;
}

/* Under OMP_PROC_BIND the calling thread is already pinned to the first of the rank's places. */
static void find_binding(hwloc_topology_t topology, hwloc_bitmap_t bound) {
  if (hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD) != 0)
    hwloc_bitmap_copy(bound, hwloc_topology_get_allowed_cpuset(topology));
  for (int place = 0; place < omp_get_num_places(); place++) {
    int numbers[P7_MAX_CORES];
    const int count = omp_get_place_num_procs(place);
    if (count > P7_MAX_CORES)
      continue;
    omp_get_place_proc_ids(place, numbers);
    for (int k = 0; k < count; k++)
      hwloc_bitmap_set(bound, (unsigned)numbers[k]);
  }
}

static void mark_cores(hwloc_topology_t topology, hwloc_const_bitmap_t bound, p7_cores *cores) {
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  cores->allowed = (int)hwloc_get_nbobjs_by_depth(topology, depth);
  hwloc_obj_t core = NULL;
  while ((core = hwloc_get_next_obj_covering_cpuset_by_depth(topology, bound, depth, core)))
    cores->held[hwloc_bitmap_first(core->complete_cpuset) % P7_MAX_CORES] = 1;
  if (hwloc_bitmap_list_snprintf(cores->list, sizeof cores->list, bound) >= P7_CORES_SIZE)
    memcpy(cores->list + P7_CORES_SIZE - sizeof "...", "...", sizeof "...");
}

static p7_nearness judge_nearness(hwloc_const_bitmap_t bound, const char *bus_id) {
  char path[128];
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpus", bus_id);
  hwloc_bitmap_t local = hwloc_bitmap_alloc();
  p7_nearness near = P7_NEAR_UNKNOWN;
  if (local && hwloc_linux_read_path_as_cpumask(path, local) == 0 && !hwloc_bitmap_iszero(local)) {
    near = hwloc_bitmap_intersects(bound, local) ? P7_NEAR_PARTLY : P7_NEAR_NO;
    if (hwloc_bitmap_isincluded(bound, local))
      near = P7_NEAR_YES;
  }
  hwloc_bitmap_free(local);
  return near;
}

typedef struct {
  hwloc_topology_t topology;
  hwloc_bitmap_t bound;
} machine;

static bool machine_open(machine *m) {
  *m = (machine){.bound = hwloc_bitmap_alloc()};
  if (!m->bound || hwloc_topology_init(&m->topology) != 0 || !load_cores(m->topology))
    return false;
  find_binding(m->topology, m->bound);
  return true;
}

static void machine_close(machine *m) {
  if (m->topology)
    hwloc_topology_destroy(m->topology);
  hwloc_bitmap_free(m->bound);
}

void p7_cores_survey(p7_context *ctx, const char *bus_id, p7_cores *cores) {
  *cores = (p7_cores){.list = "unknown"};
  machine m;
  if (machine_open(&m)) {
    mark_cores(m.topology, m.bound, cores);
    if (bus_id)
      cores->near = judge_nearness(m.bound, bus_id);
  } else {
    p7_log(ctx, P7_LOG_WARNING,
           "hwloc could not list the cores, so each rank runs one thread; --threads sets more");
  }
  machine_close(&m);
}

void p7_cores_judge(const p7_inventory *inventory, p7_nearness *near) {
  machine m;
  if (machine_open(&m))
    for (int k = 0; k < inventory->count; k++)
      near[k] = judge_nearness(m.bound, inventory->cards[k].bus_id);
  machine_close(&m);
}

int p7_cores_share(const p7_cores *cores, const int claims[P7_MAX_CORES], double limit) {
  double share = 0;
  for (int c = 0; c < P7_MAX_CORES; c++)
    if (cores->held[c])
      share += 1.0 / claims[c];
  const double rounding = 1e-9; /* six sixths are one */
  return (int)fmax(1, fmin(share, limit) + rounding);
}
