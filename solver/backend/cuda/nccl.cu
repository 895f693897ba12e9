// The transport over NCCL. Its exchanges are kernels on a stream of their own, tied to the main
// stream by two events, so the host does not wait for them and a CUDA graph can hold them.
//
// Such a kernel spins for ever if its peer never comes. A rank that has failed therefore goes on
// queueing its exchanges. One that cannot raises the alarm, for which every wait listens, and all
// ranks then abort NCCL and meet in MPI's agreement.
#include "solver/backend/transports.h"

#ifndef P7_NCCL_HEADER
const p7_transport *p7_nccl_load(const char **absence) {
  *absence = "this build has no NCCL transport";
  return nullptr;
}
#else
#include "solver/backend/alarm.h"
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/inventory.h"
#include "solver/backend/table.h"
#include "solver/base/comm.h"

#include P7_NCCL_HEADER
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>
#include <utility>

constexpr int oldest_version = 21800;    // older ones can hang when they are aborted
constexpr int64_t start_bytes = 1 << 30; // NCCL was seen to take 500 to 920 MB at its start
constexpr int64_t later_bytes = 1 << 28; // for peers that the start has not connected
constexpr int near_ranks = 7;            // on each side: the rest of a host with eight GPUs
constexpr double start_seconds = 120;    // thousands of ranks need up to a minute
constexpr double listen_seconds = 0.01;  // between looks at the alarm, which cost a probe of MPI
constexpr size_t sum_bytes = (P7_MAX_FUSED_SUMS + 1) * sizeof(double);

// clang-format off
#define P7_NCCL_CALLS(X) \
  X(GetVersion) X(GetErrorString) X(GetUniqueId) X(CommInitRank) X(CommDestroy) X(CommAbort) \
  X(CommGetAsyncError) X(GroupStart) X(GroupEnd) X(Send) X(Recv) X(AllGather)
// clang-format on

static struct {
#define P7_DECLARE(name) decltype(&nccl##name) name;
  P7_NCCL_CALLS(P7_DECLARE)
} nccl;

struct nccl_link {
  ncclComm_t comm; // null once it is aborted
  cudaStream_t stream;
  cudaStream_t main_stream; // the device's, while launches are diverted to `stream`
  cudaEvent_t packed, arrived;
  cudaEvent_t drained;     // of the main stream, which waits for each exchange
  double *terms, *landing; // [rank][value] of a sum: on the device, and pinned
  p7_alarm alarm;
  double deadline;    // of the start; else 0
  ncclComm_t aborted; // by the thread `aborter`, which `close` joins
  pthread_t aborter;

  ncclUniqueId id; // the rest serves the thread that connects
  int ordinal, rank, ranks;
  ncclResult_t connected;
  bool abandoned;
};

static nccl_link *link_of(const p7_context *ctx) {
  return static_cast<nccl_link *>(ctx->link);
}

static bool nccl_check(p7_context *ctx, ncclResult_t result) {
  if (result != ncclSuccess)
    p7_fail(ctx, P7_ERROR, "NCCL failed on rank %d (%s): %s", ctx->caller_rank, ctx->device_name,
            nccl.GetErrorString(result));
  return result == ncclSuccess;
}

static bool cuda_check(p7_context *ctx, cudaError_t error) {
  return p7_cuda_check(ctx, error, "an exchange or the kernels before it");
}

static void *abort_comm(void *argument) {
  const auto *link = static_cast<nccl_link *>(argument);
  cudaSetDevice(link->ordinal);
  nccl.CommAbort(link->aborted);
  return nullptr;
}

