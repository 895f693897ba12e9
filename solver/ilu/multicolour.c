/* Gauss-Seidel, symmetric Gauss-Seidel and DILU, with the rows of a colour taken at once. With L
 * and U the couplings to lower and to higher colours, M = D + L for the first, and M = (D + L) D^-1
 * (D + U) for the others. D is the diagonal of A, or for DILU
 *
 *   d_i = a_ii - sum over j of lower colours of a_ij a_ji / d_j.
 *
 * Barrett et al., "Templates for the solution of linear systems", SIAM, 1994; Jones and Plassmann,
 * "A parallel graph coloring heuristic", SIAM J. Sci. Comput. 14, 1993. */
#include "solver/ilu/block.h"
#include "solver/ilu/ilu.h"
#include "solver/ilu/multicolour_kernels.h"
#include "solver/ilu/triangular.h"

#include <inttypes.h>

/* In scratch. Two rows share a colour although coupled only if the coupling has one direction. */
static int32_t *colour_rows(p7_context *ctx, const p7_ilu_rows *m, int64_t first_row,
                            int32_t *colours) {
  int32_t *colour = P7_SCRATCH(ctx, m->rows, int32_t);
  int32_t *before = P7_SCRATCH(ctx, m->rows, int32_t);
  int64_t *highest = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  p7_fill_bytes(ctx, colour, 0xff, (size_t)m->rows * sizeof *colour);
  do {
    int32_t *spare = before;
    before = colour;
    colour = spare;
    P7_LAUNCH(ctx, p7_colour_round, m->rows, .m = *m, .first_row = first_row, .before = before,
              .colour = colour, .highest = highest);
  } while (p7_sum_take(ctx) > 0 && p7_poll(ctx));
  *colours = m->rows > 0 ? (int32_t)p7_read_int64(ctx, highest, 0) + 1 : 0;
  p7_free(ctx, before);
  return colour;
}

/* Returns the number of pivots mended. */
static int64_t build(p7_context *ctx, p7_triangular *t, p7_smoother_kind kind, const p7_matrix *a) {
  const p7_ilu_block block = p7_ilu_block_extract(ctx, &a->local);
  int32_t colours = 0;
  const int32_t *colour = colour_rows(ctx, &block.m, a->rows.first, &colours);
  t->base.varies = kind == P7_SMOOTHER_GAUSS_SEIDEL;
  t->side[P7_LOWER].schedule = p7_schedule_by_group(ctx, colour, colours, t->rows, false);
  if (kind != P7_SMOOTHER_GAUSS_SEIDEL)
    t->side[P7_UPPER].schedule = p7_schedule_by_group(ctx, colour, colours, t->rows, true);
  p7_colour_pivots_args args = {.block = block,
                                .colour = colour,
                                .dilu = kind == P7_SMOOTHER_DILU,
                                .mended = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t)};
  p7_schedule_run(ctx, &t->side[P7_LOWER].schedule, &p7_colour_pivots_kernel, &args, &args.stage);
  p7_triangular_load(ctx, t, &block.m, colour);
  return p7_read_int64(ctx, args.mended, 0);
}

p7_preconditioner *p7_multicolour_create(p7_context *ctx, p7_smoother_kind kind, const p7_matrix *a,
                                         double scale, p7_precision precision) {
  const char *name = kind == P7_SMOOTHER_DILU ? "DILU" : "Gauss-Seidel";
  const int64_t mark = p7_scratch_mark(ctx);
  p7_triangular *t = p7_triangular_create(ctx, a->rows.count, precision, scale);
  const int64_t mended = p7_all_sum(ctx, t ? build(ctx, t, kind, a) : 0);
  p7_scratch_rewind(ctx, mark);
  if (mended > 0)
    p7_log(ctx, P7_LOG_WARNING,
           "%s on level %d: %" PRId64
           " pivots were zero, not finite or of the wrong sign, and were "
           "shifted to the size of their rows",
           name, ctx->level, mended);
  return p7_triangular_finish(ctx, t, a, name);
}
