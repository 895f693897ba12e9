#include "io/h5_storage.h"

#include "io/path.h"
#include "solver/base/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST_NESTING = 8 }; /* of virtual datasets; more is taken for a cycle */

static hid_t open_in(const p7_h5 *file, const char *folder, size_t length, const char *name,
                     p7_path *path) {
  const int needed = snprintf(path->text, sizeof path->text, "%.*s%s%s", (int)length, folder,
                              length ? "/" : "", name);
  if (needed >= PATH_MAX)
    return H5I_INVALID_HID;
  const hid_t access = p7_h5_access(file);
  hid_t id = H5Fopen(path->text, H5F_ACC_RDONLY, access);
  p7_h5_close(file, access);
  if (id < 0) /* HDF5 may have it open already, with locks, and then insists on those */
    id = H5Fopen(path->text, H5F_ACC_RDONLY, H5P_DEFAULT);
  return id;
}

static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash - path) + (slash == path) : 0;
}

/* Looks where HDF5 does: at an absolute path; then, by the name alone, under the prefixes of
 * HDF5_VDS_PREFIX, beside the virtual file, in the working folder, and beside a link's target. */
static hid_t open_source(const p7_h5 *file, hid_t dataset, const char *name, p7_path *path) {
  p7_path holder = {""}; /* not file->path if a link leads to the dataset */
  p7_h5_check(file, H5Fget_name(dataset, holder.text, sizeof holder.text));
  if (!strcmp(name, "."))
    return open_in(file, "", 0, holder.text, path);
  hid_t id = *name == '/' ? open_in(file, "", 0, name, path) : H5I_INVALID_HID;
  name = *name == '/' ? strrchr(name, '/') + 1 : name;
  p7_path prefixes = {""};
  const hid_t access = p7_h5_check(file, H5Dget_access_plist(dataset));
  p7_h5_check(file, H5Pget_virtual_prefix(access, prefixes.text, sizeof prefixes.text));
  p7_h5_close(file, access);
  for (const char *at = prefixes.text; id < 0 && *at; at += *at == ':') {
    id = open_in(file, at, strcspn(at, ":"), name, path);
    at += strcspn(at, ":");
  }
  p7_path target = {""};
  const char *beside[] = {holder.text, "", realpath(holder.text, target.text)};
  for (int k = 0; id < 0 && k < P7_COUNT_OF(beside) && beside[k]; k++)
    id = open_in(file, beside[k], folder_length(beside[k]), name, path);
  return id;
}

/* In the name of a source %% stands for %. False for a pattern with %b, whose sources HDF5 counts
 * itself to find the dataset's shape. */
static bool unescape(char *name) {
  for (char *at = name; (at = strchr(at, '%')); at++) {
    if (at[1] != '%')
      return false;
    memmove(at, at + 1, strlen(at));
  }
  return true;
}

/* Takes over `space`; a selection without an upper end counts as infinite. */
static double cells_of(const p7_h5 *file, hid_t space) {
  const hssize_t cells = H5Sget_select_npoints(p7_h5_check(file, space));
  p7_h5_close(file, space);
  return cells < 0 ? INFINITY : (double)cells;
}

/* HDF5 reads past the end of a source that has become smaller than its mapping `k` expects. */
static bool is_too_small(const p7_h5 *file, hid_t source, hid_t layout, size_t k) {
  const double wanted = cells_of(file, H5Pget_virtual_vspace(layout, k));
  if (isinf(wanted))
    return false;
  const hid_t selected = p7_h5_check(file, H5Pget_virtual_srcspace(layout, k));
  const hid_t space = p7_h5_check(file, H5Dget_space(source));
  hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK] = {0}, size[H5S_MAX_RANK];
  if (H5Sget_select_type(selected) == H5S_SEL_HYPERSLABS)
    p7_h5_check(file, H5Sget_select_bounds(selected, first, last));
  p7_h5_close(file, selected);
  bool beyond = false;
  for (int d = H5Sget_simple_extent_dims(space, size, NULL) - 1; d >= 0; d--)
    beyond = beyond || last[d] >= size[d];
  return cells_of(file, space) < wanted || beyond;
}

static bool is_packed(hid_t dataset) {
  return H5Aexists(dataset, "scale_factor") > 0 || H5Aexists(dataset, "add_offset") > 0;
}

static void check_nested(const p7_h5 *file, hid_t dataset, const char *name, int depth);

