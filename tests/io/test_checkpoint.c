#include "io/checkpoint.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NX = 61, NY = 3, NZ = 4, CELLS = NX * NY * NZ, ITERATION = 7 };

static const p7_checkpoint_label label = {"a problem", "a solver", 3, 2, 40, 0.75, 5};

/* The path of a file in a new folder that all ranks know. */
static p7_path scratch_file(p7_context *ctx) {
  p7_path folder = p7_path_format(ctx, "%s/poisson7-XXXXXX", P_tmpdir);
  if (ctx->rank == 0)
    assert_non_null(mkdtemp(folder.text));
  MPI_Bcast(&folder, sizeof folder, MPI_BYTE, 0, ctx->comm);
  return p7_path_format(ctx, "%s/file.h5", folder.text);
}

/* Fails if anything else is left in the folder. */
static void remove_scratch(p7_context *ctx, p7_path path) {
  MPI_Barrier(ctx->comm);
  if (ctx->rank > 0)
    return;
  unlink(path.text);
  *strrchr(path.text, '/') = '\0';
  assert_int_equal(rmdir(path.text), 0);
}

static p7_ordering cut_along(const p7_context *ctx, int axis) {
  p7_grid grid = {.cells = {NX, NY, NZ}, .parts = {1, 1, 1}};
  grid.parts[axis] = (int)P7_MIN(ctx->ranks, grid.cells[axis]);
  return p7_ordering_of_grid(&grid, ctx->rank);
}

static p7_ordering dealt_at_random(p7_context *ctx) {
  int64_t *list = P7_SCRATCH_HOST(ctx, CELLS, int64_t);
  int64_t rows = 0;
  for (int64_t row = 0; row < CELLS; row++)
    if (p7_hash(row) % ctx->ranks == (uint64_t)ctx->rank)
      list[rows++] = row;
  return p7_ordering_of_list(CELLS, list, rows);
}

static p7_ordering all_on_the_last_rank(const p7_context *ctx) {
  return p7_ordering_of_range(CELLS, 0, ctx->rank == ctx->ranks - 1 ? CELLS : 0);
}

/* x = file row + 1/3 in double and p = -file row in single, or zeros. */
static p7_krylov_state new_state(p7_context *ctx, const p7_ordering *ordering, bool filled) {
  double x[CELLS] = {0};
  float p[CELLS] = {0};
  const int64_t rows = p7_ordering_rows(ordering);
  for (int64_t row = 0; filled && row < rows; row++) {
    x[row] = (double)p7_ordering_file_row(ordering, row) + 1.0 / 3;
    p[row] = -(float)p7_ordering_file_row(ordering, row);
  }
  p7_krylov_state state = {
      .iteration = filled ? ITERATION : 0,
      .vector_count = 2,
      .vectors = {{"x", P7_DOUBLE, p7_test_to_device(ctx, x, rows, sizeof *x)},
                  {"p", P7_SINGLE, p7_test_to_device(ctx, p, rows, sizeof *p)}},
      .history_room = filled ? ITERATION + 1 : 1};
  state.history = P7_SCRATCH_HOST(ctx, state.history_room, double);
  for (int k = 0; filled && k <= ITERATION; k++)
    state.history[k] = state.scalars[k] = 1.0 / (k + 1);
  return state;
}

static void write_sample(p7_context *ctx, const p7_ordering *ordering, const char *path) {
  const p7_krylov_state state = new_state(ctx, ordering, true);
  p7_written written = {0};
  p7_checkpoint_write(ctx, ordering, path, &label, &state, &written);
  assert_ok(ctx);
  assert_int_equal(written.files, 1);
  assert_in_range(written.bytes, 12 * CELLS, 12 * CELLS + 8192);
}

static void assert_holds_sample(p7_context *ctx, const p7_ordering *ordering, const char *path) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_checkpoint_label found = {0};
  assert_int_equal(p7_checkpoint_read_label(ctx, path, &found), 1);
  assert_memory_equal(&found, &label, sizeof label);
  const p7_krylov_state expected = new_state(ctx, ordering, true);
  p7_krylov_state state = new_state(ctx, ordering, false);
  assert_int_equal(p7_checkpoint_read(ctx, ordering, path, true, &state), P7_RESTORED_ALL);
  assert_int_equal(state.iteration, ITERATION);
  assert_memory_equal(state.scalars, expected.scalars, sizeof state.scalars);
  assert_memory_equal(state.history, expected.history, (ITERATION + 1) * sizeof(double));
  for (int v = 0; v < 2; v++) {
    const int64_t bytes = p7_ordering_rows(ordering) * (v ? 4 : 8);
    assert_memory_equal(p7_test_to_host(ctx, state.vectors[v].data, bytes, 1),
                        p7_test_to_host(ctx, expected.vectors[v].data, bytes, 1), bytes);
  }
  p7_free(ctx, state.history);
  p7_scratch_rewind(ctx, mark);
}

static void any_partition_reads_what_another_wrote(void **state) {
  p7_context *ctx = *state;
  const p7_path path = scratch_file(ctx);
  const p7_ordering orderings[] = {cut_along(ctx, 0), cut_along(ctx, 1), cut_along(ctx, 2),
                                   dealt_at_random(ctx), all_on_the_last_rank(ctx)};
  for (int writer = 0; writer < P7_COUNT_OF(orderings); writer++) {
    write_sample(ctx, &orderings[writer], path.text);
    for (int reader = writer < 3 ? 0 : 3; reader < P7_COUNT_OF(orderings); reader++) {
      p7_checkpoint_verify(ctx, &orderings[reader], path.text);
      assert_ok(ctx);
      assert_holds_sample(ctx, &orderings[reader], path.text);
    }
  }
  remove_scratch(ctx, path);
}

