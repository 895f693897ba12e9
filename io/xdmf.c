#include "io/xdmf.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

p7_path p7_xdmf_path(p7_context *ctx, const char *solution_path) {
  const char *ending = strrchr(solution_path, '.');
  const size_t stem = strlen(solution_path) - (ending && !strcmp(ending, ".h5") ? 3 : 0);
  return p7_path_format(ctx, "%.*s.xmf", (int)stem, solution_path);
}

static void print_escaped(FILE *file, const char *text) {
  for (; *text; text++)
    if (strchr("&<>\t\r\n", *text))
      fprintf(file, "&#%d;", *text);
    else
      fputc(*text, file);
}

/* Cells of unit size; XDMF lists z first, and counts nodes. A matrix's rows are a line of cells
 * along z, the only axis on which readers find a one-dimensional dataset. */
static void print_description(FILE *file, const p7_ordering *ordering, const char *name) {
  int64_t shape[3] = {1, 1, 1};
  for (int d = 0; d < ordering->dimensions; d++)
    shape[d] = ordering->cells[ordering->dimensions - 1 - d];
  fprintf(file,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<Xdmf Version=\"2.0\">\n"
          "  <Domain>\n"
          "    <Grid Name=\"poisson7\" GridType=\"Uniform\">\n"
          "      <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"%" PRId64 " %" PRId64
          " %" PRId64 "\"/>\n"
          "      <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n"
          "        <DataItem Format=\"XML\" Dimensions=\"3\">0 0 0</DataItem>\n"
          "        <DataItem Format=\"XML\" Dimensions=\"3\">1 1 1</DataItem>\n"
          "      </Geometry>\n"
          "      <Attribute Name=\"solution\" AttributeType=\"Scalar\" Center=\"Cell\">\n"
          "        <DataItem Format=\"HDF\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"",
          shape[0] + 1, shape[1] + 1, shape[2] + 1);
  for (int d = 0; d < ordering->dimensions; d++)
    fprintf(file, "%" PRId64 "%s", shape[d], d + 1 < ordering->dimensions ? " " : "\">");
  print_escaped(file, name);
  fputs(":/solution</DataItem>\n"
        "      </Attribute>\n"
        "    </Grid>\n"
        "  </Domain>\n"
        "</Xdmf>\n",
        file);
}

void p7_xdmf_write(p7_context *ctx, const p7_ordering *ordering, const char *solution_path) {
  const p7_path path = p7_xdmf_path(ctx, solution_path);
  FILE *file = fopen(p7_partial_name(ctx, path.text).text, "w");
  if (file)
    print_description(file, ordering, basename(solution_path));
  if (!file || fclose(file))
    p7_fail(ctx, P7_ERROR, "cannot write %s: %s", path.text, strerror(errno));
  p7_partial_flush(ctx, path.text);
  p7_partial_finish(ctx, path.text);
}
