#include "app/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITEMS = 6 };

static const char boundary_words[] = P7_BOUNDARY_WORDS;

/* Reads the whole text, and refuses a negative number. */
static bool read_integer(const char *text, int64_t *value) {
  const p7_option any = {.type = P7_OPTION_INTEGER, .size = sizeof *value, .most = INFINITY};
  return p7_option_set(&any, "", value, text, NULL);
}

/* Cuts `text` at each separator. Returns the number of items, or 0 if they are too many or long. */
static int split(const char *text, const char *separators, p7_word items[MOST_ITEMS]) {
  for (int count = 0; count < MOST_ITEMS; count++) {
    text += strspn(text, " ");
    const size_t length = strcspn(text, separators);
    if (length >= sizeof items->text)
      return 0;
    snprintf(items[count].text, sizeof items->text, "%.*s", (int)length, text);
    if (!text[length])
      return count + 1;
    text += length + 1;
  }
  return 0;
}

static bool parse_grid(const p7_option *option, const char *text, void *field) {
  (void)option;
  p7_word items[MOST_ITEMS];
  const int count = split(text, " ,", items);
  if (count != 3 && count != 6)
    return false;
  p7_grid_request grid = {0};
  for (int k = 0; k < count; k++) {
    int64_t value = 0;
    if (!read_integer(items[k].text, &value) || value < 1 || (k >= 3 && value > INT32_MAX))
      return false;
    if (k < 3)
      grid.cells[k] = value;
    else
      grid.parts[k - 3] = (int)value;
  }
  *(p7_grid_request *)field = grid;
  return true;
}

static void format_grid(const p7_option *option, const void *field, char *text) {
  (void)option;
  const p7_grid_request *grid = field;
  if (!grid->cells[0])
    return;
  const int length =
      snprintf(text, P7_OPTION_TEXT_SIZE, "%lld %lld %lld", (long long)grid->cells[0],
               (long long)grid->cells[1], (long long)grid->cells[2]);
  if (grid->parts[0])
    snprintf(text + length, P7_OPTION_TEXT_SIZE - length, " %d %d %d", grid->parts[0],
             grid->parts[1], grid->parts[2]);
}

static bool parse_weights(const p7_option *option, const char *text, void *field) {
  (void)option;
  p7_word items[MOST_ITEMS];
  double weight[3];
  if (split(text, ",", items) != 3)
    return false;
  for (int d = 0; d < 3; d++)
    if (!p7_parse_real(items[d].text, &weight[d]) || weight[d] <= 0)
      return false;
  memcpy(field, weight, sizeof weight);
  return true;
}

static void format_weights(const p7_option *option, const void *field, char *text) {
  (void)option;
  const double *weight = field;
  snprintf(text, P7_OPTION_TEXT_SIZE, "%s,%s,%s", p7_real_word(weight[0]).text,
           p7_real_word(weight[1]).text, p7_real_word(weight[2]).text);
}

static bool parse_boundaries(const p7_option *option, const char *text, void *field) {
  (void)option;
  p7_word items[MOST_ITEMS];
  p7_boundary boundary[3];
  const int count = split(text, ",", items);
  if (count != 1 && count != 3 && count != 6)
    return false;
  for (int d = 0; d < 3; d++) {
    int kind[2];
    for (int side = 0; side < 2; side++) {
      const char *word = items[(2 * d + side) * count / 6].text;
      kind[side] = p7_choice_index(boundary_words, word, strlen(word));
    }
    if (kind[0] < 0 || kind[1] < 0 || (kind[0] == P7_PERIODIC) != (kind[1] == P7_PERIODIC))
      return false;
    boundary[d] = P7_FACES(kind[0], kind[1]);
  }
  memcpy(field, boundary, sizeof boundary);
  return true;
}

void p7_boundaries_list(const p7_boundary boundary[3], char *text) {
  bool each_face = false;
  for (int d = 0; d < 3; d++)
    each_face |= P7_FACE(boundary[d], 0) != P7_FACE(boundary[d], 1);
  for (int face = 0; face < 6; face += each_face ? 1 : 2)
    text += sprintf(text, "%s%s", face ? "," : "",
                    p7_choice_word(boundary_words, P7_FACE(boundary[face / 2], face % 2)).text);
}

static void format_boundaries(const p7_option *option, const void *field, char *text) {
  (void)option;
  const p7_boundary *boundary = field;
  p7_boundaries_list(boundary, text);
  if (boundary[0] == boundary[1] && boundary[1] == boundary[2] && boundary[0] <= P7_WALL)
    text[strcspn(text, ",")] = '\0';
}

static const char coefficient_words[] = "const|jump|lognormal";

