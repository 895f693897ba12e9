/* Finds the diagonals of a matrix, and its most frequent row, in a sample. */
#include "solver/linalg/pack_guess.h"

#include "solver/linalg/pack_guess_kernels.h"

#include <stdlib.h>

enum {
  SAMPLES = 128,     /* tell a diagonal's use to a few percent, and can be compared pair by pair */
  MOST_OFFSETS = 64, /* over twice P7_MAX_DIAGONALS: the rows are scattered */
  FEWEST_USERS = SAMPLES / 4,  /* of a diagonal; a rarer one is cheaper in the rest */
  LEAST_PERCENT_COVERED = 80,  /* of the entries, since the rest takes a slower pass of its own */
  CPU_CODED_DIAGONALS = 9,     /* with more, a CPU needs most rows to be alike */
  FEWEST_COPIES = SAMPLES / 16 /* of the most frequent row, for codes to be worth an attempt */
};

typedef struct {
  int32_t offset;
  int rows;
} tally;

static int compare_offsets(const void *left, const void *right) {
  const int32_t a = ((const tally *)left)->offset;
  const int32_t b = ((const tally *)right)->offset;
  return (a > b) - (a < b);
}

/* Returns the number of distinct offsets, or 0 if there are too many for DIA. */
static int tally_offsets(const p7_sample *samples, tally *tallies) {
  int count = 0;
  for (int s = 0; s < SAMPLES; s++)
    for (int e = 0; e < samples[s].length; e++) {
      int k = 0;
      while (k < count && tallies[k].offset != samples[s].offset[e])
        k++;
      if (k == MOST_OFFSETS)
        return 0;
      if (k == count)
        tallies[count++] = (tally){samples[s].offset[e], 0};
      tallies[k].rows++;
    }
  qsort(tallies, (size_t)count, sizeof *tallies, compare_offsets);
  return count;
}

static void choose_diagonals(const p7_sample *samples, p7_dia_guess *guess) {
  tally tallies[MOST_OFFSETS];
  const int count = tally_offsets(samples, tallies);
  int entries = 0;
  int covered = 0;
  bool has_centre = false;
  for (int k = 0; k < count; k++) {
    entries += tallies[k].rows;
    if (tallies[k].rows >= FEWEST_USERS && guess->diagonals < P7_MAX_DIAGONALS) {
      guess->offset[guess->diagonals++] = tallies[k].offset;
      covered += tallies[k].rows;
      has_centre |= tallies[k].offset == 0;
    }
  }
  if (!has_centre || 100 * covered < LEAST_PERCENT_COVERED * entries)
    guess->diagonals = 0;
}

static bool are_equal(const p7_sample *a, const p7_sample *b) {
  bool equal = a->length == b->length;
  for (int e = 0; equal && e < a->length; e++)
    equal = a->offset[e] == b->offset[e] && a->value[e] == b->value[e];
  return equal;
}

/* A CPU multiplies every row as the common one, and then does the others again one by one. */
static void choose_common_row(const p7_sample *samples, bool on_gpu, p7_dia_guess *guess) {
  const p7_sample *common = samples;
  int most = 0;
  for (int s = 0; s < SAMPLES && most < SAMPLES - s; s++) {
    int copies = 0;
    for (int other = s; other < SAMPLES; other++)
      copies += are_equal(&samples[s], &samples[other]);
    if (copies > most) {
      most = copies;
      common = &samples[s];
    }
  }
  const bool slow_codes = !on_gpu && guess->diagonals > CPU_CODED_DIAGONALS;
  guess->repetitive = most >= (slow_codes ? SAMPLES * 3 / 4 : FEWEST_COPIES);
  for (int e = 0; e < common->length; e++)
    for (int k = 0; k < guess->diagonals; k++)
      if (guess->offset[k] == common->offset[e])
        guess->common[k] = common->value[e];
}

p7_dia_guess p7_dia_guess_create(p7_context *ctx, const p7_csr *csr, int32_t columns) {
  p7_dia_guess guess = {0};
  p7_sample *device = P7_ZEROS(ctx, P7_USE_SCRATCH, SAMPLES, p7_sample);
  p7_sample *samples = P7_SCRATCH_HOST(ctx, SAMPLES, p7_sample);
  P7_LAUNCH(ctx, p7_sample_rows, SAMPLES, .csr = *csr, .columns = columns, .sample = device);
  p7_download(ctx, samples, device, SAMPLES * sizeof *samples);
  if (p7_ok(ctx))
    choose_diagonals(samples, &guess);
  if (guess.diagonals > 0)
    choose_common_row(samples, ctx->gpu_layout, &guess);
  p7_free(ctx, samples);
  p7_free(ctx, device);
  return guess;
}
