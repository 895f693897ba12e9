/* The body of a MatrixMarket file, or a plain column of numbers. In each round the ranks take
 * consecutive chunks of it, count their lines to learn where they stand, parse them on all
 * their threads, and send the entries to the rows' owners. */
#include "io/matrix/exchange.h"
#include "io/matrix/formats.h"
#include "io/matrix/market_values.h"

#include <inttypes.h>

/* A record is a line that holds data. */
enum { LINES, RECORDS, VALUES, BYTES, COUNTERS };

typedef struct {
  p7_context *ctx;
  const char *path;
  p7_market_header header;
  int64_t indexed;        /* the records that are entries; bare values follow them */
  int64_t done[COUNTERS]; /* in the rounds so far */
  int64_t line;           /* the one being parsed */
  int64_t widest;         /* the most values on one of this rank's lines */
  p7_pile values;
} reader;

/* The lines of a chunk that one thread takes. Checking mode cuts even tiny files up. */
enum { MOST_PIECES = 32, LEAST_PIECE = 1 << 16, CHECKING_PIECE = 16 };
typedef struct {
  p7_span text;
  int64_t count[COUNTERS];
  int64_t line;    /* the one before `text` */
  int64_t entries; /* to be parsed */
  bool is_inner;   /* more entries follow, so the comments at its end are taken too */
  p7_triplet *item;
  int64_t filled;
  p7_failure failure;
} piece;

#define REFUSE(r, ...) p7_refuse_at((r)->ctx, (r)->path, (r)->line, __VA_ARGS__)

static bool ends_data(const reader *r, p7_span word) {
  return p7_span_empty(word) || *word.begin == '%' || (*word.begin == '#' && r->header.plain);
}

/* Empty unless the line is a record. */
static p7_span data_of(const reader *r, p7_span line) {
  line = p7_span_trim(line);
  if (ends_data(r, line))
    line.end = line.begin;
  return line;
}

static void count_lines(const reader *r, p7_span text, int64_t *count) {
  int64_t lines = 0, records = 0;
  count[BYTES] = text.end - text.begin;
  for (; !p7_span_empty(text); lines++)
    records += !p7_span_empty(data_of(r, p7_span_take(&text, '\n')));
  count[LINES] = lines;
  count[RECORDS] = records;
}

static int64_t count_words(const reader *r, p7_span text) {
  int64_t count = 0;
  while (!p7_span_empty(text))
    for (p7_span line = p7_span_take(&text, '\n'); !ends_data(r, p7_span_take_word(&line));)
      count++;
  return count;
}

static p7_span take_record(reader *r, p7_span *text) {
  const p7_span line = p7_span_take(text, '\n');
  p7_reader_check_line(r->ctx, r->path, ++r->line, line);
  return data_of(r, line);
}

static void check_index(reader *r, const char *name, int64_t index, int64_t size) {
  const int base = r->header.base;
  if (index < base || index - base >= size)
    REFUSE(r, "%s index %" PRId64 " is outside %d to %" PRId64, name, index, base, size - 1 + base);
}

static int parse_entry(reader *r, p7_span record, p7_triplet *out) {
  const p7_market_header *h = &r->header;
  p7_span rest = record;
  int64_t row = 0;
  int64_t column = h->base;
  double value = 1;
  if (!p7_span_to_index(p7_span_take_word(&rest), &row) ||
      (!h->vector && !p7_span_to_index(p7_span_take_word(&rest), &column)) ||
      (!h->pattern && !p7_span_to_real(p7_span_take_word(&rest), &value)) ||
      !ends_data(r, p7_span_take_word(&rest)))
    REFUSE(r, "expected an entry 'row%s%s', found '%s'", h->vector ? "" : " column",
           h->pattern ? "" : " value", p7_quote(record).text);
  check_index(r, "row", row, h->rows);
  check_index(r, "column", column, h->columns);
  if (!isfinite(value))
    REFUSE(r, "the value in row %" PRId64 " is not finite", row);
  if (h->mirror < 0 && h->block == 1 && row == column && value != 0)
    REFUSE(r, "a skew-symmetric matrix has no diagonal");
  return p7_ok(r->ctx) ? p7_market_emit(h, row - h->base, column - h->base, value, out) : 0;
}

