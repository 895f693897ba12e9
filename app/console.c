#include "app/console.h"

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
  if (level == P7_LOG_WARNING)
    fprintf(stderr, "poisson7: warning: %s\n", line);
  else
    p7_say(run, "%s", line);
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
