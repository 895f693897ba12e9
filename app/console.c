#include "app/console.h"

#include "app/report.h"

#include <stdarg.h>
#include <stdio.h>

void p7_say(const p7_run *run, const char *format, ...) {
  if (run->muted || p7_context_rank(run->world) != 0)
    return;
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
}

void p7_console_log(void *run, p7_log_level level, const char *line) {
  if (level == P7_LOG_WARNING) {
    fprintf(stderr, "poisson7: warning: %s\n", line);
    json_array_append_new(((p7_run *)run)->warnings, p7_json_text(line));
  } else {
    p7_say(run, "%s", line);
  }
}

/* The ranks that have any take turns. */
void p7_console_gather_warnings(p7_run *run) {
  MPI_Comm comm = p7_context_comm(run->world);
  const int rank = p7_context_rank(run->world), ranks = p7_context_ranks(run->world);
  for (;;) {
    const char *next = rank > 0 ? json_string_value(json_array_get(run->warnings, 0)) : NULL;
    int speaker = next ? rank : ranks;
    MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, comm);
    if (speaker == ranks)
      return;
    char line[2 * P7_MESSAGE_SIZE] = "";
    if (speaker == rank && next) {
      snprintf(line, sizeof line, "%s", next);
      json_array_remove(run->warnings, 0);
    }
    MPI_Bcast(line, sizeof line, MPI_CHAR, speaker, comm);
    if (rank == 0)
      json_array_append_new(run->warnings, p7_json_text(line));
  }
}

p7_word p7_count_word(int64_t count) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%lld", (long long)count);
  p7_word word = {""};
  for (int from = 0, to = 0; from < length; from++) {
    if (from > 0 && (length - from) % 3 == 0)
      word.text[to++] = ',';
    word.text[to++] = digits[from];
  }
  return word;
}
