/* The entries of hypre's IJ text files: lines 'row column value', or 'row value' in a vector. As in
 * HYPRE_IJMatrixRead, an entry in another part's row is added to it. The parts are cut into chunks;
 * in each round the ranks parse consecutive ones and send the entries to the rows' owners. */
#include "io/matrix/exchange.h"
#include "io/matrix/formats.h"
#include "io/matrix/hypre_parts.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
  p7_context *ctx;
  p7_hypre_parts parts;
  bool matrix;
  int number;     /* of the part at hand */
  int64_t offset; /* of the chunk at hand */
  p7_path path;
  p7_reader input;
  char fault[P7_MESSAGE_SIZE];
} reader;

#define FAULT(r, ...) (snprintf((r)->fault, sizeof(r)->fault, __VA_ARGS__), false)

static int64_t count_line_ends(p7_span text) {
  int64_t count = 0;
  for (const char *at = text.begin; at < text.end; at++)
    count += *at == '\n';
  return count;
}

/* The number of the chunk's first line. Only a message needs it, so it is counted only then. */
static int64_t first_line(reader *r) {
  int64_t line = 2;
  for (int64_t at = 0; at < r->offset - 1 && p7_ok(r->ctx); at += P7_READER_CHUNK)
    line += count_line_ends(
        p7_reader_view(r->ctx, &r->input, at, P7_MIN(r->offset - 1 - at, P7_READER_CHUNK)));
  return line;
}

static bool holds(p7_hypre_range range, int64_t index) {
  return index >= range.first && index <= range.last;
}

static bool check_index(reader *r, const char *name, int64_t index, p7_hypre_range range) {
  return holds(range, index) ||
         FAULT(r, "%s index %" PRId64 " is outside %" PRId64 " to %" PRId64 "%.800s", name, index,
               range.first, range.last,
               index > range.last ? p7_hypre_ask_for_next(&r->parts).text : "");
}

/* Leaves the value's text in `word`. */
static bool parse_entry(reader *r, p7_span line, p7_span *word, p7_triplet *out) {
  const p7_hypre_parts *parts = &r->parts;
  p7_span rest = line;
  int64_t row = 0;
  int64_t column = 0;
  double value = 0;
  if (line.end - line.begin >= P7_LONGEST_LINE || !p7_hypre_take_index(&rest, &row) ||
      (r->matrix && !p7_hypre_take_index(&rest, &column)) ||
      !p7_span_to_real(*word = p7_span_take_word(&rest), &value) ||
      !p7_span_empty(p7_span_trim(rest)))
    return p7_span_is(p7_span_take_word(&rest), ",")
               ? FAULT(r, "complex values are not supported")
               : FAULT(r, "expected an entry 'row%s value', found '%s'", r->matrix ? " column" : "",
                       p7_quote(p7_span_trim(line)).text);
  if (!isfinite(value))
    return FAULT(r, "the value is not finite");
  const bool added = !holds(parts->part[r->number].rows, row);
  *out = (p7_triplet){row - parts->rows.first, p7_key(column - parts->columns.first, added), value};
  return check_index(r, "row", row, parts->rows) &&
         check_index(r, "column", column, parts->columns);
}

/* hypre writes every value as %.14e. */
static bool has_hypre_width(p7_span word) {
  const int64_t width = sizeof "1.00000000000000e+00" - 1;
  return word.end - word.begin >= width && word.begin[(*word.begin == '-') + width - 4] == 'e' &&
         word.end - word.begin - (*word.begin == '-') >= width;
}

static p7_batch parse_chunk(reader *r) {
  p7_span text = p7_reader_lines(r->ctx, &r->input, r->offset);
  p7_batch batch = {.item = P7_SCRATCH_HOST(r->ctx, count_line_ends(text) + 1, p7_triplet)};
  p7_span word = {text.begin, text.begin};
  for (int64_t k = 0; p7_ok(r->ctx) && !p7_span_empty(text); k++) {
    const p7_span line = p7_span_take(&text, '\n');
    if (p7_span_empty(p7_span_trim(line)))
      continue;
    const bool may_be_cut = line.end == text.end && has_hypre_width(word);
    bool sound = parse_entry(r, line, &word, &batch.item[batch.count]);
    if (may_be_cut && !(sound && has_hypre_width(word)))
      sound = FAULT(r, "the file is cut short in the middle of a line");
    if (sound)
      batch.count++;
    else
      p7_refuse_at(r->ctx, r->path.text, first_line(r) + k, "%s", r->fault);
  }
  return batch;
}

/* Moves on by `chunks`, to the next parts if need be. False beyond the last. */
static bool advance(reader *r, int64_t chunks) {
  while (r->number < r->parts.count && p7_ok(r->ctx)) {
    const p7_hypre_part *part = &r->parts.part[r->number];
    r->offset = P7_MAX(r->offset, part->body);
    const int64_t left = (part->size - r->offset + P7_READER_CHUNK - 1) / P7_READER_CHUNK;
    if (chunks < left) {
      r->offset += chunks * P7_READER_CHUNK;
      r->path = p7_hypre_part_path(&r->parts, r->number);
      if (!r->input.file)
        p7_reader_open(r->ctx, &r->input, r->path.text);
      return true;
    }
    p7_reader_close(r->ctx, &r->input);
    chunks -= left;
    r->number++;
    r->offset = 0;
  }
  return false;
}

/* The files hold no count of their entries. But hypre prints every row of a vector, and a part of a
 * matrix that lost its end has nothing in its last row. */
static void check_complete(reader *r, const p7_matrix_contents *contents) {
  const int64_t first = contents->split[r->ctx->rank];
  const int64_t count = contents->split[r->ctx->rank + 1] - first;
  bool *seen = P7_SCRATCH_HOST(r->ctx, count, bool);
  if (!seen)
    return;
  memset(seen, 0, (size_t)count * sizeof *seen);
  for (const p7_batch *batch = contents->pile.top; batch; batch = batch->next)
    for (int64_t k = 0; k < batch->count; k++)
      seen[batch->item[k].row - first] |= !(batch->item[k].key & 1);
  const p7_hypre_part *part = r->parts.part;
  for (int64_t i = 0; i < count && p7_ok(r->ctx); i++) {
    const int64_t row = r->parts.rows.first + first + i;
    while (!holds(part->rows, row))
      part++;
    if (!seen[i] && (!r->matrix || row == part->rows.last))
      p7_refuse_at(r->ctx, p7_hypre_part_path(&r->parts, (int)(part - r->parts.part)).text, 0,
                   "has no entry with the row index %" PRId64 ": is it cut short?", row);
  }
  p7_free(r->ctx, seen);
}

void p7_hypre_read(p7_context *ctx, p7_reader *input, int64_t length,
                   p7_matrix_contents *contents) {
  reader r = {ctx, p7_hypre_parts_find(ctx, input->path, length),
              .matrix = length == P7_WANT_MATRIX};
  if (!p7_ok(ctx))
    return;
  const int64_t rows = r.parts.rows.last - r.parts.rows.first + 1;
  *contents = (p7_matrix_contents){rows, p7_split_evenly(ctx, rows), .repeats = P7_REPEATS_REFUSED};
  for (bool more = advance(&r, ctx->rank); p7_all_sum(ctx, more) > 0;
       more = advance(&r, ctx->ranks)) {
    const p7_batch batch = more ? parse_chunk(&r) : (p7_batch){0};
    p7_pile_send(ctx, &contents->pile, contents->split, batch.item, batch.count);
  }
  p7_reader_close(ctx, &r.input);
  if (p7_ok(ctx))
    check_complete(&r, contents);
}
