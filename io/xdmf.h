/* The XDMF file through which ParaView and VisIt open a solution. */
#ifndef P7_IO_XDMF_H
#define P7_IO_XDMF_H

#include "io/ordering.h"
#include "io/partial.h"

/* Local. The solution's path with the ending .xmf in place of .h5. */
p7_path p7_xdmf_path(p7_context *ctx, const char *solution_path);
/* Local. The file appears whole or not at all. */
void p7_xdmf_write(p7_context *ctx, const p7_ordering *ordering, const char *solution_path);

#endif
