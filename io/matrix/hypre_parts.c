#include "io/matrix/hypre_parts.h"

#include "io/matrix/exchange.h"
#include "io/matrix/formats.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGITS = 5, MOST_DIGITS = 6 }; /* hypre prints a rank as %05d */

/* The number in a `suffix` such as ".00012" or ".00012.gz", or -1. Text parts may be gzipped, and
 * binary ones are found so that their format can be named. */
static int part_number(const char *suffix, const char **ending) {
  const size_t digits = *suffix == '.' ? strspn(suffix + 1, "0123456789") : 0;
  if (digits < DIGITS || digits > (suffix[1] == '0' ? DIGITS : MOST_DIGITS))
    return -1;
  *ending = suffix + 1 + digits;
  const bool known = !**ending || !strcmp(*ending, ".gz") || !strcmp(*ending, ".bin");
  return known ? (int)strtol(suffix + 1, NULL, 10) : -1;
}

static p7_hypre_parts split_name(const char *path) {
  p7_hypre_parts parts = {.member = path, .count = 1};
  for (parts.stem = (int)strlen(path) - 1; parts.stem >= 0; parts.stem--) {
    const int number = part_number(path + parts.stem, &parts.ending);
    if (number >= 0) {
      parts.count = number + 1;
      break;
    }
  }
  return parts;
}

p7_path p7_hypre_part_path(const p7_hypre_parts *parts, int number) {
  p7_path path;
  if (parts->stem < 0)
    snprintf(path.text, sizeof path.text, "%s", parts->member);
  else
    snprintf(path.text, sizeof path.text, "%.*s.%0*d%s", parts->stem, parts->member, DIGITS, number,
             parts->ending);
  return path;
}

p7_path p7_hypre_ask_for_next(const p7_hypre_parts *parts) {
  p7_path question = {""};
  if (parts->stem >= 0)
    snprintf(question.text, sizeof question.text, "; is %.*s missing?", P7_MESSAGE_SIZE,
             p7_hypre_part_path(parts, parts->count).text);
  return question;
}

/* One more than the highest number in the folder. */
static int list_parts(const p7_hypre_parts *parts) {
  const char *slash = memrchr(parts->member, '/', (size_t)parts->stem);
  const char *name = slash ? slash + 1 : parts->member;
  const size_t length = (size_t)(parts->member + parts->stem - name);
  p7_path path;
  snprintf(path.text, sizeof path.text, "%.*s.", (int)(name - parts->member), parts->member);
  DIR *folder = opendir(path.text);
  int count = parts->count;
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    const char *ending = "";
    const int number =
        strncmp(entry->d_name, name, length) ? -1 : part_number(entry->d_name + length, &ending);
    if (number >= count && !strcmp(ending, parts->ending))
      count = number + 1;
  }
  if (folder)
    closedir(folder);
  return count;
}

p7_path p7_hypre_resolve(const char *path) {
  static const char *const endings[] = {"", ".gz", ".bin"};
  struct stat facts;
  const bool absent = stat(path, &facts) || S_ISDIR(facts.st_mode);
  for (int k = 0; absent && k < P7_COUNT_OF(endings); k++) {
    const p7_hypre_parts parts = {path, (int)strlen(path), .ending = endings[k]};
    /* Thousands of ranks should not all list the folder, so the usual case comes first. */
    const int count = access(p7_hypre_part_path(&parts, 0).text, F_OK) ? list_parts(&parts) : 1;
    if (count > 0)
      return p7_hypre_part_path(&parts, count - 1);
  }
  return p7_hypre_part_path(&(p7_hypre_parts){path, .stem = -1}, 0);
}

bool p7_hypre_take_index(p7_span *line, int64_t *index) {
  p7_span word = p7_span_take_word(line);
  const bool negative = !p7_span_empty(word) && *word.begin == '-';
  word.begin += negative;
  const bool found = p7_span_to_index(word, index);
  *index = negative ? -*index : *index;
  return found;
}

static p7_span take_filled_line(p7_span *text) {
  p7_span line = {text->begin, text->begin};
  while (p7_span_empty(line) && !p7_span_empty(*text))
    line = p7_span_trim(p7_span_take(text, '\n'));
  return line;
}

/* How many indices the next line consists of, or 0 if it has more than `most` or anything else. */
static int take_indices(p7_span *text, int64_t *index, int most) {
  p7_span line = take_filled_line(text);
  for (int k = 0; k < most && p7_hypre_take_index(&line, &index[k]); k++)
    if (p7_span_empty(line))
      return k + 1;
  return 0;
}

/* Takes the head off `text`. Returns how many ranges it has: 2, 1, or 0 for anything else. In
 * hypre 2.26, hypre_ParVectorPrintIJ writes the whole length, and then a range that ends one later.
 */
static int take_ranges(p7_span *text, p7_hypre_part *part) {
  *text = p7_span_without_byte_order_mark(*text);
  int64_t index[4] = {0};
  int count = take_indices(text, index, 4);
  if (count == 1 && take_indices(text, index, 2) == 2) {
    count = 2;
    index[1]--;
  }
  part->rows = (p7_hypre_range){index[0], index[1]};
  part->columns = (p7_hypre_range){index[2], index[3]};
  return count % 2 ? 0 : count / 2;
}

static int64_t extent(p7_hypre_range range) {
  return P7_MAX(range.last - range.first + 1, 0);
}

/* Whether the first lines, if there are as many, begin with the first rows of the range. */
static bool counts_rows(p7_span text, p7_hypre_range rows) {
  for (int k = 0; k < 3; k++) {
    p7_span line = take_filled_line(&text);
    int64_t row = 0;
    if (!p7_span_empty(line) &&
        !(p7_hypre_take_index(&line, &row) && k < extent(rows) && row == rows.first + k))
      return false;
  }
  return true;
}

