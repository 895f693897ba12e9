#include "io/packing.h"

#include "solver/base/context.h"

#include <strings.h>

typedef struct {
  const p7_h5 *file;
  hid_t dataset;
  const char *name;
  bool integer, is_signed;
  size_t bytes;
  p7_packing packing;
} reader;

static bool has(const reader *r, const char *attribute) {
  return H5Aexists(r->dataset, attribute) > 0;
}

/* Reads from `least` to `most` numbers, or none if there is no such attribute. Returns how many. */
static int read_numbers(const reader *r, const char *name, int least, int most, double *values,
                        bool *integer) {
  if (!has(r, name))
    return 0;
  const hid_t attribute = p7_h5_check(r->file, H5Aopen(r->dataset, name, H5P_DEFAULT));
  const hid_t type = p7_h5_check(r->file, H5Aget_type(attribute));
  const hid_t space = p7_h5_check(r->file, H5Aget_space(attribute));
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  if (integer)
    *integer = H5Tget_class(type) == H5T_INTEGER;
  if (count < least || count > most || H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)
    p7_fail(r->file->ctx, P7_BAD_INPUT, "%s: the attribute %s of %s must be %s", r->file->path,
            name, r->name,
            least == 2  ? "two numbers"
            : most == 1 ? "one number"
                        : "a few numbers");
  p7_h5_close(r->file, space);
  p7_h5_close(r->file, type);
  p7_h5_close(r->file, attribute);
  return p7_ok(r->file->ctx) ? (int)count : 0;
}

/* The text may have a fixed or a variable length. */
static bool says_true(const reader *r, const char *name) {
  if (!has(r, name))
    return false;
  const hid_t attribute = p7_h5_check(r->file, H5Aopen(r->dataset, name, H5P_DEFAULT));
  const hid_t type = p7_h5_check(r->file, H5Aget_type(attribute));
  const hid_t space = p7_h5_check(r->file, H5Aget_space(attribute));
  char fixed[16] = "";
  char *variable = NULL;
  if (H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1 &&
      H5Tget_size(type) < sizeof fixed)
    p7_h5_check(r->file,
                H5Aread(attribute, type, H5Tis_variable_str(type) > 0 ? (void *)&variable : fixed));
  const bool found = !strcasecmp(variable ? variable : fixed, "true");
  H5free_memory(variable);
  p7_h5_close(r->file, space);
  p7_h5_close(r->file, type);
  p7_h5_close(r->file, attribute);
  return found;
}

static double unwrapped(const p7_packing *packing, double value) {
  return value < 0 ? value + packing->wrap : value;
}

/* An attribute is often a double beside values that are floats. */
static double as_stored(const reader *r, double value) {
  return !r->integer && r->bytes == sizeof(float) ? (float)value : unwrapped(&r->packing, value);
}

static void add_marker(reader *r, double value, const char *meaning) {
  r->packing.marker[r->packing.markers] = as_stored(r, value);
  r->packing.meaning[r->packing.markers++] = meaning;
}

/* NC_FILL_SHORT and its kin in netcdf.h. Bytes have none that readers heed. In a plain HDF5 file an
 * integer such as 65535 is an ordinary value; 9.97e36 is one nowhere. */
static void add_default_fill(reader *r) {
  static const char meaning[] = "NetCDF's default fill value, so it was never written";
  const double range = ldexp(1, 8 * (int)r->bytes);
  const bool netcdf = H5Aexists(r->file->id, "_NCProperties") > 0 || has(r, "DIMENSION_LIST") ||
                      has(r, "scale_factor") || has(r, "add_offset");
  if (!r->integer)
    add_marker(r, 9.9692099683868690e+36, meaning);
  else if (netcdf && r->bytes > 1 && !has(r, "_FillValue") && r->packing.wrap == 0)
    add_marker(r, r->is_signed ? 1 - range / 2 : range - 1, meaning);
}

static void read_markers(reader *r) {
  double values[P7_MOST_MARKERS - 2] = {0};
  if (read_numbers(r, "_FillValue", 1, 1, values, NULL))
    add_marker(r, values[0], "its _FillValue");
  const int count = read_numbers(r, "missing_value", 0, P7_COUNT_OF(values), values, NULL);
  for (int k = 0; k < count; k++)
    add_marker(r, values[k], "its missing_value");
  add_default_fill(r);
}

/* The limits are in stored units. Real ones beside packed integers are commonly in unpacked units,
 * against the conventions, and are passed over as netCDF4-python does. */
static void read_valid_range(reader *r) {
  double range[2] = {-INFINITY, INFINITY};
  bool integer = true;
  if (!read_numbers(r, "valid_range", 2, 2, range, &integer)) {
    read_numbers(r, "valid_min", 1, 1, &range[0], &integer);
    read_numbers(r, "valid_max", 1, 1, &range[1], &integer);
  }
  if (integer || !r->integer) {
    r->packing.least = as_stored(r, range[0]);
    r->packing.most = as_stored(r, range[1]);
  }
}

p7_packing p7_packing_of(const p7_h5 *file, hid_t dataset, const char *name) {
  reader r = {file, dataset, name, .packing = {.scale = 1, .least = -INFINITY, .most = INFINITY}};
  if (!p7_ok(file->ctx))
    return r.packing;
  const hid_t type = p7_h5_check(file, H5Dget_type(dataset));
  r.integer = H5Tget_class(type) == H5T_INTEGER;
  r.is_signed = r.integer && H5Tget_sign(type) == H5T_SGN_2;
  r.bytes = H5Tget_size(type);
  p7_h5_close(file, type);
  if (r.is_signed && says_true(&r, "_Unsigned"))
    r.packing.wrap = ldexp(1, 8 * (int)r.bytes);
  read_numbers(&r, "scale_factor", 1, 1, &r.packing.scale, NULL);
  read_numbers(&r, "add_offset", 1, 1, &r.packing.offset, NULL);
  if (!isfinite(r.packing.scale) || !isfinite(r.packing.offset))
    p7_fail(file->ctx, P7_BAD_INPUT, "%s: the scale_factor or add_offset of %s is not finite",
            file->path, name);
  read_markers(&r);
  read_valid_range(&r);
  return r.packing;
}

static const char *why_missing(const p7_packing *packing, double value) {
  for (int k = 0; k < packing->markers; k++)
    if (value == packing->marker[k] || (isnan(value) && isnan(packing->marker[k])))
      return packing->meaning[k];
  if (value < packing->least || value > packing->most)
    return "a value outside its valid_range, valid_min or valid_max";
  return NULL;
}

int64_t p7_unpack(const p7_packing *packing, double *values, int64_t count, const char **why) {
  const bool packed = packing->scale != 1 || packing->offset != 0 || packing->wrap != 0;
  for (int64_t k = 0; k < count; k++) {
    const double value = unwrapped(packing, values[k]);
    const char *missing = why_missing(packing, value);
    if (missing) {
      *why = missing;
      return k;
    }
    if (packed)
      values[k] = value * packing->scale + packing->offset;
  }
  return count;
}
