#include "io/store.h"

#include "io/checksum.h"
#include "solver/base/comm.h"

static void add_vectors(const p7_h5 *file, const p7_contents *contents, const uint64_t *checksums) {
  const p7_ordering *ordering = contents->ordering;
  const hsize_t shape[3] = {ordering->cells[2], ordering->cells[1], ordering->cells[0]};
  for (int v = 0; v < contents->vector_count; v++) {
    const p7_state_vector *vector = &contents->vectors[v];
    p7_h5_add_dataset(file, vector->name, vector->precision, ordering->dimensions,
                      shape + 3 - ordering->dimensions);
    p7_h5_put(file, vector->name, "checksum", H5T_NATIVE_UINT64, &checksums[v]);
  }
}

static p7_h5 unopened(const p7_partial *partial) {
  return (p7_h5){partial->ctx, partial->path, true, H5I_INVALID_HID};
}

/* Writes all but the vectors' values, and returns the file's size. */
static int64_t lay_out(const p7_partial *partial, const p7_contents *contents,
                       const uint64_t *checksums) {
  if (!p7_ok(partial->ctx))
    return 0;
  p7_h5 file = unopened(partial);
  const hid_t access = p7_h5_access(&file);
  file.id = p7_h5_check(&file, H5Fcreate(partial->name.text, H5F_ACC_TRUNC, H5P_DEFAULT, access));
  p7_h5_close(&file, access);
  p7_h5_put_text(&file, "format", contents->kind);
  p7_h5_put(&file, "/", "format_version", H5T_NATIVE_INT, &(int){P7_HDF5_FORMAT_VERSION});
  if (contents->describe)
    contents->describe(&file, contents->user);
  add_vectors(&file, contents, checksums);
  hsize_t size = 0;
  p7_h5_check(&file, H5Fflush(file.id, H5F_SCOPE_LOCAL));
  p7_h5_check(&file, H5Fget_filesize(file.id, &size));
  p7_h5_close(&file, file.id);
  p7_partial_reserve(partial, (int64_t)size);
  return (int64_t)size;
}

/* Collective. The ranks that have the file open write their rows. All agree before each piece, so a
 * failure or an interruption ends the loop everywhere at once. */
static void write_vector(const p7_partial *partial, const p7_h5 *file, hid_t transfer,
                         const p7_ordering *ordering, const p7_state_vector *vector) {
  p7_context *ctx = file->ctx;
  const bool writes = file->id >= 0;
  const hid_t dataset = writes ? p7_h5_open_dataset(file, vector->name) : H5I_INVALID_HID;
  p7_stream stream = {0};
  if (writes)
    stream = p7_stream_open(ctx, ordering, vector->precision, vector->data);
  while (p7_all_sum(ctx, writes && p7_stream_next(ctx, &stream)) > 0) {
    if (!writes)
      continue;
    p7_stream_download(ctx, &stream);
    const hid_t in_file = p7_h5_piece_in_file(file, dataset, &stream);
    const hid_t in_memory = p7_h5_piece_in_memory(file, &stream);
    p7_h5_check(file, H5Dwrite(dataset, p7_h5_real(vector->precision), in_memory, in_file, transfer,
                               stream.rows ? stream.host : &stream));
    p7_h5_close(file, in_memory);
    p7_h5_close(file, in_file);
    if (ctx->ranks == 1) /* with more, a piece leaves pages half written */
      p7_partial_start_flush(partial);
  }
  p7_stream_close(ctx, &stream);
  p7_h5_close(file, dataset);
}

/* Collective. With `writes`, this rank opens the file through `access` and takes part. */
static void write_vectors(const p7_partial *partial, const p7_contents *contents, bool writes,
                          hid_t access, hid_t transfer) {
  p7_h5 file = unopened(partial);
  if (!p7_agree(file.ctx))
    return;
  if (writes)
    file.id = p7_h5_check(&file, H5Fopen(partial->name.text, H5F_ACC_RDWR, access));
  for (int v = 0; v < contents->vector_count && p7_agree(file.ctx); v++)
    write_vector(partial, &file, transfer, contents->ordering, &contents->vectors[v]);
  p7_h5_close(&file, file.id);
}

static bool writes_together(const p7_context *ctx) {
#ifdef H5_HAVE_PARALLEL
  return ctx->ranks > 1;
#else
  (void)ctx;
  return false;
#endif
}

static void fill_in(const p7_partial *partial, const p7_contents *contents) {
  const p7_context *ctx = partial->ctx;
  const p7_h5 file = unopened(partial);
  const hid_t access = p7_h5_access(&file);
  const hid_t transfer = p7_h5_check(&file, H5Pcreate(H5P_DATASET_XFER));
  const bool together = writes_together(ctx);
#ifdef H5_HAVE_PARALLEL
  if (together) {
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_ds_write", "disable"); /* data sieving needs file locks */
    p7_h5_check(&file, H5Pset_fapl_mpio(access, ctx->comm, hints));
    p7_h5_check(&file, H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    MPI_Info_free(&hints);
  }
#endif
  for (int turn = 0; turn < (together ? 1 : ctx->ranks); turn++)
    write_vectors(partial, contents, together || turn == ctx->rank, access, transfer);
  p7_h5_close(&file, transfer);
  p7_h5_close(&file, access);
}

/* Open MPI 4 reports success for collective writes that the file system has refused. */
static void read_back(const p7_partial *partial, const p7_contents *contents) {
  p7_h5 file = unopened(partial);
  const hid_t access = p7_h5_access(&file);
  file.id = p7_h5_check(&file, H5Fopen(partial->name.text, H5F_ACC_RDONLY, access));
  p7_h5_close(&file, access);
  for (int v = 0; v < contents->vector_count; v++)
    p7_h5_verify(&file, contents->vectors[v].name, contents->ordering,
                 contents->vectors[v].precision);
  p7_h5_close(&file, file.id);
}

void p7_store_write(p7_context *ctx, const char *path, const p7_contents *contents,
                    p7_written *written) {
  const double start = MPI_Wtime();
  uint64_t checksums[P7_STATE_VECTORS] = {0};
  for (int v = 0; v < contents->vector_count; v++)
    checksums[v] = p7_checksum_real(ctx, contents->ordering, contents->vectors[v].precision,
                                    contents->vectors[v].data);
  const p7_partial partial = p7_partial_begin(ctx, path);
  const int64_t bytes =
      p7_all_sum(ctx, ctx->rank == 0 ? lay_out(&partial, contents, checksums) : 0);
  if (p7_ok(ctx))
    fill_in(&partial, contents);
  p7_partial_flush(&partial);
  if (p7_agree(ctx) && writes_together(ctx))
    read_back(&partial, contents);
  if (p7_agree(ctx) && ctx->rank == 0 && contents->make_way)
    contents->make_way(ctx, path, contents->user);
  p7_partial_finish(&partial);
  if (p7_ok(ctx)) {
    written->files++;
    written->bytes += bytes;
    written->seconds += MPI_Wtime() - start;
  }
}
