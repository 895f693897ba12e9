/* Turns the kernel bodies included after it into CPU loops. */
#ifndef P7_BACKEND_CPU_EXPAND_H
#define P7_BACKEND_CPU_EXPAND_H

/* The arguments are copied so that no store can alias them. */
#define P7_EMIT_LOOP(name, suffix, attributes, loop)                                               \
  p7_cuda_entry name##_cuda##suffix;                                                               \
  attributes static void name##_cpu##suffix(const void *args, int64_t begin, int64_t end,          \
                                            double *sum) {                                         \
    const name##_args copy = *(const name##_args *)args;                                           \
    (void)sum;                                                                                     \
    loop                                                                                           \
  }                                                                                                \
  const p7_kernel name##_kernel##suffix = {#name, name##_cpu##suffix,                              \
                                           P7_IF_CUDA(name##_cuda##suffix), 0};

// clang-format off
#define P7_EMIT_MAP(name, suffix, attributes) \
  P7_EMIT_LOOP(name, suffix, attributes, \
    for (int64_t i = begin; i < end; i++) name##_body(&copy, i);)

#define P7_EMIT_SUM(name, suffix, attributes, count) \
  P7_EMIT_LOOP(name, suffix, attributes, \
    double local[count] = {0}; \
    for (int64_t i = begin; i < end; i++) name##_body(&copy, i, local); \
    for (int k = 0; k < (count); k++) sum[k] += local[k];)

#define P7_EMIT_MAX(name, count) \
  P7_EMIT_LOOP(name, , , \
    double local[count] = {0}; \
    for (int64_t i = begin; i < end; i++) name##_body(&copy, i, local); \
    for (int k = 0; k < (count); k++) p7_atomic_max_abs(&copy.maxima[k], local[k]);)

#define P7_EMIT_ROWS(name, kind, count) P7_EMIT_ROWS_##kind(name, count)
#define P7_ALONE (int32_t)i, (p7_team_thread){0, 1}
#define P7_EMIT_ROWS_MAP(name, count) \
  P7_MAP_BODY(name) { name##_of_row(a, P7_ALONE, NULL); } P7_EMIT_MAP(name, , )
#define P7_EMIT_ROWS_SUM(name, count) \
  P7_SUM_BODY(name) { name##_of_row(a, P7_ALONE, sum); } P7_EMIT_SUM(name, , , count)
#define P7_EMIT_ROWS_MAX(name, count) \
  P7_MAX_BODY(name) { name##_of_row(a, P7_ALONE, max); } P7_EMIT_MAX(name, count)

#define P7_EMIT_TEAM(name, suffix) \
  P7_EMIT_LOOP(name, suffix, , \
    if (begin < end) name##_body(&copy, (p7_team_thread){0, 1});)
// clang-format on

#include "solver/backend/kernel.h"

#endif
