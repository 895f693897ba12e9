#include "io/xdmf.h"

#include "io/partial.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

/* The gaps take the nodes' counts, those of the geometry, the dataset's shape and its file's name.
 */
#define FORM(topology, geometry, items)                                                            \
  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"                                                   \
  "<Xdmf Version=\"2.0\">\n"                                                                       \
  "  <Domain>\n"                                                                                   \
  "    <Grid Name=\"poisson7\" GridType=\"Uniform\">\n"                                            \
  "      <Topology TopologyType=\"" topology "\" Dimensions=\"%s\"/>\n"                            \
  "      <Geometry GeometryType=\"" geometry "\">\n" items "      </Geometry>\n"                   \
  "      <Attribute Name=\"solution\" AttributeType=\"Scalar\" Center=\"Cell\">\n" ITEM(           \
      "solution") "      </Attribute>\n"                                                           \
                  "    </Grid>\n"                                                                  \
                  "  </Domain>\n"                                                                  \
                  "</Xdmf>\n"
#define ITEM(dataset)                                                                              \
  "        <DataItem Format=\"HDF\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"%s\">"       \
  "%s:/" dataset "</DataItem>\n"
#define UNIT_FORM                                                                                  \
  FORM("3DCoRectMesh", "ORIGIN_DXDYDZ",                                                            \
       "        <DataItem Format=\"XML\" Dimensions=\"3\">0 0 0</DataItem>\n"                      \
       "        <DataItem Format=\"XML\" Dimensions=\"3\">1 1 1</DataItem>\n")
#define STRETCHED_FORM FORM("3DRectMesh", "VXVYVZ", ITEM("nodes_x") ITEM("nodes_y") ITEM("nodes_z"))

typedef struct {
  bool has_nodes;
  char nodes[80], cells[80], along[3][24], name[sizeof "&#00;" * NAME_MAX];
} gaps;

int p7_xdmf_stem(const char *solution_path) {
  const char *ending = strrchr(solution_path, '.');
  return (int)strlen(solution_path) - (ending && !strcmp(ending, ".h5") ? 3 : 0);
}

p7_path p7_xdmf_path(p7_context *ctx, const char *solution_path) {
  return p7_path_format(ctx, "%.*s.xmf", p7_xdmf_stem(solution_path), solution_path);
}

/* A gap ends at the character that follows it in the form. */
static bool has_form(const char *text, const char *form) {
  for (; *form; form++)
    if (*form == '%')
      text += strcspn(text, (char[]){(++form)[1], '<', '\0'});
    else if (*text++ != *form)
      return false;
  return !*text;
}

bool p7_xdmf_is_ours(p7_context *ctx, const char *solution_path) {
  const p7_path path = p7_xdmf_path(ctx, solution_path);
  if (p7_path_is_stream(path.text) || p7_path_is_protected(path.text))
    return false;
  FILE *file = fopen(path.text, "r");
  if (!file)
    return false;
  char text[sizeof STRETCHED_FORM + 4 * sizeof(gaps)];
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return has_form(text, UNIT_FORM) || has_form(text, STRETCHED_FORM);
}

void p7_xdmf_remove(p7_context *ctx, const char *solution_path) {
  if (p7_xdmf_is_ours(ctx, solution_path))
    unlink(p7_path_target(p7_xdmf_path(ctx, solution_path).text).text);
}

/* XML is UTF-8 without most control characters, and XDMF ends a file's name at a colon. */
static bool can_be_named(const char *name) {
  json_t *utf8 = json_string(name);
  bool can = utf8 && !strstr(name, "\xEF\xBF\xBE") && !strstr(name, "\xEF\xBF\xBF");
  json_decref(utf8);
  for (; *name; name++)
    can &= *name != ':' && ((unsigned char)*name >= ' ' || strchr("\t\r\n", *name));
  return can;
}

/* XDMF lists z first. A matrix's rows are a line of cells along z, the only axis on which readers
 * find a one-dimensional dataset. Readers skip blanks before a name. */
static gaps fill_gaps(const p7_xdmf_shape *shape, const char *name) {
  gaps made = {.has_nodes = shape->has_nodes};
  char *nodes = made.nodes, *cells = made.cells, *escaped = made.name;
  for (int d = 0; d < 3; d++) {
    const bool stored = d < shape->dimensions;
    nodes += sprintf(nodes, "%s%" PRIu64, d ? " " : "", stored ? shape->size[d] + 1 : 2);
    sprintf(made.along[2 - d], "%" PRIu64, shape->size[d] + 1);
    if (stored)
      cells += sprintf(cells, "%s%" PRIu64, d ? " " : "", shape->size[d]);
  }
  escaped = stpcpy(escaped, (unsigned char)*name <= ' ' ? "./" : "");
  for (; *name; name++)
    escaped += sprintf(escaped, strchr("&<>\t\r\n", *name) ? "&#%d;" : "%c", *name);
  return made;
}

static bool print_form(FILE *file, const void *content) {
  const gaps *filled = content;
  const char *name = filled->name;
  if (!filled->has_nodes)
    return fprintf(file, UNIT_FORM, filled->nodes, filled->cells, name) > 0;
  return fprintf(file, STRETCHED_FORM, filled->nodes, filled->along[0], name, filled->along[1],
                 name, filled->along[2], name, filled->cells, name) > 0;
}

void p7_xdmf_write(p7_context *ctx, const char *solution_path, const p7_xdmf_shape *shape) {
  const p7_path path = p7_xdmf_path(ctx, solution_path);
  const char *name = p7_path_name(solution_path);
  /* Another run may remove or write its file between these looks. */
  const bool in_the_way = !access(path.text, F_OK) && !p7_xdmf_is_ours(ctx, solution_path) &&
                          !access(path.text, F_OK) && !p7_xdmf_is_ours(ctx, solution_path);
  if (!can_be_named(name)) {
    p7_log(ctx, P7_LOG_WARNING,
           "no XDMF file is written: it can only refer to a solution file whose name is UTF-8 text "
           "without a colon");
  } else if (in_the_way) {
    p7_log(ctx, P7_LOG_WARNING,
           "%s is read-only, edited or another program's, so it is kept, and no XDMF file is "
           "written for %s",
           path.text, solution_path);
  } else {
    const gaps filled = fill_gaps(shape, name);
    p7_text_write(ctx, path.text, print_form, &filled, NULL);
  }
}