static void check_source(const p7_h5 *file, hid_t dataset, const char *name, hid_t layout, size_t k,
                         int depth) {
  p7_path source_file = {""}, source_name = {""}, path;
  p7_h5_check(file, H5Pget_virtual_filename(layout, k, source_file.text, PATH_MAX - 1));
  p7_h5_check(file, H5Pget_virtual_dsetname(layout, k, source_name.text, PATH_MAX - 1));
  if (!unescape(source_file.text) || !unescape(source_name.text))
    return;
  const p7_h5 source = {file->ctx, path.text,
                        .id = open_source(file, dataset, source_file.text, &path)};
  const hid_t values = H5Dopen2(source.id, source_name.text, H5P_DEFAULT);
  const char *fault = NULL;
  if (values < 0)
    fault = "is missing";
  else if (is_too_small(file, values, layout, k))
    fault = "is smaller than the part of it that is used";
  else if (is_packed(values) && !is_packed(dataset))
    fault = "has a scale_factor or add_offset that the virtual dataset lacks";
  if (source.id < 0)
    p7_fail(file->ctx, P7_BAD_INPUT,
            "%s: %s is a virtual dataset, and its source file %s is missing or cannot be read",
            file->path, name, source_file.text);
  else if (fault)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s is a virtual dataset, and its source %s in %s %s",
            file->path, name, source_name.text, source_file.text, fault);
  else
    check_nested(&source, values, source_name.text, depth + 1);
  p7_h5_close(&source, values);
  p7_h5_close(&source, source.id);
}

static void check_virtual(const p7_h5 *file, hid_t dataset, const char *name, hid_t layout,
                          int depth) {
  size_t sources = 0;
  p7_h5_check(file, H5Pget_virtual_count(layout, &sources));
  if (depth == DEEPEST_NESTING)
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: the virtual dataset %s is its own source", file->path,
            name);
  double mapped = 0;
  for (size_t k = 0; k < sources && p7_poll(file->ctx); k++) {
    check_source(file, dataset, name, layout, k, depth);
    mapped += cells_of(file, H5Pget_virtual_vspace(layout, k));
  }
  const double cells = cells_of(file, H5Dget_space(dataset));
  if (mapped < cells)
    p7_fail(file->ctx, P7_BAD_INPUT,
            "%s: %s is a virtual dataset, and only %.0f of its %.0f values have a source",
            file->path, name, mapped, cells);
}

/* Values may lie in raw files of their own. HDF5 itself reports one that is missing. */
static void check_external(const p7_h5 *file, hid_t dataset, const char *name, hid_t layout) {
  hsize_t left = H5Dget_storage_size(dataset);
  for (int k = 0; k < H5Pget_external_count(layout) && left > 0; k++) {
    p7_path raw = {""};
    off_t offset = 0;
    hsize_t bytes = 0;
    p7_h5_check(file,
                H5Pget_external(layout, (unsigned)k, PATH_MAX - 1, raw.text, &offset, &bytes));
    bytes = P7_MIN(bytes, left);
    left -= bytes;
    struct stat facts;
    if (!stat(raw.text, &facts) && (hsize_t)facts.st_size < (hsize_t)offset + bytes)
      p7_fail(file->ctx, P7_BAD_INPUT, "%s: %s is stored in %s, which is cut short", file->path,
              name, raw.text);
  }
}

static void check_nested(const p7_h5 *file, hid_t dataset, const char *name, int depth) {
  const hid_t layout = p7_h5_check(file, H5Dget_create_plist(dataset));
  if (H5Pget_layout(layout) == H5D_VIRTUAL)
    check_virtual(file, dataset, name, layout, depth);
  else if (H5Pget_external_count(layout) > 0)
    check_external(file, dataset, name, layout);
  else if (H5Dget_storage_size(dataset) == 0)
    p7_fail(file->ctx, P7_BAD_INPUT,
            "%s: %s was created but never written, so it holds only its fill value", file->path,
            name);
  p7_h5_close(file, layout);
}

void p7_h5_check_storage(const p7_h5 *file, hid_t dataset, const char *name) {
  if (p7_ok(file->ctx))
    check_nested(file, dataset, name, 0);
}

bool p7_h5_lacks_chunks(const p7_h5 *file, hid_t dataset) {
  const hid_t layout = p7_h5_check(file, H5Dget_create_plist(dataset));
  const hid_t space = p7_h5_check(file, H5Dget_space(dataset));
  hsize_t chunk[H5S_MAX_RANK], size[H5S_MAX_RANK], needed = 1, stored = 1;
  if (H5Pget_layout(layout) == H5D_CHUNKED) {
    p7_h5_check(file, H5Pget_chunk(layout, H5S_MAX_RANK, chunk));
    p7_h5_check(file, H5Dget_num_chunks(dataset, space, &stored));
    for (int d = H5Sget_simple_extent_dims(space, size, NULL) - 1; d >= 0 && p7_ok(file->ctx); d--)
      needed *= (size[d] + chunk[d] - 1) / chunk[d];
  }
  p7_h5_close(file, space);
  p7_h5_close(file, layout);
  return stored < needed;
}
