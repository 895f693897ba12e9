#include "solver/backend/placement.h"

#include "solver/backend/backend.h"
#include "solver/backend/binding.h"
#include "solver/backend/connect.h"
#include "solver/backend/topology.h"
#include "solver/backend/transport_trial.h"
#include "solver/backend/transports.h"
#include "solver/base/comm.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const p7_size automatic = {.value = P7_AUTO};

/* What the steps of a start-up share. Each step is collective and begins in agreement. */
typedef struct {
  p7_placement *placement;
  p7_context *ctx;
  const p7_platform_settings *settings;
  MPI_Comm host;
  int host_ranks;
  p7_inventory inventory;
  p7_view *views; /* [ranks] */
  p7_binding binding;
  const p7_card *card; /* NULL on the CPU */
  p7_rank_binding own;
  int64_t transport_bytes; /* of the card, taken by the transports of all its ranks so far */
} startup;

static void look_around(startup *o) {
  p7_context *ctx = o->ctx;
  gethostname(o->own.host, sizeof o->own.host - 1);
  if (o->settings->backend != P7_BACKEND_CPU)
    p7_inventory_take(&o->inventory);
  o->placement->bindings = calloc((size_t)ctx->ranks, sizeof(p7_rank_binding));
  o->views = calloc((size_t)ctx->ranks, sizeof(p7_view));
  if (!o->placement->bindings || !o->views)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory on rank %d at the start", ctx->caller_rank);
}

static void choose_backend(startup *o) {
  p7_context *ctx = o->ctx;
  const char *absence = o->inventory.absence ? o->inventory.absence : "it has --backend cpu";
  const bool on_gpu = p7_all_sum(ctx, o->inventory.count) > 0;
  if (on_gpu && o->inventory.count == 0)
    p7_fail(ctx, P7_ERROR,
            "rank %d on host %s sees no GPU while other ranks do (%s): check its "
            "CUDA_VISIBLE_DEVICES and the job's GPU request, or use --backend cpu",
            ctx->caller_rank, o->own.host, absence);
  if (!on_gpu && o->settings->backend == P7_BACKEND_CUDA)
    p7_fail(ctx, P7_ERROR, "the CUDA back end was asked for, but rank %d on host %s has no GPU: %s",
            ctx->caller_rank, o->own.host, absence);
  o->placement->on_gpu = on_gpu;
  o->placement->backend_reason = o->inventory.absence;
}

/* As nvidia-smi prints it. */
static void spell_uuid(const p7_uuid *uuid, char text[P7_UUID_SIZE]) {
  int length = snprintf(text, P7_UUID_SIZE, "GPU");
  for (int k = 0; k < P7_COUNT_OF(uuid->bytes); k++) {
    const bool dash = k == 0 || (k >= 4 && k <= 10 && k % 2 == 0);
    length += snprintf(text + length, (size_t)(P7_UUID_SIZE - length), "%s%02x", dash ? "-" : "",
                       uuid->bytes[k]);
  }
}

static void choose_gpu(startup *o) {
  if (!o->placement->on_gpu)
    return;
  p7_context *ctx = o->ctx;
  p7_view view = {.host = ctx->rank, .count = o->inventory.count};
  MPI_Bcast(&view.host, 1, MPI_INT, 0, o->host);
  for (int k = 0; k < view.count; k++)
    view.gpus[k] = o->inventory.cards[k].uuid;
  if (view.count > 1 && p7_transport_early_device(view.count) < 0)
    p7_cores_judge(&o->inventory, view.near);
  MPI_Allgather(&view, sizeof view, MPI_BYTE, o->views, sizeof view, MPI_BYTE, ctx->comm);
  o->binding = p7_binding_choose(ctx, o->views, ctx->ranks, ctx->rank, o->settings);
  o->card = &o->inventory.cards[o->binding.device];
  o->placement->computes = o->binding.leader == ctx->rank;
  o->own.device = o->binding.device;
  o->own.leader = o->binding.leader;
  o->own.device_bytes = o->card->bytes;
  spell_uuid(&o->card->uuid, o->own.uuid);
  snprintf(o->own.card, sizeof o->own.card, "%s", o->card->name);
}

