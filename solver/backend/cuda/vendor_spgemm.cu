// cuSPARSE's SpGEMM. It answers "insufficient resources" both to a short buffer and to an index
// overflow; every buffer comes from the arena, so we know which it was.
#include "solver/backend/cuda/vendor.cuh"

namespace {
struct product {
  p7_context *ctx;
  cusparseHandle_t handle;
  cusparseSpGEMMAlg_t algorithm;
  const char *name;
  p7_vendor_rows a, b, c;
  cusparseSpGEMMDescr_t state;
  int64_t terms; // products of two entries
  void *plan, *work;
};
} // namespace

// All stages of the product share their first arguments.
template <class Stage, class... Rest>
static cusparseStatus_t call(Stage stage, const product &p, Rest... rest) {
  const double one = 1, zero = 0;
  return stage(p.handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
               p.a.descriptor, p.b.descriptor, &zero, p.c.descriptor, CUDA_R_64F, p.algorithm,
               p.state, rest...);
}

static bool done(const product &p, cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES)
    p7_vendor_fail_overflow(p.ctx, p.name, "intermediate products", p.terms);
  return p7_vendor_check(p.ctx, status, p.name);
}

// Zeroed, since cuSPARSE's scans read an element that it has not written.
static void *take(const product &p, size_t bytes) {
  return P7_ZEROS(p.ctx, P7_USE_SCRATCH, (int64_t)bytes, char);
}

// Adds to sum[0]; whole numbers below 2^53 add exactly.
static __global__ void add_terms(const int32_t *a_column, int64_t entries, const int64_t *b_start,
                                 p7_device_sums *sums) {
  double sum = 0;
  for (int64_t k = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; k < entries;
       k += (int64_t)gridDim.x * blockDim.x)
    sum += (double)(b_start[a_column[k] + 1] - b_start[a_column[k]]);
  p7_store_block_sums<1>(&sum, sums);
}

static int64_t count_terms(const product &p, const p7_csr *a, const p7_csr *b) {
  if (!p.a.descriptor || !p.b.descriptor)
    return 0;
  p7_device *device = p.ctx->device;
  const int blocks = (int)P7_MIN(p7_divide_up(p.a.entries, p7_block_threads), p7_max_sum_blocks);
  const int32_t *columns = a->column + p7_read_int64(p.ctx, a->start, 0);
  add_terms<<<blocks, p7_block_threads, 0, device->stream>>>(columns, p.a.entries, b->start,
                                                             device->sums);
  p7_finish_sums(device, 1, blocks);
  p7_cuda_check(p.ctx, cudaGetLastError(), p.name);
  return (int64_t)p7_sum_take(p.ctx);
}

static bool plan(product &p, int32_t columns) {
  size_t bytes = 0;
  p.c.start = P7_ZEROS(p.ctx, P7_USE_SCRATCH, (int64_t)p.a.count + 1, int32_t);
  return p.c.start &&
         done(p, cusparseCreateCsr(&p.c.descriptor, p.a.count, columns, 0, p.c.start, nullptr,
                                   nullptr, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                   CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F)) &&
         done(p, cusparseSpGEMM_createDescr(&p.state)) &&
         done(p, call(cusparseSpGEMM_workEstimation, p, &bytes, nullptr)) &&
         (p.plan = take(p, bytes)) &&
         done(p, call(cusparseSpGEMM_workEstimation, p, &bytes, p.plan));
}

// ALG1 asks for several times what it needs, so a request that does not fit is first tried with
// half of the room; the other half is for the result.
static bool compute_at_once(product &p) {
  size_t asked = 0;
  if (!done(p, call(cusparseSpGEMM_compute, p, &asked, nullptr)))
    return false;
  const auto room = (size_t)p7_arena_room(p.ctx);
  if (asked > room) {
    size_t bytes = room / 2;
    if (!(p.work = take(p, bytes)))
      return false;
    const cusparseStatus_t status = call(cusparseSpGEMM_compute, p, &bytes, p.work);
    if (status != CUSPARSE_STATUS_INSUFFICIENT_RESOURCES)
      return done(p, status);
    p7_free(p.ctx, p.work);
  }
  return (p.work = take(p, asked)) && done(p, call(cusparseSpGEMM_compute, p, &asked, p.work));
}

