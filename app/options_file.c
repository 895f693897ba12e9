#include "app/options_file.h"

#include "app/arguments.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 20, MOST_WORDS = 256 };

static const char blanks[] = " \t\r\n";
/* The first line of a saved file. Its lines without dashes list every setting, named or not. */
static const char saved_heading[] = "# Run with: poisson7 --options THIS_FILE";

/* Unquotes, in place, the word at *cursor, which then points past the blank that ended it. Within
 * double quotes \n is a newline, and \" and \\ stand for their second character. False if a quote
 * is left open. */
static bool take_word(char **cursor) {
  char *from = *cursor, *to = from, quote = 0;
  for (; *from && (quote || !strchr(blanks, *from)); from++) {
    if (quote ? *from == quote : *from == '"' || *from == '\'') {
      quote = (char)(quote ? 0 : *from);
    } else if (quote == '"' && *from == '\\' && from[1] && strchr("n\"\\", from[1])) {
      from++;
      *to++ = (char)(*from == 'n' ? '\n' : *from);
    } else {
      *to++ = *from;
    }
  }
  *cursor = from + (*from != '\0');
  *to = '\0';
  return !quote;
}

static int split_line(p7_context *ctx, char *line, char **words, const char *place) {
  int count = 0;
  for (line += strspn(line, blanks); *line && *line != '#'; line += strspn(line, blanks)) {
    if (count == MOST_WORDS) {
      p7_fail(ctx, P7_BAD_INPUT, "%sa line may hold %d words", place, MOST_WORDS);
      return 0;
    }
    words[count++] = line;
    if (!take_word(&line))
      p7_fail(ctx, P7_BAD_INPUT, "%sa quote is not closed", place);
  }
  return count;
}

static void load_line(p7_context *ctx, p7_options *options, char *line, bool saved,
                      const char *place) {
  line += strspn(line, blanks);
  if (*line == '#')
    return;
  char *name_end = line + strcspn(line, " \t=");
  char *equals = name_end + strspn(name_end, " \t");
  if (*equals == '=' && equals > line && (*line != '-' || equals > name_end))
    *equals = ' ';
  char *words[MOST_WORDS];
  const int count = split_line(ctx, line, words, place);
  char spelling[128];
  const bool listed = saved && count > 0 && words[0][0] != '-';
  if (count > 0 && words[0][0] != '-') {
    snprintf(spelling, sizeof spelling, "--%s", words[0]);
    words[0] = p7_options_lookup(spelling + 1) ? spelling + 1 : spelling;
  }
  char refusal[P7_MESSAGE_SIZE] = "";
  p7_arguments_apply(options, count, words, listed, refusal);
  if (*refusal)
    p7_fail(ctx, P7_BAD_INPUT, "%s%s", place, refusal);
  if (*options->options_file || options->help || options->version || options->man ||
      options->bash_completion)
    p7_fail(ctx, P7_BAD_INPUT, "%sthis option belongs on the command line", place);
}

/* The whole text, or NULL after a failure. */
static char *read_text(p7_context *ctx, const char *path) {
  char *text = calloc(LARGEST_FILE + 2, 1);
  FILE *file = text ? fopen(path, "rb") : NULL;
  const size_t size = file ? fread(text, 1, LARGEST_FILE + 1, file) : 0;
  const bool unreadable = !file || ferror(file);
  if (unreadable)
    p7_fail(ctx, P7_BAD_INPUT, "cannot read the options file %s: %s", path, strerror(errno));
  else if (size > LARGEST_FILE)
    p7_fail(ctx, P7_BAD_INPUT, "%s: an options file may hold %d bytes", path, LARGEST_FILE);
  else if (strlen(text) != size)
    p7_fail(ctx, P7_BAD_INPUT, "%s is not UTF-8 text: it holds a zero byte", path);
  if (file)
    fclose(file);
  if (!unreadable && size <= LARGEST_FILE && strlen(text) == size)
    return text;
  free(text);
  return NULL;
}

void p7_options_file_load(p7_context *ctx, p7_options *options, const char *path) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  char *text = read_text(ctx, path);
  char *rest = text;
  if (text && !strncmp(text, byte_order_mark, strlen(byte_order_mark)))
    rest += strlen(byte_order_mark);
  const bool saved = rest && !strncmp(rest, saved_heading, strlen(saved_heading));
  for (int number = 1; rest; number++) {
    char place[P7_MESSAGE_SIZE / 2];
    snprintf(place, sizeof place, "%.400s:%d: ", path, number);
    char *end = rest + strcspn(rest, "\r\n");
    const bool pair = end[0] == '\r' && end[1] == '\n';
    load_line(ctx, options, strsep(&rest, "\r\n"), saved, place);
    if (pair)
      rest++;
  }
  free(text);
}

bool p7_options_file_is_saved(const char *path) {
  char start[sizeof saved_heading] = "";
  FILE *file = fopen(path, "rb");
  const bool saved = file && fgets(start, sizeof start, file) && !strcmp(start, saved_heading);
  if (file)
    fclose(file);
  return saved;
}

static void print_quoted(FILE *file, const char *value) {
  fputc('"', file);
  for (; *value; value++) {
    if (strchr("\n\"\\", *value))
      fputc('\\', file);
    fputc(*value == '\n' ? 'n' : *value, file);
  }
  fputc('"', file);
}

static void print_option(FILE *file, const p7_option *option, const p7_options *options,
                         bool named) {
  p7_text value;
  p7_options_get(options, option, value);
  if (!*value)
    return;
  /* A value that begins with a dash would be taken for an option. */
  fprintf(file, named || *value == '-' ? "--%s=" : "%s = ", option->name);
  if (strpbrk(value, option->custom == &p7_option_grid ? "" : " \t\r\n#\"'\\"))
    print_quoted(file, value);
  else
    fputs(value, file);
  fputc('\n', file);
}

bool p7_options_file_print(FILE *file, const void *options) {
  const int count = p7_options_count(P7_SAVED_OPTIONS);
  fprintf(file, "%s\n", saved_heading);
  for (int k = 0; k < count; k++)
    if (p7_options_binds(options, p7_options_at(k)->name))
      print_option(file, p7_options_at(k), options, true);
  for (int k = 0; k < count; k++) {
    if (p7_options_at(k)->heading)
      fprintf(file, "\n# %s\n", p7_options_at(k)->heading);
    print_option(file, p7_options_at(k), options, false);
  }
  return !ferror(file);
}
