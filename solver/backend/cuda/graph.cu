// Recording into CUDA graphs. A slot keeps its executable graph from one solve to the next, since
// updating one costs a small part of making one.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"

#include <utility>

static bool succeeded(cudaError_t error) {
  if (error)
    cudaGetLastError();
  return !error;
}

// The side stream stands in for the main one, whose recording a caller's thread would break by any
// use of the legacy default stream.
bool p7_cuda_record(p7_context *ctx) {
  p7_device *device = ctx->device;
  if (!succeeded(cudaStreamBeginCapture(device->side, cudaStreamCaptureModeRelaxed)))
    return false;
  std::swap(device->stream, device->side);
  return true;
}

static void discard(cudaGraphExec_t *graph) {
  if (*graph)
    cudaGraphExecDestroy(*graph);
  *graph = nullptr;
}

bool p7_cuda_keep_recording(p7_context *ctx, int slot) {
  p7_device *device = ctx->device;
  std::swap(device->stream, device->side);
  cudaGraph_t recording = nullptr;
  if (!succeeded(cudaStreamEndCapture(device->side, &recording)))
    return false;
  cudaGraphExec_t *graph = &device->graphs[slot];
  cudaGraphExecUpdateResultInfo outcome;
  if (!*graph || !succeeded(cudaGraphExecUpdate(*graph, recording, &outcome))) {
    discard(graph);
    if (!succeeded(cudaGraphInstantiate(graph, recording, cudaGraphInstantiateFlagUseNodePriority)))
      *graph = nullptr;
  }
  cudaGraphDestroy(recording);
  return *graph;
}

void p7_cuda_replay(p7_context *ctx, int slot) {
  p7_cuda_check(ctx, cudaGraphLaunch(ctx->device->graphs[slot], ctx->device->stream),
                "an iteration");
}

void p7_cuda_discard_recordings(p7_device *device) {
  for (cudaGraphExec_t &graph : device->graphs)
    discard(&graph);
}