// Aborting first ends the kernels that wait for peers, and then waits for the graphs that hold them
// to be gone. To destroy a graph waits for its kernels in turn, so another thread must abort.
static void break_down(p7_context *ctx) {
  nccl_link *link = link_of(ctx);
  p7_fail(ctx, P7_ERROR, "NCCL was shut down after an earlier failure");
  if (!link->alarm.heard)
    p7_alarm_raise(ctx, &link->alarm);
  if (!link->comm)
    return;
  link->aborted = std::exchange(link->comm, nullptr);
  while (pthread_create(&link->aborter, nullptr, abort_comm, link))
    usleep(1000);
  while (cudaStreamQuery(ctx->device->stream) == cudaErrorNotReady)
    usleep(1000);
  cudaGetLastError();
  p7_cuda_discard_recordings(ctx->device);
}

static bool is_worth_waiting(p7_context *ctx) {
  nccl_link *link = link_of(ctx);
  if (link->deadline > 0 && MPI_Wtime() > link->deadline)
    p7_fail(ctx, P7_ERROR, "NCCL did not connect rank %d within %.0f s; NCCL_DEBUG=INFO shows why",
            ctx->caller_rank, start_seconds);
  return !p7_alarm_heard(ctx, &link->alarm) && (link->deadline == 0 || p7_poll(ctx));
}

static bool is_sound(p7_context *ctx) {
  ncclResult_t state = ncclSuccess;
  return nccl_check(ctx, nccl.CommGetAsyncError(link_of(ctx)->comm, &state)) &&
         nccl_check(ctx, state);
}

static void await(p7_context *ctx) {
  nccl_link *link = link_of(ctx);
  if (!link->comm || link->abandoned)
    return;
  double listened = MPI_Wtime();
  cudaError_t state = cudaEventRecord(link->drained, ctx->device->stream);
  for (state = state ? state : cudaErrorNotReady; state == cudaErrorNotReady;) {
    if (MPI_Wtime() > listened + listen_seconds) {
      if (!is_worth_waiting(ctx) || !is_sound(ctx))
        return break_down(ctx);
      listened = MPI_Wtime();
    }
    state = cudaEventQuery(link->drained);
  }
  if (!cuda_check(ctx, state))
    break_down(ctx);
}

static void finish(p7_context *ctx, p7_channel *) {
  nccl_link *link = link_of(ctx);
  if (link->comm && (!cuda_check(ctx, cudaEventRecord(link->arrived, link->stream)) ||
                     !cuda_check(ctx, cudaStreamWaitEvent(ctx->device->stream, link->arrived))))
    break_down(ctx);
}

static void finish_and_await(p7_context *ctx) {
  finish(ctx, nullptr);
  await(ctx);
}

static ncclResult_t queue_messages(const nccl_link *link, const p7_channel *channel) {
  if (channel->to_all)
    return nccl.AllGather(channel->send, channel->receive, channel->send_bytes, ncclChar,
                          link->comm, link->stream);
  ncclResult_t result = nccl.GroupStart();
  for (int k = 0; k < channel->receives + channel->sends && !result; k++) {
    const p7_message &m = channel->messages[k];
    if (m.bytes > 0 && k < channel->receives)
      result = nccl.Recv(static_cast<char *>(channel->receive) + m.offset, m.bytes, ncclChar,
                         m.rank, link->comm, link->stream);
    else if (m.bytes > 0)
      result = nccl.Send(static_cast<char *>(channel->send) + m.offset, m.bytes, ncclChar, m.rank,
                         link->comm, link->stream);
  }
  const ncclResult_t ended = nccl.GroupEnd();
  return result ? result : ended;
}

static bool follow_main_stream(p7_context *ctx) {
  nccl_link *link = link_of(ctx);
  return ctx->device->stream == link->stream ||
         (cuda_check(ctx, cudaEventRecord(link->packed, ctx->device->stream)) &&
          cuda_check(ctx, cudaStreamWaitEvent(link->stream, link->packed)));
}

static void divert(p7_context *ctx, bool aside) {
  nccl_link *link = link_of(ctx);
  if (aside && !follow_main_stream(ctx))
    break_down(ctx);
  if (aside)
    link->main_stream = ctx->device->stream;
  ctx->device->stream = aside ? link->stream : link->main_stream;
}