// ALG3 holds a fraction of the terms at a time; ALG2 ignores it.
static bool compute_from_estimate(product &p) {
  const double term_bytes = 128, term_limit = 1 << 28; // generous; well within 32-bit indices
  const double least = 0.001, most = 0.2;              // the most is that of NVIDIA's sample
  const double fitting = fmin((double)p7_arena_room(p.ctx) / term_bytes, term_limit);
  const auto fraction = (float)fmax(least, fmin(most, fitting / (double)p.terms));
  size_t survey_bytes = 0, bytes = 0;
  if (!done(p, call(cusparseSpGEMM_estimateMemory, p, fraction, &survey_bytes, nullptr, nullptr)))
    return false;
  void *survey = take(p, survey_bytes);
  if (survey)
    done(p, call(cusparseSpGEMM_estimateMemory, p, fraction, &survey_bytes, survey, &bytes));
  p7_free(p.ctx, survey);
  return (p.work = take(p, bytes)) && done(p, call(cusparseSpGEMM_compute, p, &bytes, p.work));
}

static void compute(product &p, int32_t columns, p7_csr *c) {
  const auto stage = p.algorithm == CUSPARSE_SPGEMM_ALG1 ? compute_at_once : compute_from_estimate;
  int64_t unused = 0;
  if (plan(p, columns) && stage(p))
    done(p, cusparseSpMatGetSize(p.c.descriptor, &unused, &unused, &c->entries));
  if (c->entries > INT32_MAX) // ALG3 takes any number of terms, and reports such a size as success
    p7_vendor_fail_overflow(p.ctx, p.name, "entries of the product", c->entries);
}

static void copy_out(const product &p, p7_csr *c) {
  c->start = P7_ZEROS(p.ctx, P7_USE_SCRATCH, (int64_t)c->rows + 1, int64_t);
  c->column = P7_SCRATCH(p.ctx, c->entries, int32_t);
  c->value.exact = P7_SCRATCH(p.ctx, c->entries, double);
  if (p7_ok(p.ctx) && c->entries > 0 &&
      done(p, cusparseCsrSetPointers(p.c.descriptor, p.c.start, c->column, c->value.exact)) &&
      done(p, call(cusparseSpGEMM_copy, p)))
    p7_vendor_widen_starts(p.ctx, c->start, p.c.start, c->rows);
}

void p7_vendor_multiply(p7_context *ctx, p7_spgemm algorithm, const p7_csr *a, const p7_csr *b,
                        int32_t b_columns, p7_csr *c) {
  static const cusparseSpGEMMAlg_t algorithms[] = {CUSPARSE_SPGEMM_ALG1, CUSPARSE_SPGEMM_ALG2,
                                                   CUSPARSE_SPGEMM_ALG3};
  static const char *const names[] = {"cuSPARSE's SpGEMM ALG1", "cuSPARSE's SpGEMM ALG2",
                                      "cuSPARSE's SpGEMM ALG3"};
  *c = {};
  product p = {};
  p.ctx = ctx;
  p.algorithm = algorithms[algorithm - P7_SPGEMM_ALG1];
  p.name = names[algorithm - P7_SPGEMM_ALG1];
  if (!(p.handle = p7_vendor_handle(ctx)))
    return;
  const double begun = p7_work_begin(ctx);
  c->rows = a->rows;
  p.a = p7_vendor_rows_create(ctx, P7_USE_SCRATCH, a, 0, a->rows, b->rows, P7_DOUBLE);
  p.b = p7_vendor_rows_create(ctx, P7_USE_SCRATCH, b, 0, b->rows, b_columns, P7_DOUBLE);
  p.terms = count_terms(p, a, b);
  if (p.terms > INT32_MAX && algorithm != P7_SPGEMM_ALG3)
    done(p, CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
  else if (p.terms > 0)
    compute(p, b_columns, c);
  copy_out(p, c);
  if (p.state)
    cusparseSpGEMM_destroyDescr(p.state);
  p7_free(ctx, p.work);
  p7_free(ctx, p.plan);
  p7_vendor_rows_destroy(ctx, &p.c);
  p7_vendor_rows_destroy(ctx, &p.b);
  p7_vendor_rows_destroy(ctx, &p.a);
  p7_work_end(ctx, "cusparseSpGEMM", begun);
}
