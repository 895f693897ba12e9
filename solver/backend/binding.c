#include "solver/backend/binding.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const p7_view *view;
  int rank;
  int device;
  bool visited;
} member;

/* The ranks of one host, by node-local rank. */
typedef struct {
  member *members;
  int count;
} host;

static const p7_uuid *gpu_of(const member *m) {
  return &m->view->gpus[m->device];
}

static bool is_same(const p7_uuid *a, const p7_uuid *b) {
  return !memcmp(a, b, sizeof *a);
}

static int load_of(const host *h, const p7_uuid *gpu) {
  int load = 0;
  for (int k = 0; k < h->count; k++)
    load += is_same(gpu_of(&h->members[k]), gpu);
  return load;
}

int p7_binding_deal(long place, long ranks, int devices) {
  return (int)(ranks > devices ? place * devices / ranks : place % devices);
}

static void deal(host *h) {
  for (int k = 0; k < h->count; k++) {
    const p7_view *view = h->members[k].view;
    int before = 0;
    int alike = 0;
    for (int j = 0; j < h->count; j++) {
      const p7_view *other = h->members[j].view;
      const bool same = other->count == view->count &&
                        !memcmp(other->gpus, view->gpus, (size_t)view->count * sizeof(p7_uuid));
      alike += same;
      before += same && j < k;
    }
    h->members[k].device = p7_binding_deal(before, alike, view->count);
  }
}

/* An augmenting path: takes one rank off `gpu` by a chain of moves that ends on a GPU holding fewer
 * than `limit` ranks. */
static bool relieve(host *h, const p7_uuid *gpu, int limit) {
  if (load_of(h, gpu) < limit)
    return true;
  for (int k = 0; k < h->count; k++)
    if (is_same(gpu_of(&h->members[k]), gpu)) {
      if (h->members[k].visited)
        return false;
      h->members[k].visited = true;
    }
  for (member *m = h->members; m < h->members + h->count; m++)
    for (int device = 0; is_same(gpu_of(m), gpu) && device < m->view->count; device++)
      if (relieve(h, &m->view->gpus[device], limit)) {
        m->device = device;
        return true;
      }
  return false;
}

static bool leads_its_gpu(const host *h, const member *m) {
  const member *first = h->members;
  while (!is_same(gpu_of(first), gpu_of(m)))
    first++;
  return first == m;
}

/* Each move lowers the sum of the squared loads, so this ends. */
static void balance(host *h) {
  for (int k = 0; k < h->count; k++) {
    const p7_uuid *gpu = gpu_of(&h->members[k]);
    const int load = load_of(h, gpu);
    if (load == 1 || !leads_its_gpu(h, &h->members[k]))
      continue;
    for (int j = 0; j < h->count; j++)
      h->members[j].visited = false;
    if (relieve(h, gpu, load - 1))
      k = -1;
  }
}

/* -1 if the GPU is not in the view. */
static int number_of(const p7_view *view, const p7_uuid *gpu) {
  for (int device = 0; device < view->count; device++)
    if (is_same(&view->gpus[device], gpu))
      return device;
  return -1;
}

static int closeness(const member *m, int device) {
  const p7_nearness near = m->view->near[device];
  return near == P7_NEAR_YES ? 2 : near == P7_NEAR_PARTLY;
}

/* Takes `device` if that is nearer and less loaded, or trades for it if that brings the two ranks
 * nearer in sum. Neither unbalances the loads. */
static bool approach(host *h, member *m, int device) {
  const p7_uuid *gpu = &m->view->gpus[device];
  const int gain = closeness(m, device) - closeness(m, m->device);
  if (gain <= 0)
    return false;
  bool taken = load_of(h, gpu) < load_of(h, gpu_of(m));
  for (member *other = h->members; !taken && other < h->members + h->count; other++) {
    const int offered = number_of(other->view, gpu_of(m));
    taken = is_same(gpu_of(other), gpu) && offered >= 0 &&
            gain + closeness(other, offered) > closeness(other, other->device);
    if (taken)
      other->device = offered;
  }
  if (taken)
    m->device = device;
  return taken;
}

/* Launchers deal ranks over sockets in turn, and hosts may number their GPUs against the sockets.
 * Each step raises the sum of the closenesses, so this ends. */
static void draw_near(host *h) {
  for (bool moved = true; moved;) {
    moved = false;
    for (member *m = h->members; m < h->members + h->count; m++)
      for (int device = 0; device < m->view->count; device++)
        moved |= approach(h, m, device);
  }
}

/* A map shorter than the host's ranks starts over. */
static void follow_map(p7_context *ctx, host *h, const char *map) {
  const char *next = map;
  for (int k = 0; k < h->count || *next; k++) {
    char *end = NULL;
    const char *word = *next ? next : map;
    const long device = strtol(word, &end, 10);
    if (!isdigit((unsigned char)*word) || (*end && (*end != ',' || !end[1]))) {
      p7_fail(ctx, P7_BAD_INPUT, "--gpu-map %s is not a list of device numbers such as 0,1,3,2",
              map);
      return;
    }
    next = *end ? end + 1 : end;
    if (k >= h->count)
      continue;
    member *m = &h->members[k];
    if (device >= m->view->count) {
      p7_fail(ctx, P7_BAD_INPUT, "--gpu-map gives rank %d device %ld, but its last device is %d",
              m->rank, device, m->view->count - 1);
      return;
    }
    m->device = (int)device;
  }
}

static p7_binding conclude(const host *h, const member *me, bool share) {
  p7_binding binding = {me->device, me->rank, share ? load_of(h, gpu_of(me)) : 1, false};
  for (const member *m = h->members; m < h->members + h->count; m++) {
    if (!share && is_same(gpu_of(m), gpu_of(me)))
      binding.leader = P7_MIN(binding.leader, m->rank);
    binding.hidden_peers |= number_of(me->view, gpu_of(m)) < 0;
  }
  return binding;
}

p7_binding p7_binding_choose(p7_context *ctx, const p7_view *views, int ranks, int rank,
                             const p7_platform_settings *settings) {
  host h = {.members = calloc((size_t)ranks, sizeof(member))};
  if (!h.members) {
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory on rank %d at the start", rank);
    return (p7_binding){0};
  }
  int local_rank = 0;
  for (int r = 0; r < ranks; r++)
    if (views[r].host == views[rank].host) {
      h.members[h.count++] = (member){.view = &views[r], .rank = r};
      local_rank += r < rank;
    }
  if (settings->gpu_map[0]) {
    follow_map(ctx, &h, settings->gpu_map);
  } else {
    deal(&h);
    balance(&h);
    draw_near(&h);
  }
  const p7_binding binding = conclude(&h, &h.members[local_rank], settings->share_gpu);
  free(h.members);
  return binding;
}
