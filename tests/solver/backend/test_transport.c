/* The order of sums, the start-up test on transports with planted faults, and the alarm. */
#include "solver/backend/alarm.h"
#include "solver/backend/backend.h"
#include "solver/backend/shared_sums.h"
#include "solver/backend/transport_choice.h"
#include "solver/backend/transport_trial.h"
#include "solver/backend/transports.h"
#include "tests/support/harness.h"

#include <unistd.h>

enum { VALUES = 40, MOST_RANKS = 21 };

/* Of many magnitudes, so that every order of addition rounds differently. */
static double term(int rank, int k) {
  const uint64_t bits = p7_hash((uint64_t)rank * VALUES + (uint64_t)k);
  return ldexp((double)(int32_t)bits / 3, (int)(bits >> 60));
}

static double tree_sum(int first, int span, int width, int ranks, int k) {
  if (span == 1)
    return first + width < ranks ? term(first, k) + term(first + width, k) : term(first, k);
  return tree_sum(first, span / 2, width, ranks, k) +
         tree_sum(first + span / 2, span / 2, width, ranks, k);
}

static void assert_summed_in_order(const double *sums, int ranks) {
  const int width = 1 << ilogb(ranks);
  for (int k = 0; k < VALUES; k++)
    assert_true(sums[k] == tree_sum(0, width, width, ranks, k));
}

static void gathered_and_doubled_sums_have_one_order(void **state) {
  p7_context *ctx = *state;
  double terms[MOST_RANKS * VALUES];
  for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
    for (int k = 0; k < ranks * VALUES; k++)
      terms[k] = term(k / VALUES, k % VALUES);
    p7_sum_in_order(terms, ranks, VALUES);
    assert_summed_in_order(terms, ranks);
  }
  for (int k = 0; k < VALUES; k++)
    terms[k] = terms[VALUES + k] = term(ctx->rank, k);
  assert_true(p7_all_sum_fused(ctx, terms, VALUES));
  p7_all_reduce(ctx, terms + VALUES, VALUES, MPI_DOUBLE, MPI_SUM);
  assert_summed_in_order(terms, ctx->ranks);
  assert_summed_in_order(terms + VALUES, ctx->ranks);
}

static void deliver_terms(p7_context *ctx, p7_channel *channel) {
  double *terms = P7_SCRATCH_HOST(ctx, ctx->ranks * P7_MAX_SUMS, double);
  for (int k = 0; k < ctx->ranks * P7_MAX_SUMS; k++)
    terms[k] = term(k / P7_MAX_SUMS, k % P7_MAX_SUMS);
  p7_upload(ctx, channel->receive, terms, channel->receive_bytes);
  p7_free(ctx, terms);
}

/* A stand-in for NCCL delivers the terms of many ranks, for the kernels to add. */
static void sums_on_the_device_have_that_order_too(void **state) {
  p7_context *ctx = *state;
  const p7_transport gathering = {.begin = deliver_terms, .finish = deliver_terms, .queued = true};
  const int real_ranks = ctx->ranks, counts[] = {2, 3, 16, 17, 33, 255, 256, 600};
  ctx->transport = &gathering;
  for (int c = 0; c < P7_COUNT_OF(counts); c++) {
    ctx->ranks = counts[c];
    p7_channel channel;
    p7_shared_sums_open(ctx, &channel);
    double sums[P7_MAX_SUMS];
    p7_download(ctx, sums, p7_shared_sums_add(ctx, &channel, NULL), sizeof sums);
    p7_channel_destroy(ctx, &channel);
    const int width = 1 << ilogb(counts[c]);
    for (int k = 0; k < P7_MAX_SUMS; k++)
      assert_true(sums[k] == tree_sum(0, width, width, counts[c], k));
  }
  ctx->ranks = real_ranks;
  ctx->transport = &p7_host_transport;
}

static int open_links;

static bool is_last(const p7_context *ctx) {
  return ctx->rank == ctx->ranks - 1;
}

static void open_link(p7_context *ctx) {
  ctx->link = &open_links;
  open_links++;
}

static void open_short_of_memory(p7_context *ctx) {
  open_link(ctx);
  if (is_last(ctx))
    p7_fail(ctx, P7_OUT_OF_MEMORY, "no room");
}

