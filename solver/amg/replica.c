/* Every rank holds a small level whole, and repeats the work on it and below it, which takes less
 * time than the messages would. With R_r the columns of the restriction for the rows of rank r,
 *
 *   b = sum over r of R_r residual_r,
 *
 * so one exchange of the terms serves the way down, and the way up needs none. Gahvari, Gropp,
 * Jordan, Schulz and Yang, "Systematic reduction of data movement in algebraic multigrid solvers",
 * IPDPS Workshops 2013. */
#include "solver/amg/replica.h"

#include "solver/amg/coarsen.h"
#include "solver/amg/replica_kernels.h"
#include "solver/amg/self_halos.h"
#include "solver/backend/backend.h"
#include "solver/linalg/global_rows.h"

/* A product with so many entries takes about as long as an exchange or two. */
static const double MOST_GPU_ENTRIES = 4e6, MOST_CPU_ENTRIES = 6.5e4;
/* Of a rank's entries of the system, so that its memory does not grow with the number of ranks. A
 * level of up to FEW_ENTRIES is too small to matter. */
static const double MOST_SHARE = 0.25, FEW_ENTRIES = 4096;

/* Each rank's message has the size of the longest. */
bool p7_amg_replicates(int ranks, bool on_gpu, double system_entries, double most_entries) {
  const double room = fmax(MOST_SHARE * system_entries / ranks, FEW_ENTRIES);
  return ranks > 1 &&
         ranks * most_entries <= fmin(room, on_gpu ? MOST_GPU_ENTRIES : MOST_CPU_ENTRIES);
}

static void exchange_once(p7_context *ctx, p7_channel *channel) {
  p7_agree(ctx);
  p7_channel_begin(ctx, channel);
  p7_channel_finish(ctx, channel);
}

static p7_range whole_range(int64_t total) {
  return (p7_range){.total = total, .count = (int32_t)total};
}

/* Replaces the level's part of its matrix, in CSR, and of its modes by the whole. */
static void gather_level(p7_context *ctx, p7_level *level, p7_message_room room) {
  p7_matrix *m = level->matrix;
  const p7_range rows = whole_range(m->rows.total);
  const p7_range entries = p7_range_create(ctx, (int32_t)m->local.rest.entries);
  p7_channel channel;
  p7_channel_create_to_all(ctx, &channel, (size_t)p7_row_message_words(room) * sizeof(int64_t));
  p7_fill_bytes(ctx, channel.send, 0, channel.send_bytes);
  P7_LAUNCH(ctx, p7_replica_write, m->rows.count, channel.send, room, m->local.rest,
            level->nodes.mode, m->rows.first, entries.first, m->halo.ghost_id);
  exchange_once(ctx, &channel);
  p7_matrix_destroy(ctx, m);
  p7_free(ctx, level->nodes.mode);
  level->nodes.mode = room.modes ? P7_SCRATCH(ctx, room.modes * rows.total, double) : NULL;
  p7_csr csr = {.rows = rows.count, .entries = entries.total};
  csr.start = P7_SCRATCH(ctx, rows.total + 1, int64_t);
  csr.column = P7_SCRATCH(ctx, csr.entries, int32_t);
  csr.value.exact = P7_SCRATCH(ctx, csr.entries, double);
  P7_LAUNCH(ctx, p7_replica_read, ctx->ranks * room.rows, .messages = channel.receive, .room = room,
            .csr = csr, .mode = level->nodes.mode);
  p7_channel_destroy(ctx, &channel);
  level->copies = ctx->ranks;
  const p7_membership membership = p7_alone_begin(ctx);
  p7_matrix_assemble(ctx, m, P7_USE_MATRIX, &csr, rows, NULL, 0);
  p7_alone_end(ctx, membership);
}

/* Scratch: the coarse row of each term that the ranks send, or -1. */
static int64_t *gather_term_rows(p7_context *ctx, const p7_matrix *p, int64_t terms) {
  p7_channel channel;
  p7_channel_create_to_all(ctx, &channel, (size_t)terms * sizeof(int64_t));
  P7_LAUNCH(ctx, p7_replica_columns, terms, channel.send, p->columns.first, p->columns.count,
            p->halo.ghosts, p->halo.ghost_id);
  exchange_once(ctx, &channel);
  int64_t *row = P7_SCRATCH(ctx, ctx->ranks * terms, int64_t);
  p7_copy(ctx, row, channel.receive, channel.receive_bytes);
  p7_channel_destroy(ctx, &channel);
  return row;
}