/* Cuts `text` between lines, and counts the lines of each piece and of all. */
static void cut_into_pieces(const reader *r, p7_span text, piece *pieces, int64_t *count) {
  const int64_t least = r->ctx->checking ? CHECKING_PIECE : LEAST_PIECE;
  const int64_t bytes = text.end - text.begin;
  const int n = (int)P7_MIN(P7_MIN(r->ctx->threads, MOST_PIECES), bytes / least + 1);
  for (int k = 0; k < n; k++) {
    p7_span rest = {text.begin + (text.end - text.begin) / (n - k), text.end};
    p7_span_take(&rest, '\n');
    pieces[k] = (piece){.text = {text.begin, rest.begin}};
    text = rest;
  }
#pragma omp parallel for num_threads(r->ctx->threads) if (n > 1)
  for (int k = 0; k < n; k++)
    count_lines(r, pieces[k].text, pieces[k].count);
  for (int k = 0; k < n; k++)
    for (int c = 0; c < COUNTERS; c++)
      count[c] += pieces[k].count[c];
}

/* Takes the piece's entries off its text. A context of its own lets it fail on any thread. */
static void parse_piece(const reader *whole, piece *p) {
  p7_context own;
  p7_context_init(&own, MPI_COMM_NULL);
  reader r = {&own, whole->path, whole->header, .line = p->line};
  p7_span text = p->text;
  p7_triplet *next = p->item;
  for (int64_t records = p->entries; p7_ok(&own) && records > 0;) {
    const p7_span record = take_record(&r, &text);
    if (!p7_span_empty(record)) {
      next += parse_entry(&r, record, next);
      records--;
    }
  }
  while (p->is_inner && !p7_span_empty(text))
    take_record(&r, &text);
  p->text = text;
  p->line = r.line;
  p->filled = next - p->item;
  p->failure = own.failure;
}

/* Takes `records` entries off the front of `text`, of which these are the pieces. */
static p7_batch parse_entries(reader *r, p7_span *text, piece *pieces, int64_t records) {
  const int most = r->header.mirror ? 2 : 1;
  p7_batch batch = {.item = P7_SCRATCH_HOST(r->ctx, records * most, p7_triplet)};
  int n = 0;
  for (int64_t done = 0; batch.item && done < records; n++) {
    piece *p = &pieces[n];
    p->line = r->line;
    p->item = batch.item + done * most;
    p->entries = P7_MIN(p->count[RECORDS], records - done);
    done += p->entries;
    p->is_inner = done < records;
    r->line += p->count[LINES];
  }
#pragma omp parallel for num_threads(r->ctx->threads) if (n > 1)
  for (int k = 0; k < n; k++)
    parse_piece(r, &pieces[k]);
  for (const piece *p = pieces; p < pieces + n; p++) {
    if (p->failure.status)
      p7_fail(r->ctx, p->failure.status, "%s", p->failure.message);
    if (p->item != batch.item + batch.count)
      memmove(batch.item + batch.count, p->item, (size_t)p->filled * sizeof *p->item);
    batch.count += p->filled;
    text->begin = p->text.begin;
    r->line = p->line;
  }
  return batch;
}

/* For a file that may have come from a spreadsheet. */
static const char *plain_layout(const p7_market_header *h) {
  if (!h->plain)
    return "";
  return h->table ? "; a table must hold numbers such as -1.5e3 with blanks between them, not "
                    "commas or semicolons, and a heading must begin with # or %"
                  : "; a file without a MatrixMarket banner must hold one number on each line, "
                    "such as -1.5e3, and comments that begin with # or %";
}

static p7_triplet parse_value(reader *r, p7_span word, int64_t position) {
  double value = 0;
  const int64_t most = p7_market_most_values(&r->header);
  if (position >= most && most == 0 && !r->header.plain)
    REFUSE(r,
           "data follows the %" PRId64 " entries that the header announces (a right-hand side "
           "here needs the line '%%%%AMGX rhs' under the banner)",
           r->header.entries);
  else if (position >= most && !r->header.plain)
    REFUSE(r, "more values than the header announces");
  else if (!p7_span_to_real(word, &value))
    REFUSE(r, "'%s' is not a number%s", p7_quote(word).text, plain_layout(&r->header));
  bool digits_only = true;
  for (const char *at = word.begin; at < word.end && digits_only; at++)
    digits_only = *at >= '0' && *at <= '9';
  return (p7_triplet){position, p7_bare_key(r->line, digits_only), value};
}

static void parse_values(reader *r, p7_span text) {
  const int64_t count = p7_ok(r->ctx) ? count_words(r, text) : 0;
  int64_t before = count;
  int64_t all = 0;
  p7_sums_before(r->ctx, &before, &all, 1);
  p7_triplet *item = P7_SCRATCH_HOST(r->ctx, count, p7_triplet);
  for (int64_t k = 0; p7_ok(r->ctx) && !p7_span_empty(text);) {
    p7_span record = take_record(r, &text);
    const int64_t first = k;
    for (p7_span word; !ends_data(r, word = p7_span_take_word(&record)); k++)
      item[k] = parse_value(r, word, r->done[VALUES] + before + k);
    r->widest = P7_MAX(r->widest, k - first);
  }
  p7_pile_push(r->ctx, &r->values, item, count);
  r->done[VALUES] += all;
}

