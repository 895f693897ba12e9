/* Files that appear whole or not at all. Each is written beside its place, under a name that no
 * other process has, then flushed and renamed. A link stays, and the file behind it is replaced; a
 * file without write permission is never replaced. Calls are local unless marked, and fail with
 * P7_ERROR. */
#ifndef P7_IO_PARTIAL_H
#define P7_IO_PARTIAL_H

#include "io/path.h"

#include <stdio.h>

#define P7_PARTIAL_ENDING ".partial"

/* A process writes one at a time. */
typedef struct {
  p7_context *ctx;
  const char *path; /* as the user gave it */
  p7_path name;     /* under which it is written */
} p7_partial;

/* Collective, and ends agreed. Creates the file, empty. p7_partial_finish must follow. */
p7_partial p7_partial_begin(p7_context *ctx, const char *path);
/* Sets disk space aside, where the file system can. */
void p7_partial_reserve(const p7_partial *partial, int64_t bytes);
/* Lets the disk begin on what this host has written, so that the flush has less to wait for. */
void p7_partial_start_flush(const p7_partial *partial);
/* Waits until what this host has written is on the disk. */
void p7_partial_flush(const p7_partial *partial);
/* Collective, after an agreement, and ends agreed. Puts the file in its place; after a failure,
 * removes it. */
void p7_partial_finish(const p7_partial *partial);
/* Fails with the cause in errno. */
void p7_partial_fail(const p7_partial *partial);

/* Collective, and ends agreed. Checks that all ranks could write `path`, and removes the partial
 * files that killed runs have left for it. */
void p7_partial_probe(p7_context *ctx, const char *path);

/* For signal handlers: whether a file is between its begin and its finish, and its removal. */
bool p7_partial_is_open(void);
void p7_partial_abandon(void);

/* All of the above for a text, unless `path` is a stream, which is written in place. `print`
 * returns false after a failure. A named pipe's reader is awaited until `gives_up`, which may be
 * NULL, is true. */
typedef bool p7_print_function(FILE *file, const void *content);
void p7_text_write(p7_context *ctx, const char *path, p7_print_function *print, const void *content,
                   bool (*gives_up)(void));

#endif
