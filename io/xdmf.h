/* The XDMF file through which ParaView and VisIt open a solution. The user has not named it, so one
 * that is read-only, or is not exactly as this program writes them, is left alone. Calls are local,
 * and take the solution's path. */
#ifndef P7_IO_XDMF_H
#define P7_IO_XDMF_H

#include "io/path.h"

typedef struct {
  int64_t dimensions;
  uint64_t size[3];  /* the dataset's: x last */
  int64_t has_nodes; /* the file holds /nodes_x, /nodes_y and /nodes_z */
} p7_xdmf_shape;

/* The length of the path without its ending .h5; the path with the ending .xmf in its place. */
int p7_xdmf_stem(const char *solution_path);
p7_path p7_xdmf_path(p7_context *ctx, const char *solution_path);
/* True if there is an XDMF file that may be replaced. */
bool p7_xdmf_is_ours(p7_context *ctx, const char *solution_path);
void p7_xdmf_remove(p7_context *ctx, const char *solution_path);
/* The file appears whole; or not at all, with a warning if XDMF cannot hold the solution's name or
 * another file is in the way. */
void p7_xdmf_write(p7_context *ctx, const char *solution_path, const p7_xdmf_shape *shape);

#endif