static void close_link(p7_context *ctx) {
  assert_ptr_equal(ctx->link, &open_links);
  open_links--;
}

static void finish_slowly(p7_context *ctx, p7_channel *channel) {
  usleep(40000);
  p7_host_transport.finish(ctx, channel);
}

static void finish_wrongly(p7_context *ctx, p7_channel *channel) {
  p7_host_transport.finish(ctx, channel);
  if (is_last(ctx))
    p7_fill_bytes(ctx, (char *)channel->receive + channel->receive_bytes - 4, 0, 4);
}

static p7_transport variant(const char *name, void (*open)(p7_context *),
                            void (*finish)(p7_context *, p7_channel *)) {
  p7_transport transport = p7_host_transport;
  transport.name = name;
  transport.open = open;
  transport.close = close_link;
  transport.finish = finish;
  return transport;
}

static void the_fastest_sound_transport_is_taken(void **state) {
  p7_context *ctx = *state;
  const p7_transport slow = variant("slow", open_link, finish_slowly),
                     wrong = variant("wrong", open_link, finish_wrongly),
                     sound = variant("sound", open_link, p7_host_transport.finish),
                     large = variant("large", open_short_of_memory, p7_host_transport.finish);
  char verdict[P7_MESSAGE_SIZE] = "";
  p7_transport_try(ctx, (const p7_transport *[]){&slow, &wrong, &sound, &large}, 4, verdict);
  assert_ok(ctx);
  assert_ptr_equal(ctx->transport, &sound);
  assert_non_null(strstr(verdict, "wrong failed"));
  assert_non_null(strstr(verdict, "large failed"));
  assert_int_equal(open_links, 1);
  assert_int_equal(ctx->arena.block_count, 0);
  p7_transport_close(ctx);
  assert_int_equal(open_links, 0);
}

static void a_transport_that_was_asked_for_must_pass(void **state) {
  p7_context *ctx = *state;
  const p7_transport wrong = variant("wrong", open_link, finish_wrongly);
  p7_transport_try(ctx, (const p7_transport *[]){&wrong}, 1, (char[P7_MESSAGE_SIZE]){0});
  assert_int_equal(ctx->failure.status, P7_ERROR);
  assert_int_equal(ctx->failure.rank, ctx->ranks - 1);
  assert_non_null(strstr(ctx->failure.message, "wrong data"));
  p7_transport_close(ctx);
  p7_recover(ctx);
}

/* Rank 1 never listens, and closes all the same. */
static void an_alarm_carries_its_cause_to_the_ranks_that_wait(void **state) {
  p7_context *ctx = *state;
  p7_alarm alarm;
  p7_alarm_open(ctx, &alarm);
  assert_false(p7_alarm_heard(ctx, &alarm));
  MPI_Barrier(ctx->comm);
  if (is_last(ctx)) {
    p7_fail(ctx, P7_ERROR, "the card fell off the bus");
    p7_alarm_raise(ctx, &alarm);
  }
  if (ctx->rank != 1) {
    while (!p7_alarm_heard(ctx, &alarm))
      usleep(100);
    assert_string_equal(ctx->failure.message, "the card fell off the bus");
  }
  p7_alarm_close(&alarm);
  p7_recover(ctx);
}

static void ucx_must_be_left_its_device_copies(void **state) {
  (void)state;
  const char *const admitting[] = {NULL, "all", "rc,sm,cuda", "cuda_copy,rc", "^tcp", "^cuda_ipc"};
  const char *const barring[] = {"rc,sm", "rc,cuda_ipc", "^cuda", "^tcp,cuda_copy", ""};
  for (int k = 0; k < P7_COUNT_OF(admitting); k++)
    assert_true(p7_ucx_admits_cuda(admitting[k]));
  for (int k = 0; k < P7_COUNT_OF(barring); k++)
    assert_false(p7_ucx_admits_cuda(barring[k]));
}

P7_SUITE(transport, P7_TEST(gathered_and_doubled_sums_have_one_order),
         P7_TEST(sums_on_the_device_have_that_order_too),
         P7_TEST(the_fastest_sound_transport_is_taken),
         P7_TEST(a_transport_that_was_asked_for_must_pass),
         P7_TEST(an_alarm_carries_its_cause_to_the_ranks_that_wait),
         P7_TEST(ucx_must_be_left_its_device_copies))
