#include "tests/support/library.h"

#include <stdlib.h>

void p7_test_settings_set(p7_settings *settings, const char *const *options) {
  for (; options[0]; options += 2)
    if (p7_settings_set(settings, options[0], options[1]) != P7_OK)
      fail_msg("%s", p7_settings_message(settings));
}

p7_settings *p7_test_settings(const char *const *options) {
  p7_settings *settings = p7_settings_create();
  assert_non_null(settings);
  settings->platform.backend = p7_test_on_cuda() ? P7_BACKEND_CUDA : P7_BACKEND_CPU;
  settings->platform.checking = !getenv("P7_TEST_UNFILLED");
  settings->platform.share_gpu = true;
  settings->platform.threads = 1;
  p7_test_settings_set(settings, options);
  return settings;
}

p7_solver *p7_test_solver(const char *const *options) {
  p7_settings *settings = p7_test_settings(options);
  p7_solver *solver = NULL;
  assert_solver_ok(solver, p7_solver_create(MPI_COMM_WORLD, settings, NULL, NULL, &solver));
  p7_settings_destroy(settings);
  return solver;
}

static double exact_at(int64_t row) {
  return p7_hash_unit((uint64_t)row + 1000003);
}

static void fill_row(const p7_test_recipe *recipe, const p7_test_system *s, int32_t i) {
  const int64_t row = s->first + i;
  const int64_t diagonal = s->start[i];
  int64_t at = diagonal + 1;
  s->column[diagonal] = row;
  for (int64_t stride = 1; stride < s->total; stride *= recipe->n)
    for (int side = -1; side <= 1; side += 2) {
      const int64_t place = row / stride % recipe->n + side;
      const uint64_t face = (uint64_t)((2 * row + side * stride) * s->total + stride);
      const double weight = recipe->scale * (exp(recipe->spread * (2 * p7_hash_unit(face) - 1)) +
                                             (side < 0 ? recipe->wind : 0));
      s->value[diagonal] += weight;
      if (place >= 0 && place < recipe->n) {
        s->column[at] = row + side * stride;
        s->value[at++] = -weight;
      }
    }
  s->start[i + 1] = at;
  s->exact[i] = exact_at(row);
  for (int64_t k = diagonal; k < at; k++)
    s->b[i] += s->value[k] * exact_at(s->column[k]);
}

p7_test_system p7_test_system_create(p7_test_recipe recipe) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  p7_test_system s = {.total = (int64_t)recipe.n * recipe.n * recipe.n};
  s.first = s.total * rank * rank / ranks / ranks;
  s.rows = (int32_t)(s.total * (rank + 1) * (rank + 1) / ranks / ranks - s.first);
  const size_t room = (size_t)s.rows + 1;
  s.start = calloc(8 * room, sizeof *s.start);
  s.value = calloc(10 * room, sizeof *s.value);
  if (!s.start || !s.value)
    abort();
  s.column = s.start + room;
  s.b = s.value + 7 * room;
  s.x = s.b + room;
  s.exact = s.x + room;
  for (int32_t i = 0; i < s.rows; i++)
    fill_row(&recipe, &s, i);
  return s;
}

void p7_test_system_destroy(p7_test_system *system) {
  free(system->start);
  free(system->value);
}

p7_status p7_test_system_give(p7_solver *solver, const p7_test_system *s) {
  return p7_solver_set_csr(solver, P7_MEMORY_HOST, s->rows, s->start, s->column, s->value);
}

p7_status p7_test_system_solve(p7_solver *solver, const p7_test_system *s) {
  memset(s->x, 0, (size_t)s->rows * sizeof *s->x);
  const p7_status status = p7_solver_solve(solver, P7_MEMORY_HOST, s->b, s->x);
  for (int32_t i = 0; status == P7_OK && i < s->rows; i++)
    assert_close(s->x[i], s->exact[i], 1e-5);
  return status;
}