static bool parse_coefficient(const p7_option *option, const char *text, void *field) {
  (void)option;
  const size_t length = strcspn(text, ":");
  const int index = p7_choice_index(coefficient_words, text, length);
  p7_coefficient_request request = {.kind = index < 0 ? P7_COEFFICIENT_FIELD
                                                      : (p7_coefficient_kind)index};
  bool sound = false;
  if (request.kind == P7_COEFFICIENT_FIELD)
    sound =
        *text && snprintf(request.path, sizeof request.path, "%s", text) < (int)sizeof request.path;
  else if (request.kind == P7_COEFFICIENT_CONST)
    sound = !text[length];
  else if (text[length] && p7_parse_real(text + length + 1, &request.parameter))
    sound = request.kind == P7_COEFFICIENT_JUMP ? request.parameter > 0 : request.parameter >= 0;
  if (sound)
    *(p7_coefficient_request *)field = request;
  return sound;
}

static void format_coefficient(const p7_option *option, const void *field, char *text) {
  (void)option;
  const p7_coefficient_request *request = field;
  const p7_word word = p7_choice_word(coefficient_words, (int)request->kind);
  if (request->kind == P7_COEFFICIENT_FIELD)
    snprintf(text, P7_OPTION_TEXT_SIZE, "%s", request->path);
  else if (request->kind == P7_COEFFICIENT_CONST)
    snprintf(text, P7_OPTION_TEXT_SIZE, "%s", word.text);
  else
    snprintf(text, P7_OPTION_TEXT_SIZE, "%s:%s", word.text, p7_real_word(request->parameter).text);
}

static const double unit[] = {1, 60, 3600, 86400};

/* Slurm's MM:SS, HH:MM:SS and D-HH:MM:SS in seconds, or 0. */
static double clock_seconds(const char *text) {
  p7_word items[MOST_ITEMS];
  const int count = split(text, ":-", items);
  const char *dash = strrchr(text, '-');
  if (count > 4 || (count == 4) != (dash != NULL) || (dash && dash > strchr(text, ':')))
    return 0;
  double seconds = 0;
  for (int k = 0; k < count; k++) {
    int64_t value = 0;
    const int place = count - 1 - k;
    if (!read_integer(items[k].text, &value) || (k > 0 && place < 2 && value >= 60))
      return 0;
    seconds += (double)value * unit[place];
  }
  return seconds;
}

/* A number with one of the units s, m, h and d, in seconds, or 0. A bare number is minutes to Slurm
 * and seconds to most others, so it is refused. */
static double unit_seconds(const char *text) {
  char *end = NULL;
  const double number = strtod(text, &end);
  const int index = p7_choice_index("s|m|h|d", end, strlen(end));
  return index < 0 ? 0 : number * unit[index];
}

static bool parse_duration(const p7_option *option, const char *text, void *field) {
  (void)option;
  const double seconds = strchr(text, ':') ? clock_seconds(text) : unit_seconds(text);
  if (!(seconds > 0 && isfinite(seconds)))
    return false;
  *(double *)field = seconds;
  return true;
}

static void format_duration(const p7_option *option, const void *field, char *text) {
  (void)option;
  const double seconds = *(const double *)field;
  if (seconds > 0)
    snprintf(text, P7_OPTION_TEXT_SIZE, "%ss", p7_real_word(seconds).text);
}

static bool parse_interval(const p7_option *option, const char *text, void *field) {
  int64_t iterations = 0;
  double seconds = 0;
  if (read_integer(text, &iterations) && iterations > 0)
    *(p7_interval *)field = (p7_interval){.iterations = iterations};
  else if (parse_duration(option, text, &seconds))
    *(p7_interval *)field = (p7_interval){.seconds = seconds};
  else
    return false;
  return true;
}

static void format_interval(const p7_option *option, const void *field, char *text) {
  const p7_interval *interval = field;
  if (interval->iterations)
    snprintf(text, P7_OPTION_TEXT_SIZE, "%lld", (long long)interval->iterations);
  else
    format_duration(option, &interval->seconds, text);
}

static bool parse_ignored(const p7_option *option, const char *text, void *field) {
  (void)option, (void)text;
  *(bool *)field = true;
  return true;
}

static void format_ignored(const p7_option *option, const void *field, char *text) {
  (void)option, (void)field;
  *text = '\0';
}

const p7_option_kind p7_option_grid = {
    parse_grid, format_grid,
    "three whole numbers from 1 up (NX NY NZ), or six (nx ny nz PX PY PZ)"};
const p7_option_kind p7_option_weights = {parse_weights, format_weights,
                                          "three positive numbers such as 1,0.01,1"};
const p7_option_kind p7_option_boundaries = {
    parse_boundaries, format_boundaries,
    "dirichlet, neumann, periodic or wall, or three or six of them with commas between; an axis is "
    "periodic on both faces or on neither"};
const p7_option_kind p7_option_coefficient = {
    parse_coefficient, format_coefficient,
    "const, jump:R with a finite R > 0, lognormal:S with a finite S >= 0, or an HDF5 file"};
const p7_option_kind p7_option_duration = {parse_duration, format_duration,
                                           "a time such as 90s, 10m, 2h or HH:MM:SS"};
const p7_option_kind p7_option_interval = {parse_interval, format_interval,
                                           "a number of iterations, or a time such as 30s"};
const p7_option_kind p7_option_ignored = {parse_ignored, format_ignored, NULL};
