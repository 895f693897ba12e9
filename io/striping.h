/* A file's layout over the storage targets of Lustre, which is fixed when the file is created. */
#ifndef P7_IO_STRIPING_H
#define P7_IO_STRIPING_H

#include <stdbool.h>

/* Local. On Lustre, creates a new, empty file with a stripe for each of several writers. Returns
 * false if it has made none. */
bool p7_create_striped(const char *folder, const char *path, int writers);

#endif
