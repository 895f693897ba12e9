#include "ledger.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 1 << 12 };
static void *blocks[MOST_BLOCKS];
static int count, countdown;
static bool refused;

void ledger_refuse(int nth) {
  countdown = nth;
  refused = false;
}

bool ledger_has_refused(void) {
  return refused;
}

int ledger_blocks(void) {
  return count;
}

static bool grants(void) {
  if (countdown == 0 || --countdown > 0)
    return true;
  refused = true;
  errno = ENOMEM;
  return false;
}

static void *enter(void *memory) {
  if (count == MOST_BLOCKS)
    abort();
  if (memory)
    blocks[count++] = memory;
  return memory;
}

static void strike(const void *memory) {
  for (int k = count - 1; memory && k >= 0; k--)
    if (blocks[k] == memory) {
      blocks[k] = blocks[--count];
      return;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t bytes), *__real_calloc(size_t items, size_t size);
void *__real_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
char *__real_strdup(const char *text);
void __real_free(void *memory);

void *__wrap_malloc(size_t bytes) {
  return grants() ? enter(__real_malloc(bytes)) : NULL;
}

void *__wrap_calloc(size_t items, size_t size) {
  return grants() ? enter(__real_calloc(items, size)) : NULL;
}

void *__wrap_realloc(void *memory, size_t bytes) {
  if (!grants())
    return NULL;
  strike(memory);
  return enter(__real_realloc(memory, bytes));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
  const int error = grants() ? __real_posix_memalign(memory, alignment, bytes) : ENOMEM;
  enter(error ? NULL : *memory);
  return error;
}

char *__wrap_strdup(const char *text) {
  return grants() ? enter(__real_strdup(text)) : NULL;
}

int __wrap_asprintf(char **text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = grants() ? vasprintf(text, format, arguments) : -1;
  va_end(arguments);
  enter(length < 0 ? NULL : *text);
  return length;
}

void __wrap_free(void *memory) {
  strike(memory);
  __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