/* A file that has lost its number must have plain integers in its head and show an entry, to tell
 * it from a table. A vector must also have the length that is wanted, or count its rows. */
bool p7_hypre_recognise(p7_context *ctx, p7_reader *input, int64_t length) {
  p7_span text = p7_reader_view(ctx, input, 0, P7_READER_OVERLAP);
  const char *head = text.begin;
  p7_hypre_part part = {0};
  const int ranges = take_ranges(&text, &part);
  if (split_name(input->path).stem >= 0)
    return ranges > 0;
  if (memchr(head, '.', (size_t)(text.begin - head)))
    return false;
  if (ranges == 1 && extent(part.rows) != length && !counts_rows(text, part.rows))
    return false;
  int words = 0;
  for (p7_span line = take_filled_line(&text); !p7_span_empty(p7_span_take_word(&line));)
    words++;
  return ranges == (length == P7_WANT_MATRIX ? 2 : 1) && words == ranges + 1 &&
         part.rows.first <= part.rows.last;
}

static void read_part(p7_context *ctx, p7_hypre_parts *parts, int number, bool matrix) {
  const p7_path path = p7_hypre_part_path(parts, number);
  p7_hypre_part *part = &parts->part[number];
  if (access(path.text, F_OK) && errno == ENOENT)
    p7_refuse_at(ctx, path.text, 0, "is missing; hypre wrote one file for each of its ranks");
  p7_reader input;
  p7_reader_open(ctx, &input, path.text);
  const p7_span start = p7_reader_view(ctx, &input, 0, P7_READER_OVERLAP);
  p7_span text = start;
  if (take_ranges(&text, part) != 1 + matrix)
    p7_refuse_at(
        ctx, path.text, 1, "a part of a hypre IJ %s begins with '%s', not with '%s'",
        matrix ? "matrix" : "vector", matrix ? "ilower iupper jlower jupper" : "jlower jupper",
        p7_quote(p7_span_trim(p7_span_take(&(p7_span){start.begin, text.begin}, '\n'))).text);
  part->body = text.begin - start.begin;
  part->size = p7_reader_size(ctx, &input);
  if (extent(part->rows) > part->size)
    p7_refuse_at(ctx, path.text, 1,
                 "claims %" PRId64 " rows, more than a file of this size can hold",
                 extent(part->rows));
  p7_reader_close(ctx, &input);
}

/* Appends the range of part `number` to `whole`. */
static void join(p7_context *ctx, const p7_hypre_parts *parts, int number, const char *what,
                 p7_hypre_range range, p7_hypre_range *whole) {
  if (extent(range) == 0)
    return;
  if (extent(*whole) > 0 && range.first != whole->last + 1)
    p7_refuse_at(ctx, p7_hypre_part_path(parts, number).text, 1,
                 "begins with %s %" PRId64 ", but the parts before it end with %s %" PRId64
                 "; is it left over from another run?",
                 what, range.first, what, whole->last);
  *whole = (p7_hypre_range){extent(*whole) > 0 ? whole->first : range.first, range.last};
}

static void check_shape(p7_context *ctx, const p7_hypre_parts *parts, int64_t length) {
  const int64_t rows = extent(parts->rows);
  const p7_path question = p7_hypre_ask_for_next(parts);
  if (length != P7_WANT_MATRIX && rows != length)
    p7_refuse_at(ctx, parts->member, 0,
                 "holds a hypre IJ vector of length %" PRId64 ", not a vector of length %" PRId64
                 "%s",
                 rows, length, rows < length ? question.text : "");
  if (length == P7_WANT_MATRIX && rows != extent(parts->columns))
    p7_refuse_at(ctx, parts->member, 0, "the matrix is not square: %" PRId64 " x %" PRId64 "%s",
                 rows, extent(parts->columns), question.text);
  if (rows == 0)
    p7_refuse_at(ctx, parts->member, 0, "the matrix has no rows%s", question.text);
}

p7_hypre_parts p7_hypre_parts_find(p7_context *ctx, const char *member, int64_t length) {
  const bool matrix = length == P7_WANT_MATRIX;
  p7_hypre_parts parts = split_name(member);
  if (parts.stem >= 0)
    parts.count = (int)p7_all_max(ctx, ctx->rank == 0 ? list_parts(&parts) : 0);
  parts.part = P7_SCRATCH_HOST(ctx, parts.count, p7_hypre_part);
  if (!p7_agree(ctx))
    return parts;
  const size_t bytes = (size_t)parts.count * sizeof *parts.part;
  memset(parts.part, 0, bytes);
  const int64_t end = p7_even_first(ctx, parts.count, ctx->rank + 1);
  for (int64_t k = p7_even_first(ctx, parts.count, ctx->rank); k < end && p7_ok(ctx); k++)
    read_part(ctx, &parts, (int)k, matrix);
  p7_all_reduce(ctx, parts.part, (int)(bytes / sizeof(int64_t)), MPI_INT64_T, MPI_SUM);
  parts.rows = (p7_hypre_range){0, -1};
  parts.columns = (p7_hypre_range){0, matrix ? -1 : 0};
  for (int k = 0; k < parts.count && p7_ok(ctx); k++) {
    join(ctx, &parts, k, "row", parts.part[k].rows, &parts.rows);
    if (matrix)
      join(ctx, &parts, k, "column", parts.part[k].columns, &parts.columns);
  }
  check_shape(ctx, &parts, length);
  return parts;
}