/* False once the file has ended. */
static bool read_round(reader *r, p7_span text, p7_matrix_contents *contents) {
  int64_t before[COUNTERS] = {0};
  int64_t all[COUNTERS];
  piece pieces[MOST_PIECES];
  cut_into_pieces(r, text, pieces, before);
  const int64_t records = before[RECORDS];
  p7_sums_before(r->ctx, before, all, COUNTERS);
  if (all[BYTES] == 0)
    return false;
  r->line = r->done[LINES] + before[LINES];
  const int64_t left = r->indexed - r->done[RECORDS] - before[RECORDS];
  const p7_batch batch = parse_entries(r, &text, pieces, P7_MAX(P7_MIN(records, left), 0));
  parse_values(r, text);
  p7_pile_send(r->ctx, &contents->pile, contents->split, batch.item, batch.count);
  for (int k = 0; k < COUNTERS; k++)
    r->done[k] += all[k];
  return true;
}

/* One vector in a table could run along its rows or down its columns, so it must be one column or
 * one row. Several are a line for each row. */
static void check_column(reader *r) {
  p7_market_header *h = &r->header;
  const int64_t values = r->done[VALUES], widest = (int64_t)p7_all_max(r->ctx, (double)r->widest);
  r->line = 0;
  if (values == h->rows * widest && p7_holds_vectors(r->done[RECORDS], widest, true, h->rows)) {
    h->columns = widest;
    h->entries = values;
    return;
  }
  if (r->done[RECORDS] > 1 && r->done[RECORDS] != values)
    REFUSE(r,
           "holds %" PRId64 " numbers on %" PRId64 " lines, but a vector of length %" PRId64
           " without a MatrixMarket banner must have one number on each line",
           values, r->done[RECORDS], r->header.rows);
  if (values != r->header.rows)
    REFUSE(r, "holds %" PRId64 " numbers, not a vector of length %" PRId64, values, r->header.rows);
}

/* A plain table's shape is known once it has been read. */
static void shape_table(reader *r, p7_matrix_contents *contents) {
  p7_market_header *h = &r->header;
  if (h->plain) {
    h->rows = r->done[RECORDS];
    h->columns = (int64_t)p7_all_max(r->ctx, (double)r->widest);
    h->entries = r->done[VALUES];
    r->line = 0;
    if (h->entries != h->rows * h->columns)
      REFUSE(r, "some lines hold %" PRId64 " numbers, and others fewer", h->columns);
  }
  contents->rows = h->rows;
  contents->split = p7_split_evenly(r->ctx, h->rows);
}

void p7_market_read(p7_context *ctx, p7_reader *input, int64_t length,
                    p7_matrix_contents *contents) {
  reader r = {ctx, input->path, .header = p7_market_header_read(ctx, input, length)};
  const p7_market_header *h = &r.header;
  if (!p7_ok(ctx))
    return;
  if (h->pattern)
    p7_log(ctx, P7_LOG_WARNING, "%s is a pattern without values: every entry is 1", r.path);
  r.indexed = h->array ? 0 : h->entries;
  r.done[LINES] = h->line;
  *contents = (p7_matrix_contents){.rows = h->lying ? h->columns : h->rows,
                                   .has_rhs = h->rhs,
                                   .has_guess = h->solution,
                                   .block = h->block};
  contents->split = p7_split_evenly(ctx, contents->rows);
  int64_t chunk = ctx->rank;
  while (read_round(&r, p7_reader_lines(ctx, input, h->body + chunk * P7_READER_CHUNK), contents))
    chunk += ctx->ranks;
  if (r.done[RECORDS] < r.indexed)
    p7_refuse_at(ctx, r.path, r.done[LINES],
                 "the file ends after %" PRId64 " of the %" PRId64 " entries that line %" PRId64
                 " announces",
                 r.done[RECORDS], r.indexed, h->line);
  if (h->table)
    shape_table(&r, contents);
  else if (h->plain)
    check_column(&r);
  contents->columns = h->lying ? 1 : h->columns;
  p7_market_place_values(ctx, r.path, h, r.done[LINES], &r.values);
  p7_pile_move(ctx, &r.values, contents->split);
  p7_pile_pour(&contents->pile, &r.values);
}
