/* HDF5 only says where the values lie. It has opened the file on each rank alone, so a damaged file
 * cannot part the ranks within a collective call. */
#include "io/h5_together.h"

#include "io/checksum.h"
#include "solver/base/comm.h"

#include <limits.h>

/* HADDR_UNDEF unless the values lie in the file as one array, in the type wanted. */
static haddr_t find_values(const p7_h5 *file, hid_t dataset, p7_precision precision) {
  if (dataset < 0)
    return HADDR_UNDEF;
  const hid_t type = p7_h5_check(file, H5Dget_type(dataset));
  const bool native = H5Tequal(type, p7_h5_real(precision)) > 0;
  p7_h5_close(file, type);
  return native ? H5Dget_offset(dataset) : HADDR_UNDEF;
}

static bool has_broken_lines(const p7_ordering *ordering) {
  const int64_t *cells = ordering->cells;
  return ordering->dimensions == 3 && !ordering->list && ordering->box.size[0] < cells[0] &&
         P7_MAX(cells[0], P7_MAX(cells[1], cells[2])) <= INT_MAX;
}

/* Collective. A rank that has no piece left reads nothing. */
static bool read_piece(MPI_File handle, haddr_t offset, const p7_stream *stream) {
  MPI_Datatype real = stream->precision == P7_SINGLE ? MPI_FLOAT : MPI_DOUBLE, piece;
  int cells[3], size[3], first[3];
  for (int d = 0; d < 3; d++) {
    cells[d] = (int)stream->ordering->cells[d];
    size[d] = stream->rows ? (int)stream->box.size[d] : 1;
    first[d] = stream->rows ? (int)stream->box.first[d] : 0;
  }
  MPI_Type_create_subarray(3, cells, size, first, MPI_ORDER_FORTRAN, real, &piece);
  MPI_Type_commit(&piece);
  const int viewed =
      MPI_File_set_view(handle, (MPI_Offset)offset, real, piece, "native", MPI_INFO_NULL);
  const int read = MPI_File_read_all(handle, stream->rows ? stream->host : (void *)cells,
                                     (int)stream->rows, real, MPI_STATUS_IGNORE);
  MPI_Type_free(&piece);
  return viewed == MPI_SUCCESS && read == MPI_SUCCESS;
}

bool p7_h5_read_together(const p7_h5 *file, hid_t dataset, const p7_ordering *ordering,
                         p7_precision precision, void *device, uint64_t *terms) {
  p7_context *ctx = file->ctx;
  const haddr_t offset = find_values(file, dataset, precision);
  if (!p7_all_true(ctx, offset != HADDR_UNDEF && has_broken_lines(ordering)))
    return false;
  MPI_File handle = MPI_FILE_NULL;
  int opened =
      MPI_File_open(ctx->comm, file->path, MPI_MODE_RDONLY, MPI_INFO_NULL, &handle) == MPI_SUCCESS;
  MPI_Allreduce(MPI_IN_PLACE, &opened, 1, MPI_INT, MPI_LAND, ctx->comm);
  if (!opened)
    return false;
  bool sound = true;
  p7_stream stream = p7_stream_open(ctx, ordering, precision, device);
  while (p7_all_sum(ctx, p7_stream_next(ctx, &stream)) > 0) {
    sound &= read_piece(handle, offset, &stream);
    if (stream.rows > 0)
      *terms += p7_checksum_piece(ctx, &stream);
    p7_stream_upload(ctx, &stream);
  }
  p7_stream_close(ctx, &stream);
  MPI_File_close(&handle);
  return p7_all_true(ctx, sound);
}
