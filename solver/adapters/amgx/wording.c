#include "solver/adapters/amgx/wording.h"

#include "solver/poisson7_extended.h"

#include <stdio.h>
#include <string.h>

static const struct {
  const char *ours, *theirs;
} phrases[] = {
    {"raise --max-iters", "raise max_iters"},
    {"raise --tol", "raise tolerance"},
    {"use -mode dDDI", "use the mode dDDI"},
    {"--solver or --precond", "solver or preconditioner"},
    {"; --precond jacobi", "; the preconditioner BLOCK_JACOBI"},
    {"; --threads sets more", ""},
    {", another algorithm or --spgemm own", " or another algorithm"},
    {", or --precond structured", ""},
    {"; a larger --arena", ""},
    {": see --arena", ""},
    {" or raise --reserve", ""},
};

static int phrase_at(const char *place) {
  for (int k = 0; k < P7_COUNT_OF(phrases); k++)
    if (strncmp(place, phrases[k].ours, strlen(phrases[k].ours)) == 0)
      return k;
  return -1;
}

void p7x_reword(const char *line, char *text, size_t size) {
  size_t used = 0;
  while (*line && used + 1 < size) {
    const int k = phrase_at(line);
    if (k < 0) {
      text[used++] = *line++;
      continue;
    }
    used += (size_t)snprintf(text + used, size - used, "%s", phrases[k].theirs);
    line += strlen(phrases[k].ours);
  }
  text[P7_MIN(used, size - 1)] = '\0';
}
