#include "solver/linalg/wrap.h"

#include "solver/backend/backend.h"
#include "solver/linalg/wrap_kernels.h"

/* Along an axis of two cells, the way across the face leads to the same neighbour. */
p7_places p7_places_of_cells(const p7_grid *grid) {
  p7_places places = {0};
  for (int d = 0; d < 3; d++) {
    const bool wraps = grid->boundary[d] == P7_PERIODIC && grid->cells[d] > 2;
    places.cells[d] = (int32_t)grid->cells[d];
    places.steps[d] = wraps ? P7_PERIOD / (double)grid->cells[d] : 0;
  }
  return places;
}

p7_places p7_places_restrict(p7_context *ctx, const p7_matrix *r, p7_places fine) {
  uint32_t *place = P7_SCRATCH(ctx, r->rows.count, uint32_t);
  P7_LAUNCH(ctx, p7_places_choose, r->rows.count, r->local, fine, place);
  return (p7_places){.place = place};
}

static void *copy_of(p7_context *ctx, const void *array, int64_t count, size_t size) {
  void *copy = array ? p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_HALO, count, size) : NULL;
  if (copy)
    p7_copy(ctx, copy, array, (size_t)count * size);
  return copy;
}

/* A rank's slices hold no ghost columns, so the entries that cross a face go to the rest. */
static void move_to_rest(p7_context *ctx, p7_wrap_args *args) {
  p7_sparse *out = &args->out;
  out->slice_start =
      copy_of(ctx, out->slice_start, p7_divide_up(out->rows, P7_SLICE) + 1, sizeof(int64_t));
  out->column = copy_of(ctx, out->column, out->stored, sizeof(int32_t));
  out->value.exact = copy_of(ctx, out->value.exact, out->stored, sizeof(double));
  out->value.narrow = copy_of(ctx, out->value.narrow, out->stored, sizeof(float));
  out->rest = (p7_csr){0};
  out->rest_bits = p7_alloc_zeros(ctx, P7_USE_HALO, 1, p7_rest_bits_size(out));
  p7_launch(ctx, &p7_wrap_slices_kernel, out->rows, args);
  const int32_t rows = p7_sparse_list_rest(ctx, out, P7_USE_HALO);
  out->rest.start = P7_NEW(ctx, P7_USE_HALO, (int64_t)rows + 1, int64_t);
  p7_launch(ctx, &p7_wrap_rest_kernel, rows, args);
  const int64_t entries = p7_scan(ctx, out->rest.start, rows);
  out->rest.rows = rows;
  out->rest.entries = entries;
  out->rest.column = P7_NEW(ctx, P7_USE_HALO, entries, int32_t);
  out->rest.value.exact = out->value.exact ? P7_NEW(ctx, P7_USE_HALO, entries, double) : NULL;
  out->rest.value.narrow = out->value.narrow ? P7_NEW(ctx, P7_USE_HALO, entries, float) : NULL;
  p7_launch(ctx, &p7_wrap_rest_kernel, rows, args);
}

static void list_faces(p7_context *ctx, p7_peers *peers, const int64_t *face_start) {
  peers->rank = P7_NEW_HOST(ctx, P7_USE_HALO, P7_FACES, int);
  peers->start = P7_NEW_HOST(ctx, P7_USE_HALO, P7_FACES + 1, int64_t);
  for (int face = 0; face < P7_FACES && p7_ok(ctx); face++)
    if (face_start[face + 1] > face_start[face]) {
      peers->rank[peers->count] = ctx->rank;
      peers->start[peers->count] = face_start[face];
      peers->start[++peers->count] = face_start[face + 1];
    }
}

static void number_ghosts(p7_context *ctx, p7_wrap_args *args, p7_halo *halo) {
  const int32_t rows = args->out.rest.rows;
  p7_launch(ctx, &p7_wrap_count_kernel, rows, args);
  const int64_t crossing = (int64_t)p7_sum_take(ctx);
  args->key = P7_SCRATCH(ctx, crossing, int64_t);
  args->key_count = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  p7_launch(ctx, &p7_wrap_collect_kernel, rows, args);
  args->ghosts = (int32_t)p7_sort_unique(ctx, args->key, crossing);
  p7_local_count(ctx, (int64_t)args->out.columns + args->ghosts, "columns");
  p7_launch(ctx, &p7_wrap_renumber_kernel, rows, args);

  int64_t face_start[P7_FACES + 1];
  halo->ghosts = halo->sends = args->ghosts;
  halo->send_row = args->send_row = P7_NEW(ctx, P7_USE_HALO, args->ghosts, int32_t);
  args->face_start = P7_SCRATCH(ctx, P7_FACES + 1, int64_t);
  p7_launch(ctx, &p7_wrap_plan_kernel, P7_MAX(args->ghosts, P7_FACES + 1), args);
  p7_download(ctx, face_start, args->face_start, sizeof face_start);
  list_faces(ctx, &halo->to, face_start);
  list_faces(ctx, &halo->from, face_start);
}

void p7_matrix_wrap(p7_context *ctx, const p7_matrix *m, p7_places rows, p7_places columns,
                    p7_matrix *wrapped) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_wrap_args args = {.in = m->local, .out = m->local, .rows = rows, .columns = columns};
  *wrapped = *m;
  wrapped->halo = (p7_halo){0};
  if (p7_is_sliced(m->local.form))
    move_to_rest(ctx, &args);
  else
    args.out.rest.column = copy_of(ctx, args.in.rest.column, args.in.rest.entries, sizeof(int32_t));
  number_ghosts(ctx, &args, &wrapped->halo);
  wrapped->local = args.out;
  wrapped->local.sums = NULL;
  p7_scratch_rewind(ctx, mark);
}

void p7_wrapped_destroy(p7_context *ctx, p7_matrix *wrapped) {
  if (!p7_is_sliced(wrapped->local.form)) /* then the rest's columns are all that it owns */
    wrapped->local = (p7_sparse){.rest.column = wrapped->local.rest.column};
  wrapped->local.jagged = (p7_jagged){0}; /* borrowed */
  p7_matrix_destroy(ctx, wrapped);
}
