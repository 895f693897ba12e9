#include "io/matrix/market_header.h"

#include "io/matrix/formats.h"

#include <inttypes.h>

typedef struct {
  p7_context *ctx;
  p7_reader *input;
  p7_market_header header;
  p7_span window; /* unread text, from header.body on */
} reader;

#define REFUSE(r, ...) p7_refuse_at((r)->ctx, (r)->input->path, (r)->header.line, __VA_ARGS__)

/* False at the end of the file. Passes over blank lines. */
static bool next_line(reader *r, p7_span *line) {
  do {
    if (!memchr(r->window.begin, '\n', (size_t)(r->window.end - r->window.begin)))
      r->window = p7_reader_view(r->ctx, r->input, r->header.body, P7_READER_OVERLAP);
    if (p7_span_empty(r->window))
      return false;
    *line = p7_span_take(&r->window, '\n');
    r->header.body += r->window.begin - line->begin;
    r->header.line++;
    p7_reader_check_line(r->ctx, r->input->path, r->header.line, *line);
    *line = p7_span_trim(p7_span_without_byte_order_mark(*line));
  } while (p7_ok(r->ctx) && p7_span_empty(*line));
  return p7_ok(r->ctx);
}

static p7_span take_marker(p7_span *line) {
  while (line->begin < line->end && *line->begin == '%')
    line->begin++;
  return p7_span_take_word(line);
}

static int take_choice(reader *r, p7_span *line, const char *const *names, const char *expected) {
  const p7_span word = p7_span_take_word(line);
  for (int k = 0; names[k]; k++)
    if (p7_span_is(word, names[k]))
      return k;
  if (p7_span_is(word, "complex"))
    REFUSE(r, "complex values are not supported");
  REFUSE(r, "the banner has '%s' where %s belongs", p7_quote(word).text, expected);
  return 0;
}

/* False if the file has none. */
static bool read_banner(reader *r) {
  static const char *const objects[] = {"matrix", "vector", NULL};
  static const char *const formats[] = {"coordinate", "array", NULL};
  static const char *const fields[] = {"pattern",          "real", "double", "integer",
                                       "unsigned-integer", NULL};
  static const char *const kinds[] = {"general", "symmetric", "hermitian", "skew-symmetric", NULL};
  static const int mirrors[] = {0, 1, 1, -1};
  p7_market_header *h = &r->header;
  p7_span line = {0};
  if (!next_line(r, &line)) {
    p7_refuse_at(r->ctx, r->input->path, 1, "the file is empty");
    return false;
  }
  if (memchr(line.begin, '\0', (size_t)(line.end - line.begin)))
    REFUSE(r, "holds binary data, but is neither a PETSc nor an AMGX binary file");
  if (memchr(line.begin, '\r', (size_t)(line.end - line.begin)))
    REFUSE(r, "lines end in a lone CR; they must end in LF or CRLF");
  if (!p7_span_is(take_marker(&line), "MatrixMarket"))
    return false;
  h->vector = take_choice(r, &line, objects, "matrix or vector") == 1;
  h->array = take_choice(r, &line, formats, "coordinate or array") == 1;
  h->pattern = take_choice(r, &line, fields, "real, integer or pattern") == 0;
  if (!h->vector || !p7_span_empty(line))
    h->mirror = mirrors[take_choice(r, &line, kinds, "general, symmetric or skew-symmetric")];
  if (h->array && h->pattern)
    REFUSE(r, "an array cannot be a pattern");
  return true;
}

static void read_extension(reader *r, p7_span line) {
  p7_market_header *h = &r->header;
  int64_t dimensions = 0;
  for (p7_span word; !p7_span_empty(word = p7_span_take_word(&line));) {
    int64_t block = 0;
    if (p7_span_to_index(word, &block)) {
      if (block < 1 || block > P7_LARGEST_BLOCK || (dimensions++ > 0 && block != h->block))
        REFUSE(r, "blocks must be square, with 1 to %d rows", P7_LARGEST_BLOCK);
      else
        h->block = block;
    } else if (p7_span_is(word, "base0")) {
      h->base = 0;
    } else if (p7_span_is(word, "diagonal")) {
      h->diagonal = true;
    } else if (p7_span_is(word, "rhs")) {
      h->rhs = true;
    } else if (p7_span_is(word, "solution")) {
      h->solution = true;
    } else if (!p7_span_is(word, "sorted")) {
      REFUSE(r,
             "the %%%%AMGX line has '%s', which is not a block size, base0, sorted, diagonal, "
             "rhs or solution",
             p7_quote(word).text);
    }
  }
}

