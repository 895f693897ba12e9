#include "io/h5.h"

#include "io/checksum.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* HDF5 crashes when it shuts down after a file that it could not close, as on a full disk. It never
 * shuts down if it is told so, and is started before MPI. Its errors reach the user through us. */
__attribute__((constructor)) static void start_hdf5(void) {
  H5dont_atexit();
  H5open();
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/* The innermost error comes first, and the first failure is the one kept. */
static herr_t fail_with(unsigned depth, const H5E_error2_t *error, void *user) {
  const p7_h5 *file = user;
  (void)depth;
  char cause[256];
  snprintf(cause, sizeof cause, "%s", error->desc);
  for (char *line_end = cause; (line_end = strchr(line_end, '\n'));)
    *line_end = ' ';
  p7_fail(file->ctx, file->writing ? P7_ERROR : P7_BAD_INPUT, "cannot %s %s as HDF5: %s",
          file->writing ? "write" : "read", file->path, cause);
  return 0;
}

hid_t p7_h5_check(const p7_h5 *file, hid_t result) {
  if (result < 0) {
    if (file->writing && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
      p7_fail(file->ctx, P7_ERROR, "cannot write %s: %s", file->path, strerror(errno));
    if (!file->writing && (errno == EIO || errno == ESTALE)) /* the file itself may be sound */
      p7_fail(file->ctx, P7_ERROR, "cannot read %s: %s", file->path, strerror(errno));
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, fail_with, (void *)file);
    fail_with(0, &(H5E_error2_t){.desc = "no reason was given"}, (void *)file);
  }
  return result;
}

void p7_h5_close(const p7_h5 *file, hid_t id) {
  if (id >= 0)
    p7_h5_check(file, H5Idec_ref(id));
}

hid_t p7_h5_access(const p7_h5 *file) {
  const hid_t access = p7_h5_check(file, H5Pcreate(H5P_FILE_ACCESS));
  p7_h5_check(file, H5Pset_file_locking(access, false, true));
  /* Between a rank's lines lie other ranks': HDF5 would read 64 KiB around each. */
  p7_h5_check(file, H5Pset_sieve_buf_size(access, 4096));
  if (file->writing)
    p7_h5_check(file, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return access;
}

p7_h5 p7_h5_open(p7_context *ctx, const char *path) {
  p7_h5 file = {ctx, path, false, H5I_INVALID_HID};
  struct stat facts;
  if (access(path, R_OK) || stat(path, &facts))
    p7_fail(ctx, P7_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
  else if (!S_ISREG(facts.st_mode))
    p7_fail(ctx, P7_BAD_INPUT, "cannot read %s: it is not a regular file", path);
  const hid_t properties = p7_h5_access(&file);
  if (p7_ok(ctx))
    file.id = p7_h5_check(&file, H5Fopen(path, H5F_ACC_RDONLY, properties));
  p7_h5_close(&file, properties);
  return file;
}

void p7_h5_put(const p7_h5 *file, const char *owner, const char *name, hid_t type,
               const void *value) {
  if (!p7_ok(file->ctx))
    return;
  const hid_t space = p7_h5_check(file, H5Screate(H5S_SCALAR));
  const hid_t attribute =
      p7_h5_check(file, H5Acreate_by_name(file->id, owner, name, type, space, H5P_DEFAULT,
                                          H5P_DEFAULT, H5P_DEFAULT));
  p7_h5_check(file, H5Awrite(attribute, type, value));
  p7_h5_close(file, attribute);
  p7_h5_close(file, space);
}

void p7_h5_get(const p7_h5 *file, const char *owner, const char *name, hid_t type, void *value) {
  if (!p7_ok(file->ctx))
    return;
  const hid_t attribute =
      p7_h5_check(file, H5Aopen_by_name(file->id, owner, name, H5P_DEFAULT, H5P_DEFAULT));
  const hid_t space = p7_h5_check(file, H5Aget_space(attribute));
  if (H5Sget_simple_extent_npoints(space) == 1)
    p7_h5_check(file, H5Aread(attribute, type, value));
  else
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: the attribute %s is not one value", file->path, name);
  p7_h5_close(file, space);
  p7_h5_close(file, attribute);
}

static hid_t text_type(const p7_h5 *file, size_t size) {
  const hid_t type = p7_h5_check(file, H5Tcopy(H5T_C_S1));
  p7_h5_check(file, H5Tset_size(type, size));
  return type;
}

void p7_h5_put_text(const p7_h5 *file, const char *name, const char *text) {
  const hid_t type = text_type(file, strlen(text) + 1);
  p7_h5_put(file, "/", name, type, text);
  p7_h5_close(file, type);
}

void p7_h5_get_text(const p7_h5 *file, const char *name, char *text, size_t size) {
  const hid_t type = text_type(file, size);
  p7_h5_get(file, "/", name, type, text);
  p7_h5_close(file, type);
  text[size - 1] = '\0';
}

void p7_h5_add_dataset(const p7_h5 *file, const char *name, p7_precision precision, int dimensions,
                       const hsize_t *shape) {
  if (!p7_ok(file->ctx))
    return;
  const hid_t space = p7_h5_check(file, H5Screate_simple(dimensions, shape, NULL));
  const hid_t layout = p7_h5_check(file, H5Pcreate(H5P_DATASET_CREATE));
  p7_h5_check(file, H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY));
  p7_h5_check(file, H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
  p7_h5_check(file, H5Pset_obj_track_times(layout, false));
  p7_h5_close(file, p7_h5_check(file, H5Dcreate2(file->id, name, p7_h5_real(precision), space,
                                                 H5P_DEFAULT, layout, H5P_DEFAULT)));
  p7_h5_close(file, layout);
  p7_h5_close(file, space);
}

hid_t p7_h5_open_dataset(const p7_h5 *file, const char *name) {
  if (p7_ok(file->ctx) && !p7_h5_check(file, H5Lexists(file->id, name, H5P_DEFAULT)))
    p7_fail(file->ctx, P7_BAD_INPUT, "%s has no dataset %s", file->path, name);
  if (!p7_ok(file->ctx))
    return H5I_INVALID_HID;
  return p7_h5_check(file, H5Dopen2(file->id, name, H5P_DEFAULT));
}

void p7_h5_put_array(const p7_h5 *file, const char *name, const double *values, int64_t count) {
  p7_h5_add_dataset(file, name, P7_DOUBLE, 1, &(hsize_t){(hsize_t)count});
  const hid_t dataset = p7_h5_open_dataset(file, name);
  p7_h5_check(file, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  p7_h5_close(file, dataset);
  p7_h5_put(file, name, "checksum", H5T_NATIVE_UINT64,
            &(uint64_t){p7_checksum_array(values, count)});
}