static void begin(p7_context *ctx, p7_channel *channel) {
  nccl_link *link = link_of(ctx);
  const double begun = MPI_Wtime();
  if (!link->comm || !follow_main_stream(ctx) || !nccl_check(ctx, queue_messages(link, channel)))
    break_down(ctx);
  if (ctx->timers.profile)
    finish_and_await(ctx);
  p7_timers_add_halo(ctx, begun);
}

static void move(p7_context *ctx, p7_channel *channel) {
  if (p7_agree(ctx) && channel->receives + channel->sends > 0) {
    begin(ctx, channel);
    finish(ctx, channel);
  }
}

// NCCL's own reductions add in an order that depends on the network, so the terms are gathered.
static bool sum(p7_context *ctx, double *values, int count) {
  nccl_link *link = link_of(ctx);
  const size_t bytes = (size_t)count * sizeof *values;
  double *own = link->terms + (size_t)ctx->rank * (size_t)count;
  const auto copy = [ctx, link](void *to, const void *from, size_t size) {
    return cuda_check(ctx, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, link->stream));
  };
  memcpy(link->landing, values, bytes);
  if (!link->comm || !copy(own, link->landing, bytes) ||
      !nccl_check(ctx,
                  nccl.AllGather(own, link->terms, bytes, ncclChar, link->comm, link->stream)) ||
      !copy(link->landing, link->terms, bytes * (size_t)ctx->ranks))
    break_down(ctx);
  finish_and_await(ctx);
  p7_timers_current(ctx)->host_waits++;
  if (!link->comm)
    return false;
  p7_sum_in_order(link->landing, ctx->ranks, count);
  memcpy(values, link->landing, bytes);
  return true;
}

// NCCL allocates for a peer at its first message. The nearest ranks, which need the most, are
// greeted now, so that their buffers exist before the arena is sized.
static ncclResult_t greet(const nccl_link *link) {
  p7_message messages[4 * near_ranks];
  p7_channel channel = {};
  for (int rank = 0; rank < link->ranks; rank++) {
    const int distance = abs(rank - link->rank);
    if (distance > 0 && distance <= near_ranks)
      messages[channel.sends++] = {rank, (size_t)rank * sum_bytes, sum_bytes};
  }
  memcpy(messages + channel.sends, messages, (size_t)channel.sends * sizeof *messages);
  channel.receives = channel.sends;
  channel.messages = messages;
  channel.receive = link->terms;
  channel.send = link->terms + (size_t)link->ranks * sum_bytes / sizeof(double);
  const ncclResult_t result = queue_messages(link, &channel);
  return result ? result
                : nccl.AllGather(channel.send, link->terms, sum_bytes, ncclChar, link->comm,
                                 link->stream);
}

static void *connect(void *argument) {
  auto *link = static_cast<nccl_link *>(argument);
  cudaSetDevice(link->ordinal);
  link->connected = nccl.CommInitRank(&link->comm, link->ranks, link->id, link->rank);
  if (link->connected)
    link->comm = nullptr;
  else
    link->connected = greet(link);
  return nullptr;
}

// Connecting blocks, for ever if a peer has failed or cannot be reached. A thread does it, and is
// left behind with the link if it does not return.
static void connect_in_time(p7_context *ctx) {
  nccl_link *link = link_of(ctx);
  link->deadline = MPI_Wtime() + start_seconds;
  pthread_t thread;
  if (pthread_create(&thread, nullptr, connect, link)) {
    nccl_check(ctx, ncclSystemError);
    break_down(ctx);
    return;
  }
  while (pthread_tryjoin_np(thread, nullptr)) {
    if (!is_worth_waiting(ctx)) {
      p7_alarm_raise(ctx, &link->alarm);
      pthread_detach(thread);
      link->abandoned = true;
      return;
    }
    usleep(1000);
  }
  if (!nccl_check(ctx, link->connected))
    break_down(ctx);
  finish_and_await(ctx);
  link->deadline = 0;
}

