#include "solver/direct/direct.h"

#include "solver/direct/band_lu.h"
#include "solver/linalg/vector.h"

/* What one host gathers and orders in about a second. */
enum { MOST_ROWS = 200000, MOST_ENTRIES = 5000000 };

/* How the ranks' parts lie in an array on rank 0. */
typedef struct {
  int own;
  int *count, *first;
  void *part; /* host */
} layout;

typedef struct {
  p7_preconditioner base;
  p7_band_lu lu;
  layout rows;
  double *whole;
} direct;

static layout lay_out(p7_context *ctx, p7_use use, int64_t own) {
  layout l = {(int)own, P7_NEW_HOST(ctx, use, ctx->ranks, int),
              P7_NEW_HOST(ctx, use, ctx->ranks, int), P7_NEW_HOST(ctx, use, own, int64_t)};
  if (!p7_agree(ctx))
    return l;
  MPI_Allgather(&l.own, 1, MPI_INT, l.count, 1, MPI_INT, ctx->comm);
  for (int rank = 0; rank < ctx->ranks; rank++)
    l.first[rank] = rank ? l.first[rank - 1] + l.count[rank - 1] : 0;
  return l;
}

/* Items have 8 bytes. */
static void gather(p7_context *ctx, const layout *l, MPI_Datatype type, const void *device,
                   void *whole) {
  p7_download(ctx, l->part, device, (size_t)l->own * 8);
  MPI_Gatherv(l->part, l->own, type, whole, l->count, l->first, type, 0, ctx->comm);
}

static void apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot) {
  const direct *d = (const direct *)self;
  const layout *l = &d->rows;
  gather(ctx, l, MPI_DOUBLE, r, d->whole);
  p7_band_lu_solve(&d->lu, d->whole);
  MPI_Scatterv(d->whole, l->count, l->first, MPI_DOUBLE, l->part, l->own, MPI_DOUBLE, 0, ctx->comm);
  p7_upload(ctx, z, l->part, (size_t)l->own * sizeof(double));
  if (dot)
    p7_vector_dot(ctx, P7_DOUBLE, l->own, r, z, 0);
}

static void destroy(p7_context *ctx, p7_preconditioner *self) {
  direct *d = (direct *)self;
  p7_band_lu_destroy(ctx, &d->lu);
  p7_free(ctx, d->rows.count);
  p7_free(ctx, d->rows.first);
  p7_free(ctx, d->rows.part);
  p7_free(ctx, d->whole);
  p7_free(ctx, d);
}

/* Host scratch: the whole matrix on rank 0, no rows elsewhere. */
static p7_global_rows gather_matrix(p7_context *ctx, const layout *rows, const p7_matrix *a) {
  const p7_global_rows own = p7_matrix_export(ctx, a, NULL, a->rows.count);
  const layout entries = lay_out(ctx, P7_USE_SCRATCH, own.entries);
  const int64_t total = p7_all_sum(ctx, own.entries);
  p7_global_rows whole = {.rows = ctx->rank ? 0 : (int32_t)a->rows.total,
                          .entries = ctx->rank ? 0 : total};
  whole.start = P7_SCRATCH_HOST(ctx, whole.rows + 1, int64_t);
  whole.column = P7_SCRATCH_HOST(ctx, whole.entries, int64_t);
  whole.value = P7_SCRATCH_HOST(ctx, whole.entries, double);
  if (!p7_agree(ctx) || !rows->count || !entries.first || !whole.start)
    return whole;
  gather(ctx, rows, MPI_INT64_T, own.start, whole.start);
  gather(ctx, &entries, MPI_INT64_T, own.column, whole.column);
  gather(ctx, &entries, MPI_DOUBLE, own.value, whole.value);
  for (int rank = 0; ctx->rank == 0 && rank < ctx->ranks; rank++)
    for (int i = 0; i < rows->count[rank]; i++)
      whole.start[rows->first[rank] + i] += entries.first[rank];
  whole.start[whole.rows] = whole.entries;
  return whole;
}

bool p7_direct_applies(int64_t rows, int64_t nonzeros) {
  return rows <= MOST_ROWS && nonzeros <= MOST_ENTRIES;
}

p7_preconditioner *p7_direct_create(p7_context *ctx, const p7_settings *settings,
                                    p7_operator *system) {
  (void)settings;
  const p7_matrix *a = &((p7_system *)system)->matrix;
  direct *d = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, 1, direct);
  if (!d)
    return NULL;
  *d = (direct){.base = {.scale = 1, .varies = true, .apply = apply, .destroy = destroy}};
  const int64_t mark = p7_scratch_mark(ctx);
  d->rows = lay_out(ctx, P7_USE_HALO, a->rows.count);
  const p7_global_rows whole = gather_matrix(ctx, &d->rows, a);
  d->whole = P7_NEW_HOST(ctx, P7_USE_VECTORS, whole.rows, double);
  if (p7_agree(ctx))
    p7_band_lu_create(ctx, &d->lu, &whole);
  p7_scratch_rewind(ctx, mark);
  if (p7_agree(ctx))
    return &d->base;
  destroy(ctx, &d->base);
  return NULL;
}
