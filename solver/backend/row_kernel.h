/* Kernels over the rows of a sparse matrix a->m, in which several threads may share a row:
 *
 *   P7_ROW_KERNEL(p7_count) {
 *     const p7_row row = p7_row_open(&a->m, i);
 *     double count = 0;
 *     P7_FOR_POSITIONS(k, &row, team)
 *       count += p7_row_entry(&a->m, &row, k).column >= 0;
 *     count = p7_team_sum(team, count);
 *     if (team.thread == 0)
 *       a->count[i] = count;
 *   }
 *
 * A GPU gives a row of CSR as many threads as its length is worth, up to a block, so a long row
 * costs no more than its entries. On the CPU a team is one thread. All threads of a team must make
 * the same p7_team_ calls. Kernels over one matrix give each row the same team. */
#ifndef P7_BACKEND_ROW_KERNEL_H
#define P7_BACKEND_ROW_KERNEL_H

#include "solver/backend/sparse.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names being declared
#define P7_ROW_BODY(name, result)                                                                  \
  P7_INLINE void name##_of_row(const name##_args *a, int32_t i, p7_team_thread team,               \
                               double *result __attribute__((unused)))

#ifndef P7_EMIT_ROWS
#define P7_EMIT_ROWS(name, kind, count)
#endif

// clang-format off
#define P7_DEFINE_ROW_KERNEL(name, kind, count, result) \
  extern const p7_kernel name##_kernel; \
  P7_ROW_BODY(name, result); P7_EMIT_ONCE(P7_EMIT_ROWS(name, kind, count)) P7_ROW_BODY(name, result)
#define P7_ROW_KERNEL(name) P7_DEFINE_ROW_KERNEL(name, MAP, 1, nothing)
#define P7_ROW_SUM_KERNEL(name, count) P7_DEFINE_ROW_KERNEL(name, SUM, count, sum)
#define P7_ROW_MAX_KERNEL(name, count) P7_DEFINE_ROW_KERNEL(name, MAX, count, max)

/* A thread's positions, in order. The first thread takes all of the main part. */
#define P7_FOR_POSITIONS(k, row, team) \
  for (int32_t k = p7_first_position(row, team); k < (row)->count; k = p7_next_position(row, team, k))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

P7_INLINE int32_t p7_first_position(const p7_row *row, p7_team_thread team) {
  return team.thread == 0 ? 0 : P7_MAX(row->main_count - 1, 0) + team.thread;
}

P7_INLINE int32_t p7_next_position(const p7_row *row, p7_team_thread team, int32_t k) {
  return k + (k < row->main_count - 1 ? 1 : team.threads);
}

#ifdef __CUDA_ARCH__
/* The lanes of this thread's warp that belong to its team. */
static __device__ __forceinline__ unsigned p7_team_lanes(p7_team_thread team) {
  return team.threads >= 32 ? ~0U : ((1U << team.threads) - 1) << (threadIdx.x % 32 - team.thread);
}

template <class T, class Combine>
static __device__ __forceinline__ T p7_team_reduce(p7_team_thread team, T value, Combine combine) {
  for (int step = P7_MIN(team.threads, 32) / 2; step > 0; step /= 2)
    value = combine(value, __shfl_xor_sync(p7_team_lanes(team), value, step));
  if (team.threads > 32) {
    __shared__ T of_warp[32];
    __syncthreads();
    if (team.thread % 32 == 0)
      of_warp[team.thread / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < team.threads / 32; warp++)
      value = combine(value, of_warp[warp]);
  }
  return value;
}
#define P7_TEAM_REDUCE(team, value, formula)                                                       \
  p7_team_reduce(team, value, [](auto one, auto other) { return formula; })
#else
#define P7_TEAM_REDUCE(team, value, formula) ((void)(team), value)
#endif

/* Each gives all threads of the team the same result. */
P7_INLINE double p7_team_sum(p7_team_thread team, double value) {
  return P7_TEAM_REDUCE(team, value, one + other);
}

P7_INLINE double p7_team_max(p7_team_thread team, double value) {
  return P7_TEAM_REDUCE(team, value, P7_MAX(one, other));
}

P7_INLINE int64_t p7_team_highest(p7_team_thread team, int64_t value) {
  return P7_TEAM_REDUCE(team, value, P7_MAX(one, other));
}

/* The sum of `count` over the team's earlier threads. */
P7_INLINE int32_t p7_team_before(p7_team_thread team, int32_t count) {
  int32_t through = count;
#ifdef __CUDA_ARCH__
  const int lanes = P7_MIN(team.threads, 32);
  for (int step = 1; step < lanes; step *= 2) {
    const int32_t earlier = __shfl_up_sync(p7_team_lanes(team), through, step, lanes);
    through += team.thread % 32 >= step ? earlier : 0;
  }
  if (team.threads > 32) {
    __shared__ int32_t of_warp[32];
    __syncthreads();
    if (team.thread % 32 == 31)
      of_warp[team.thread / 32] = through;
    __syncthreads();
    for (int warp = 0; warp < team.thread / 32; warp++)
      through += of_warp[warp];
  }
#endif
  (void)team;
  return through - count;
}

/* The sums of a whole row, from those of the threads' positions. */
P7_INLINE p7_row_sums p7_team_row_sums(p7_team_thread team, p7_row_sums sums) {
  const p7_row_sums whole = {p7_team_sum(team, sums.diagonal), p7_team_sum(team, sums.sum),
                             p7_team_sum(team, sums.magnitude)};
  return whole;
}

#endif