static p7_gpu_access find_access(const startup *o) {
  const int early = p7_transport_early_device(o->inventory.count);
  if (early >= 0 && early != o->binding.device)
    return P7_GPUS_MOVED;
  return o->binding.hidden_peers ? P7_GPUS_HIDDEN : P7_GPUS_SHARED;
}

static void point_out_unused_cores(const startup *o, const p7_cores *cores, const int *claims) {
  int claimed = 0;
  for (int c = 0; c < P7_MAX_CORES; c++)
    claimed += claims[c] > 0;
  if (claimed < cores->allowed)
    p7_log(o->ctx, P7_LOG_INFO,
           "the ranks on %s are bound to %d of its %d cores; `mpirun --bind-to none` or `srun "
           "--cpus-per-task` gives them more",
           o->own.host, claimed, cores->allowed);
}

static void share_cores(startup *o) {
  p7_cores cores;
  int claims[P7_MAX_CORES];
  p7_cores_survey(o->ctx, o->card ? o->card->bus_id : NULL, &cores);
  MPI_Allreduce(cores.held, claims, P7_MAX_CORES, MPI_INT, MPI_SUM, o->host);
  const double limit = fmin(omp_get_max_threads(), p7_quota_cores("") / o->host_ranks);
  const int asked = o->settings->threads;
  o->own.threads = asked == P7_AUTO ? p7_cores_share(&cores, claims, limit) : asked;
  o->own.near = cores.near;
  snprintf(o->own.cores, sizeof o->own.cores, "%s", cores.list);
  if (!o->card)
    point_out_unused_cores(o, &cores, claims);
}

static void open_backend(startup *o) {
  p7_context *ctx = o->ctx;
  ctx->checking = o->settings->checking;
  ctx->timers.profile = o->settings->profile;
  ctx->threads = o->own.threads;
  ctx->self_halos = o->settings->self_halos;
  if (ctx->self_halos && ctx->ranks > 1)
    p7_fail(ctx, P7_BAD_INPUT, "--self-halos is for one rank, and this run has %d", ctx->ranks);
  if (o->card && o->placement->computes)
    p7_backend_open_cuda(ctx, o->own.device);
  else
    p7_backend_open_cpu(ctx, o->own.threads);
}

static void use_ranks(p7_context *ctx, MPI_Comm comm) {
  ctx->comm = comm;
  MPI_Comm_rank(comm, &ctx->rank);
  MPI_Comm_size(comm, &ctx->ranks);
}

/* Among the computing ranks. The test's buffers and messages are no part of the run's accounts. */
static void connect_computing(startup *o) {
  p7_placement *placement = o->placement;
  p7_context *ctx = o->ctx;
  const int64_t free_before = p7_device_free_bytes(ctx);
  const double begun = MPI_Wtime();
  p7_connect(ctx, o->settings->halos, find_access(o), o->binding.sharers, placement->halo_reason);
  snprintf(placement->transport, sizeof placement->transport, "%s", ctx->transport->name);
  if (!p7_has_peers(ctx))
    return;
  placement->connect_seconds = p7_all_max(ctx, MPI_Wtime() - begun);
  o->transport_bytes = P7_MAX(free_before - p7_device_free_bytes(ctx), 0);
  ctx->arena.compute.peak = ctx->arena.host.peak = ctx->arena.phase_peak[ctx->phase] = 0;
  p7_timers_clear(&ctx->timers);
}