// The exchanges outrank the kernels that they overlap, which would otherwise fill the card first.
static void prepare(p7_context *ctx, nccl_link *link) {
  const int64_t free_bytes = p7_device_free_bytes(ctx);
  if (free_bytes < start_bytes)
    p7_fail(ctx, P7_OUT_OF_MEMORY,
            "out of memory on rank %d (%s): NCCL needs %s, and %s are free; free the card or use "
            "--halos host",
            ctx->caller_rank, ctx->device_name, p7_bytes(start_bytes).text,
            p7_bytes(free_bytes).text);
  link->ordinal = ctx->device->ordinal;
  link->rank = ctx->rank;
  link->ranks = ctx->ranks;
  const size_t bytes = sum_bytes * (size_t)ctx->ranks;
  const auto started = [ctx](cudaError_t error) { return p7_cuda_check(ctx, error, "start-up"); };
  int lowest = 0, highest = 0;
  if (p7_ok(ctx) && started(cudaDeviceGetStreamPriorityRange(&lowest, &highest)) &&
      started(cudaStreamCreateWithPriority(&link->stream, cudaStreamNonBlocking, highest)) &&
      started(cudaEventCreateWithFlags(&link->packed, cudaEventDisableTiming)) &&
      started(cudaEventCreateWithFlags(&link->arrived, cudaEventDisableTiming)) &&
      started(cudaEventCreateWithFlags(&link->drained, cudaEventDisableTiming)) &&
      started(cudaMalloc(&link->terms, 2 * bytes)) &&
      started(cudaMemsetAsync(link->terms, 0, 2 * bytes, link->stream)) && // greet sends them
      started(cudaMallocHost(&link->landing, bytes)) && ctx->rank == 0)
    nccl_check(ctx, nccl.GetUniqueId(&link->id));
}

static void open_link(p7_context *ctx) {
  auto *link = static_cast<nccl_link *>(calloc(1, sizeof(nccl_link)));
  if (!link)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory on rank %d at the start", ctx->caller_rank);
  if (!p7_agree(ctx)) {
    free(link);
    return;
  }
  ctx->link = link;
  p7_alarm_open(ctx, &link->alarm);
  prepare(ctx, link);
  if (!p7_agree(ctx))
    return;
  MPI_Bcast(&link->id, sizeof link->id, MPI_BYTE, 0, ctx->comm);
  connect_in_time(ctx);
}

static void close_link(p7_context *ctx) {
  nccl_link *link = link_of(ctx);
  await(ctx);
  p7_alarm_close(&link->alarm);
  if (link->abandoned)
    return;
  p7_cuda_discard_recordings(ctx->device);
  if (link->aborted)
    pthread_join(link->aborter, nullptr);
  if (link->comm)
    (link->alarm.heard ? nccl.CommAbort : nccl.CommDestroy)(link->comm);
  cudaFree(link->terms);
  cudaFreeHost(link->landing);
  for (cudaEvent_t event : {link->packed, link->arrived, link->drained})
    if (event)
      cudaEventDestroy(event);
  if (link->stream)
    cudaStreamDestroy(link->stream);
  cudaGetLastError();
  free(link);
}

static const char *load_library() {
  void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return "libnccl.so.2 cannot be loaded";
  bool whole = true;
#define P7_FIND(name)                                                                              \
  nccl.name = reinterpret_cast<decltype(nccl.name)>(dlsym(library, "nccl" #name));                 \
  whole = whole && nccl.name;
  P7_NCCL_CALLS(P7_FIND)
  int version = 0;
  return whole && !nccl.GetVersion(&version) && version >= oldest_version
             ? nullptr
             : "this NCCL is older than 2.18";
}

const p7_transport *p7_nccl_load(const char **absence) {
  static const p7_transport transport = {
      "nccl",  P7_SPACE_DEVICE, later_bytes, open_link, close_link,
      nullptr, nullptr,         begin,       finish,    move,
      sum,     await,           break_down,  divert,    true};
  static const char *const failure = load_library();
  *absence = failure;
  return failure ? nullptr : &transport;
}
#endif
