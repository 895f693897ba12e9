#include "io/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

p7_path p7_path_format(p7_context *ctx, const char *format, ...) {
  p7_path path;
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(path.text, sizeof path.text, format, arguments);
  va_end(arguments);
  if (length >= (int)sizeof path.text) {
    p7_fail(ctx, P7_ERROR, "the path is too long: %.200s...", path.text);
    path.text[0] = '\0';
  }
  return path;
}

const char *p7_path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

p7_path p7_path_folder(const char *path) {
  p7_path folder;
  snprintf(folder.text, sizeof folder.text, "%.*s.", (int)(p7_path_name(path) - path), path);
  return folder;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static bool names_descriptor(const char *path) {
  return is_same_file(p7_path_folder(path).text, "/dev/fd");
}

p7_path p7_path_target(const char *path) {
  enum { MOST_LINKS = 40 }; /* as in Linux */
  p7_path target;
  snprintf(target.text, sizeof target.text, "%s", path);
  for (int k = 0; k < MOST_LINKS && !names_descriptor(target.text); k++) {
    p7_path link = {""};
    if (readlink(target.text, link.text, sizeof link.text - 1) < 0)
      break;
    const size_t kept = *link.text == '/' ? 0 : (size_t)(p7_path_name(target.text) - target.text);
    if (kept + strlen(link.text) >= sizeof target.text)
      break;
    memcpy(target.text + kept, link.text, strlen(link.text) + 1);
  }
  return target;
}

int p7_path_descriptor(const char *path) {
  const p7_path target = p7_path_target(path);
  return names_descriptor(target.text) && !access(target.text, F_OK)
             ? (int)strtol(p7_path_name(target.text), NULL, 10)
             : -1;
}

bool p7_path_is_stream(const char *path) {
  struct stat facts;
  return !stat(path, &facts) && !S_ISDIR(facts.st_mode) &&
         (!S_ISREG(facts.st_mode) || p7_path_descriptor(path) >= 0);
}

bool p7_path_is_protected(const char *path) {
  struct stat facts;
  return !stat(path, &facts) && (!(facts.st_mode & S_IWUSR) || access(path, W_OK));
}