static void read_sizes(reader *r, p7_span line) {
  p7_market_header *h = &r->header;
  const p7_span whole = line;
  h->columns = 1;
  if (!p7_span_to_index(p7_span_take_word(&line), &h->rows) ||
      (!h->vector && !p7_span_to_index(p7_span_take_word(&line), &h->columns)) ||
      (!h->array && !p7_span_to_index(p7_span_take_word(&line), &h->entries)) ||
      !p7_span_empty(p7_span_trim(p7_span_take(&line, '%'))))
    REFUSE(r, "expected the sizes 'rows%s%s', found '%s'", h->vector ? "" : " columns",
           h->array ? "" : " entries", p7_quote(whole).text);
}

static void check_shape(reader *r, int64_t length) {
  const p7_market_header *h = &r->header;
  if (h->table) {
    if (!h->array || h->mirror)
      REFUSE(r, "a table must be a general array, as scipy.io.mmwrite writes a dense one");
  } else if (length != P7_WANT_MATRIX) {
    if ((h->rows != 1 || h->columns != length) &&
        !p7_holds_vectors(h->rows, h->columns, h->array, length))
      REFUSE(r, "holds %" PRId64 " x %" PRId64 " values, not a vector of length %" PRId64, h->rows,
             h->columns, length);
  } else if (h->rows != h->columns) {
    REFUSE(r, "the matrix is not square: %" PRId64 " x %" PRId64, h->rows, h->columns);
  } else if (h->rows == 0) {
    REFUSE(r, "the matrix has no rows");
  }
  if (h->mirror && h->rows != h->columns)
    REFUSE(r, "only a square matrix can be symmetric");
  if (h->rows % h->block != 0)
    REFUSE(r, "%" PRId64 " rows are not a multiple of the block size %" PRId64, h->rows, h->block);
  if (h->array && h->diagonal)
    REFUSE(r, "an array has no separate diagonal");
}

/* A number takes two bytes at least. Only claims that are far off end here: a small shortfall gets
 * a better message where the file ends. */
static void check_claim(reader *r, int64_t length) {
  p7_market_header *h = &r->header;
  const double rows = (double)h->rows;
  const double in_array = h->mirror ? rows * (rows + h->mirror) / 2 : rows * (double)h->columns;
  const double entries = h->array ? in_array : (double)h->entries;
  const double numbers = entries + (h->diagonal ? rows * (double)h->block : 0);
  if (numbers > (double)r->input->size_bound)
    REFUSE(r, "the header claims %.0f entries, more than a file of this size can hold", numbers);
  else if (length == P7_WANT_MATRIX && numbers * (h->mirror ? 2 : 1) < rows)
    REFUSE(r, "%.0f entries leave some of the %.0f rows empty: the matrix is singular", numbers,
           rows);
  else
    h->entries = (int64_t)entries;
}

p7_market_header p7_market_header_read(p7_context *ctx, p7_reader *input, int64_t length) {
  reader r = {ctx, input, {.base = 1, .block = 1}, p7_reader_view(ctx, input, 0, 0)};
  const bool has_banner = read_banner(&r);
  r.header.table = length == P7_WANT_TABLE;
  if (!has_banner && r.header.table)
    return (p7_market_header){.plain = true, .table = true, .array = true, .block = 1};
  if (!has_banner && length != P7_WANT_MATRIX)
    return (p7_market_header){
        .plain = true, .array = true, .block = 1, .rows = length, .columns = 1, .entries = length};
  if (!has_banner)
    REFUSE(&r, "no banner such as '%%%%MatrixMarket matrix coordinate real general'");
  p7_span line = {0};
  bool more = false;
  while ((more = next_line(&r, &line)) && *line.begin == '%') {
    const p7_span marker = p7_span_take_word(&line);
    if (p7_span_is(marker, "%%AMGX") || p7_span_is(marker, "%%NVAMG"))
      read_extension(&r, line);
  }
  if (more)
    read_sizes(&r, line);
  else
    REFUSE(&r, "the file ends before the line of sizes");
  check_shape(&r, length);
  r.header.lying = !r.header.table && r.header.rows == 1 && length > 1;
  check_claim(&r, length);
  return r.header;
}
