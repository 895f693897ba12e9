// cuSPARSE's SpMV. The rows are cut into panels that 32-bit row starts can address, so a matrix of
// any size keeps its 32-bit columns.
#include "solver/backend/cuda/vendor.cuh"

constexpr int64_t panel_entries = INT64_C(1) << 30;
constexpr cusparseSpMVAlg_t repeatable = CUSPARSE_SPMV_CSR_ALG2;

struct vendor_panel {
  p7_vendor_rows rows;
  cusparseDnVecDescr_t x, y;
  void *buffer;
};

struct p7_vendor_spmv {
  p7_precision precision;
  int64_t panel_count;
  vendor_panel *panels;
};

// The address of 0 or 1 in the precision.
static const void *scalar(p7_precision precision, int value) {
  static const float narrow[] = {0, 1};
  static const double exact[] = {0, 1};
  return precision == P7_SINGLE ? static_cast<const void *>(&narrow[value]) : &exact[value];
}

// Rounded down to a multiple of four rows: cuSPARSE 12 needs y aligned to 16 bytes.
static int32_t first_row_from(p7_context *ctx, const p7_csr *a, int64_t entry) {
  int32_t low = 0, high = a->rows;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (p7_read_int64(ctx, a->start, middle) < entry)
      low = middle + 1;
    else
      high = middle;
  }
  return low / 4 * 4;
}

static void prepare_panel(p7_context *ctx, vendor_panel *panel, int32_t columns,
                          p7_precision precision) {
  if (!panel->rows.descriptor)
    return;
  const cudaDataType type = p7_vendor_type(precision);
  const auto done = [ctx](cusparseStatus_t status) {
    return p7_vendor_check(ctx, status, "the set-up of cuSPARSE's SpMV");
  };
  void *unread = panel->rows.start; // the vectors' addresses are set for each product
  size_t bytes = 0;
  if (done(cusparseCreateDnVec(&panel->x, columns, unread, type)) &&
      done(cusparseCreateDnVec(&panel->y, panel->rows.count, unread, type)) &&
      done(cusparseSpMV_bufferSize(p7_vendor_handle(ctx), CUSPARSE_OPERATION_NON_TRANSPOSE,
                                   scalar(precision, 1), panel->rows.descriptor, panel->x,
                                   scalar(precision, 0), panel->y, type, repeatable, &bytes)))
    panel->buffer = P7_NEW(ctx, P7_USE_MATRIX, (int64_t)bytes, char);
}

p7_vendor_spmv *p7_vendor_spmv_create(p7_context *ctx, const p7_csr *a, int32_t columns,
                                      p7_precision precision) {
  if (!p7_vendor_handle(ctx))
    return nullptr;
  const int64_t size = ctx->checking ? P7_MIN(a->entries / 3 + 1, panel_entries) : panel_entries;
  const int64_t count = a->entries / size + 1;
  auto *spmv = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, p7_vendor_spmv);
  if (!spmv)
    return nullptr;
  *spmv = {precision, 0, P7_NEW_HOST(ctx, P7_USE_MATRIX, count, vendor_panel)};
  for (int32_t first = 0; spmv->panel_count < count && p7_ok(ctx);) {
    vendor_panel *panel = &spmv->panels[spmv->panel_count++];
    const int32_t end =
        spmv->panel_count == count ? a->rows : first_row_from(ctx, a, spmv->panel_count * size);
    *panel = {};
    panel->rows = p7_vendor_rows_create(ctx, P7_USE_MATRIX, a, first, end, columns, precision);
    prepare_panel(ctx, panel, columns, precision);
    first = end;
  }
  if (p7_ok(ctx))
    return spmv;
  p7_vendor_spmv_destroy(ctx, spmv);
  return nullptr;
}

static void apply_panel(p7_context *ctx, vendor_panel *panel, p7_precision precision, const void *x,
                        void *y) {
  cusparseDnVecSetValues(panel->x, const_cast<void *>(x));
  cusparseDnVecSetValues(panel->y, y);
  p7_vendor_check(ctx,
                  cusparseSpMV(p7_vendor_handle(ctx), CUSPARSE_OPERATION_NON_TRANSPOSE,
                               scalar(precision, 1), panel->rows.descriptor, panel->x,
                               scalar(precision, 0), panel->y, p7_vendor_type(precision),
                               repeatable, panel->buffer),
                  "cuSPARSE's SpMV");
}

void p7_vendor_spmv_apply(p7_context *ctx, p7_vendor_spmv *spmv, const void *x, void *y) {
  if (!p7_ok(ctx))
    return;
  const double begun = p7_work_begin(ctx);
  auto *part = static_cast<char *>(y);
  for (int64_t k = 0; k < spmv->panel_count && p7_ok(ctx); k++) {
    vendor_panel *panel = &spmv->panels[k];
    const size_t bytes = (size_t)panel->rows.count * p7_precision_size(spmv->precision);
    if (panel->rows.descriptor)
      apply_panel(ctx, panel, spmv->precision, x, part);
    else
      p7_fill_bytes(ctx, part, 0, bytes);
    part += bytes;
  }
  p7_work_end(ctx, "cusparseSpMV", begun);
}

void p7_vendor_spmv_destroy(p7_context *ctx, p7_vendor_spmv *spmv) {
  if (!spmv)
    return;
  for (int64_t k = 0; k < spmv->panel_count; k++) {
    vendor_panel *panel = &spmv->panels[k];
    if (panel->x)
      cusparseDestroyDnVec(panel->x);
    if (panel->y)
      cusparseDestroyDnVec(panel->y);
    p7_free(ctx, panel->buffer);
    p7_vendor_rows_destroy(ctx, &panel->rows);
  }
  p7_free(ctx, spmv->panels);
  p7_free(ctx, spmv);
}