static void connect_ranks(startup *o) {
  p7_placement *placement = o->placement;
  p7_context *ctx = o->ctx;
  MPI_Comm all = ctx->comm;
  MPI_Comm_split(all, placement->computes ? 0 : MPI_UNDEFINED, 0, &placement->computing);
  if (!placement->on_gpu)
    return;
  if (placement->computes) {
    use_ranks(ctx, placement->computing);
    connect_computing(o);
    use_ranks(ctx, all);
    ctx->agreed = false; /* the other ranks have yet to hear of a failure */
  }
  MPI_Bcast(placement->transport, sizeof placement->transport, MPI_CHAR, 0, all);
  MPI_Bcast(placement->halo_reason, sizeof placement->halo_reason, MPI_CHAR, 0, all);
  placement->direct_halos = !strcmp(placement->transport, p7_direct_transport.name);
}

/* Between two agreements, so every sharer has its context and none has allocated. */
static void set_budgets(startup *o) {
  const p7_platform_settings *settings = o->settings;
  p7_context *ctx = o->ctx;
  const p7_host_memory memory = p7_quota_memory("");
  p7_allowance allowance =
      p7_budget_host(&memory, o->host_ranks, ctx->threads, o->card ? automatic : settings->arena,
                     o->card ? automatic : settings->reserve);
  if (ctx->device) {
    ctx->arena.host.cap = allowance.cap;
    const int sharers = o->binding.sharers;
    const bool connected = o->placement->connect_seconds > 0;
    const int64_t later = connected ? sharers * ctx->transport->later_bytes : 0;
    allowance = p7_budget_gpu(o->card, p7_device_free_bytes(ctx) + o->transport_bytes, sharers,
                              o->transport_bytes + later, settings->arena, settings->reserve);
  }
  ctx->arena.compute.cap = allowance.cap;
  o->placement->reserve_bytes = allowance.reserve;
  if (!o->card)
    o->own.device_bytes = memory.total;
  if (allowance.cap < p7_size_bytes(settings->arena, o->own.device_bytes) && o->placement->computes)
    p7_log(ctx, P7_LOG_WARNING, "--arena is more than a rank's share of what is free: using %s",
           p7_bytes(allowance.cap).text);
}

static void gather_bindings(startup *o) {
  p7_placement *placement = o->placement;
  p7_context *ctx = o->ctx;
  MPI_Allgather(&o->own, sizeof o->own, MPI_BYTE, placement->bindings, sizeof o->own, MPI_BYTE,
                ctx->comm);
  for (int r = 0; r < placement->ranks; r++)
    placement->computing_ranks += placement->bindings[r].leader == r;
  use_ranks(ctx, placement->computes ? placement->computing : MPI_COMM_SELF);
}

p7_status p7_placement_open(p7_placement *placement, p7_context *ctx,
                            const p7_platform_settings *settings) {
  static void (*const steps[])(startup *) = {look_around, choose_backend, choose_gpu,
                                             share_cores, open_backend,   connect_ranks,
                                             set_budgets, gather_bindings};
  *placement = (p7_placement){.rank = ctx->rank,
                              .ranks = ctx->ranks,
                              .computes = true,
                              .computing = MPI_COMM_NULL,
                              .transport = "host",
                              .halo_reason = "the data is in host memory"};
  startup o = {.placement = placement,
               .ctx = ctx,
               .settings = settings,
               .own = {.device = -1, .leader = ctx->rank}};
  if (!p7_agree(ctx))
    return ctx->failure.status;
  MPI_Comm_split_type(ctx->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &o.host);
  MPI_Comm_size(o.host, &o.host_ranks);
  int step = 0;
  for (; step < P7_COUNT_OF(steps) && p7_agree(ctx); step++)
    steps[step](&o);
  MPI_Comm_free(&o.host);
  free(o.views);
  if (step < P7_COUNT_OF(steps)) {
    free(placement->bindings);
    placement->bindings = NULL;
  }
  return ctx->failure.status;
}

void p7_placement_close(p7_placement *placement, p7_context *ctx) {
  p7_backend_select(ctx);
  p7_transport_close(ctx);
  p7_backend_close(ctx);
  if (placement->computing != MPI_COMM_NULL)
    MPI_Comm_free(&placement->computing);
  free(placement->bindings);
  placement->bindings = NULL;
}