/* These matrices are small, and stay in CSR. `test` is the transpose of the restriction. */
static void create_transfers(p7_context *ctx, p7_replica *replica, const p7_matrix *p,
                             const p7_matrix *test, p7_precision precision) {
  const p7_range columns = whole_range(p->columns.total);
  const int64_t terms = (int64_t)p7_all_max(ctx, test->columns.count + test->halo.ghosts);
  const int32_t all_terms = p7_local_count(ctx, ctx->ranks * terms, "terms of a restriction");
  int64_t *term_row = gather_term_rows(ctx, test, terms);
  p7_channel_create_to_all(ctx, &replica->channel, (size_t)terms * p7_precision_size(precision));
  p7_fill_bytes(ctx, replica->channel.send, 0, replica->channel.send_bytes);

  const p7_membership membership = p7_alone_begin(ctx);
  p7_matrix spread = {0};
  p7_prolongator_from_aggregates(ctx, term_row, all_terms, columns, &spread);
  p7_matrix_transpose(ctx, &spread, &replica->sum.matrix);
  p7_matrix_destroy(ctx, &spread);
  p7_matrix_transpose(ctx, test, &replica->terms.matrix);
  p7_global_rows rows = p7_matrix_export(ctx, p, NULL, p->rows.count);
  p7_matrix_from_global_rows(ctx, &replica->prolongation.matrix, P7_USE_TRANSFER, &rows, columns);
  p7_transfer_prepare(ctx, &replica->terms, precision, false);
  p7_transfer_prepare(ctx, &replica->sum, precision, false);
  p7_transfer_prepare(ctx, &replica->prolongation, precision, false);
  p7_alone_end(ctx, membership);
}

void p7_level_replicate(p7_context *ctx, const p7_hierarchy *h, p7_level *level, bool fresh) {
  p7_level *next = level->next;
  const int alike = p7_system_is_wrapped(h->system) ? P7_SELF_HALO_RANKS : 1;
  const int ranks = alike * ctx->ranks;
  if (ranks == 1 || level->copies || !(fresh || next->copies))
    return;
  int64_t most[2] = {next->matrix->rows.count, next->matrix->local.rest.entries};
  p7_all_reduce(ctx, most, 2, MPI_INT64_T, MPI_MAX);
  const double system_entries = alike * (double)h->system->matrix.nonzeros;
  if (fresh &&
      !p7_amg_replicates(ranks, ctx->gpu_layout, system_entries, (double)P7_MAX(most[0], most[1])))
    return;
  const p7_matrix *p = &level->prolongation.matrix;
  p7_matrix test = {0};
  if (fresh && level->two_sided)
    p7_matrix_transpose(ctx, &level->restriction.matrix, &test);
  if (fresh)
    create_transfers(ctx, &level->replica, p, level->two_sided ? &test : p, h->base.precision);
  p7_matrix_destroy(ctx, &test);
  ctx->level = next->depth;
  gather_level(ctx, next, (p7_message_room){most[0], most[1], fresh ? next->nodes.modes : 0});
  ctx->level = level->depth;
}

void p7_replica_destroy(p7_context *ctx, p7_replica *replica) {
  p7_channel_destroy(ctx, &replica->channel);
  p7_transfer_destroy(ctx, &replica->terms);
  p7_transfer_destroy(ctx, &replica->sum);
  p7_transfer_destroy(ctx, &replica->prolongation);
}

void p7_replica_restrict(p7_context *ctx, p7_replica *replica, const void *residual, void *b) {
  p7_spmv_axpby(ctx, &replica->terms.spmv, replica->channel.send, 0, NULL, 1, residual);
  p7_channel_begin(ctx, &replica->channel);
  p7_channel_finish(ctx, &replica->channel);
  p7_spmv_axpby(ctx, &replica->sum.spmv, b, 0, NULL, 1, replica->channel.receive);
}