/* Returns false beyond the end of the file. */
static bool flip_bit(p7_context *ctx, const char *path, off_t at) {
  MPI_Barrier(ctx->comm);
  bool inside = true;
  if (ctx->rank == 0) {
    const int file = open(path, O_RDWR);
    unsigned char byte = 0;
    inside = pread(file, &byte, 1, at) == 1;
    byte ^= 1U << (at % 8);
    assert_true(!inside || pwrite(file, &byte, 1, at) == 1);
    close(file);
  }
  return p7_all_true(ctx, inside);
}

static void a_flipped_bit_is_found_or_changes_nothing(void **state) {
  p7_context *ctx = *state;
  const p7_path path = scratch_file(ctx);
  const p7_ordering ordering = cut_along(ctx, 2);
  write_sample(ctx, &ordering, path.text);
  int found = 0;
  for (off_t at = 0; flip_bit(ctx, path.text, at); at += at < 2048 ? 23 : 211) {
    p7_checkpoint_label read = {0};
    p7_checkpoint_read_label(ctx, path.text, &read);
    p7_checkpoint_verify(ctx, &ordering, path.text);
    if (p7_ok(ctx)) {
      assert_holds_sample(ctx, &ordering, path.text);
    } else {
      assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
      p7_recover(ctx);
      found++;
    }
    flip_bit(ctx, path.text, at);
  }
  assert_true(found >= 12 * CELLS / 211);
  remove_scratch(ctx, path);
}

static void any_allocation_may_fail_on_one_rank(void **state) {
  p7_context *ctx = *state;
  const p7_path path = scratch_file(ctx);
  const p7_ordering ordering = cut_along(ctx, 0);
  p7_krylov_state sample = new_state(ctx, &ordering, true);
  const int blocks = ctx->arena.block_count;
  int refusals = 0;
  for (bool failed = true; failed; refusals += failed) {
    if (ctx->rank == ctx->ranks - 1)
      ctx->arena.refuse_at = ctx->arena.serial + refusals + 1;
    p7_checkpoint_write(ctx, &ordering, path.text, &label, &sample, &(p7_written){0});
    p7_checkpoint_verify(ctx, &ordering, path.text);
    p7_checkpoint_read(ctx, &ordering, path.text, true, &sample);
    /* A refused pinned buffer becomes a pageable one, and is no failure. */
    failed = !p7_all_true(ctx, ctx->arena.serial < ctx->arena.refuse_at || !ctx->arena.refuse_at);
    assert_true(p7_ok(ctx) || ctx->failure.status == P7_OUT_OF_MEMORY);
    assert_int_equal(ctx->arena.block_count, blocks);
    p7_recover(ctx);
  }
  ctx->arena.refuse_at = 0;
  /* Only a GPU's vectors pass through buffers. */
  assert_true(refusals >= (p7_test_on_cuda() ? 4 : 1));
  assert_holds_sample(ctx, &ordering, path.text);
  remove_scratch(ctx, path);
}

static bool counts_down(void *user) {
  return --*(int *)user <= 0;
}

static void an_interrupted_write_leaves_the_old_file(void **state) {
  p7_context *ctx = *state;
  const p7_path path = scratch_file(ctx);
  const p7_ordering ordering = cut_along(ctx, 1);
  write_sample(ctx, &ordering, path.text);
  const p7_krylov_state sample = new_state(ctx, &ordering, true);
  p7_written written = {0};
  for (int agreements = 1; written.files == 0; agreements += 3) {
    int left = agreements;
    ctx->interrupted = ctx->rank == ctx->ranks - 1 ? counts_down : NULL;
    ctx->interrupted_user = &left;
    p7_checkpoint_write(ctx, &ordering, path.text, &label, &sample, &written);
    ctx->interrupted = NULL;
    assert_int_equal(ctx->failure.status, written.files ? P7_OK : P7_STOPPED);
    p7_recover(ctx);
    assert_holds_sample(ctx, &ordering, path.text);
    p7_test_assert_no_partial(ctx, &path);
    MPI_Barrier(ctx->comm);
  }
  remove_scratch(ctx, path);
}

static void writing_takes_nothing_from_the_arena(void **state) {
  p7_context *ctx = *state;
  const p7_path path = scratch_file(ctx);
  const p7_ordering ordering = dealt_at_random(ctx);
  const p7_krylov_state sample = new_state(ctx, &ordering, true);
  ctx->arena.compute.cap = ctx->arena.compute.used;
  p7_checkpoint_write(ctx, &ordering, path.text, &label, &sample, &(p7_written){0});
  ctx->arena.compute.cap = INT64_MAX;
  assert_holds_sample(ctx, &ordering, path.text);
  remove_scratch(ctx, path);
}

P7_SUITE(checkpoint, P7_TEST(any_partition_reads_what_another_wrote),
         P7_TEST(a_flipped_bit_is_found_or_changes_nothing),
         P7_TEST(any_allocation_may_fail_on_one_rank),
         P7_TEST(an_interrupted_write_leaves_the_old_file),
         P7_TEST(writing_takes_nothing_from_the_arena))
