/* Coefficient files and vectors in HDF5. Damaged bytes would mostly try HDF5 itself, so the bytes
 * choose the datasets, types, shapes, values and NetCDF attributes of a sound file. */
#include "app/medium_file.h"
#include "app/vector_source.h"
#include "io/h5.h"
#include "tests/fuzz/targets/targets.h"

#include <string.h>

enum { NX = 3, NY = 2, NZ = 2, CELLS = NX * NY * NZ, MOST_VALUES = 4096 };

typedef struct {
  const unsigned char *at, *end;
} choices;

/* 0, the usual case, once the bytes have run out. */
static int choose(choices *c, int count) {
  return c->at < c->end ? *c->at++ % count : 0;
}

#define ONE_OF(c, array) (array)[choose(c, P7_COUNT_OF(array))]

static hid_t choose_type(choices *c) {
  const hid_t types[] = {H5T_IEEE_F64LE, H5T_IEEE_F32BE, H5T_NATIVE_LDOUBLE, H5T_STD_I8LE,
                         H5T_STD_U8LE,   H5T_STD_I16BE,  H5T_STD_U16LE,      H5T_STD_I32LE,
                         H5T_STD_I64LE,  H5T_STD_U64BE,  H5T_STD_B8LE,       H5T_C_S1};
  return ONE_OF(c, types);
}

static hid_t choose_space(choices *c, hsize_t usual) {
  static const hsize_t lengths[] = {1, 2, 3, CELLS, 0, 7};
  const int kind = choose(c, 8);
  if (kind < 2)
    return H5Screate_simple(1, &usual, NULL);
  if (kind < 4)
    return H5Screate(kind == 2 ? H5S_SCALAR : H5S_NULL);
  hsize_t shape[4];
  for (int d = 0; d < kind - 3; d++)
    shape[d] = d < 3 ? ONE_OF(c, lengths) : (hsize_t)choose(c, 3);
  return H5Screate_simple(kind - 3, shape, NULL);
}

static void choose_values(choices *c, hid_t space, double *values) {
  static const double some[] = {1,
                                0,
                                2.5,
                                -1,
                                127,
                                -32767,
                                65535,
                                1e308,
                                1e-320,
                                -1e308,
                                NAN,
                                INFINITY,
                                9.969209968386869e36};
  for (hssize_t k = H5Sget_simple_extent_npoints(space); k > 0; k--)
    *values++ = ONE_OF(c, some);
}

static void add_text(choices *c, hid_t object, const char *name) {
  static const char *const texts[] = {"true", "", "TRUE", "true, and more than a word", NULL};
  const char *text = ONE_OF(c, texts);
  const hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
  const bool variable = !text || !*text || choose(c, 2);
  H5Tset_size(type, variable ? H5T_VARIABLE : strlen(text));
  const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  H5Awrite(attribute, type, variable ? (const void *)&text : text);
  H5Aclose(attribute);
  H5Sclose(space);
  H5Tclose(type);
}

/* HDF5 refuses some choices, such as a name twice or numbers as text. They are then left out. */
static void add_attribute(choices *c, hid_t object) {
  static const char *const names[] = {"scale_factor",  "add_offset",  "_Unsigned",
                                      "_FillValue",    "valid_range", "valid_min",
                                      "missing_value", "valid_max",   "DIMENSION_LIST"};
  const char *name = ONE_OF(c, names);
  if (choose(c, 4) == 3) {
    add_text(c, object, name);
    return;
  }
  double values[MOST_VALUES];
  const hid_t space = choose_space(c, 1), type = choose_type(c);
  choose_values(c, space, values);
  const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  H5Awrite(attribute, H5T_NATIVE_DOUBLE, values);
  H5Aclose(attribute);
  H5Sclose(space);
}

static void add_dataset(choices *c, hid_t file, const char *name, hsize_t length) {
  enum { PLAIN, ABSENT, CHUNKED, UNWRITTEN, GROUP, DANGLING, KINDS };
  const int kind = choose(c, KINDS);
  if (kind == GROUP)
    H5Gclose(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  if (kind == DANGLING)
    H5Lcreate_soft("/nowhere", file, name, H5P_DEFAULT, H5P_DEFAULT);
  if (kind == ABSENT || kind >= GROUP)
    return;
  double values[MOST_VALUES];
  const hid_t space = choose_space(c, length), type = choose_type(c);
  const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
  if (kind == CHUNKED)
    H5Pset_chunk(layout, H5Sget_simple_extent_ndims(space), (const hsize_t[]){1, 1, 1, 1});
  const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
  for (int k = choose(c, 4); k > 0; k--)
    add_attribute(c, dataset);
  choose_values(c, space, values);
  if (kind != UNWRITTEN)
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  H5Dclose(dataset);
  H5Pclose(layout);
  H5Sclose(space);
}

static void write_file(const p7_fuzz_input *input) {
  static const char *const names[] = {"coefficient", "shift", "width_x", "width_y", "width_z"};
  static const hsize_t lengths[] = {CELLS, CELLS, NX, NY, NZ};
  const unsigned char *bytes = (const unsigned char *)input->data;
  choices c = {bytes, bytes + input->size};
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  const hid_t file = H5Fcreate(input->path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  assert(file >= 0);
  for (int k = 0; k < P7_COUNT_OF(names); k++)
    add_dataset(&c, file, names[k], lengths[k]);
  H5Fclose(file);
}

static void read_medium(p7_context *ctx, const char *path) {
  const p7_grid grid = {.cells = {NX, NY, NZ}, .parts = {1, 1, 1}};
  const p7_ordering ordering = p7_ordering_of_grid(&grid, 0);
  p7_medium_file file = p7_medium_file_open(ctx, path, &grid);
  for (int d = 0; d < 3; d++)
    for (int k = 0; p7_ok(ctx) && file.width[d] && k < grid.cells[d]; k++)
      assert(file.width[d][k] > 0 && isfinite(file.width[d][k]));
  double values[CELLS];
  for (p7_medium_field field = P7_FIELD_K; field < P7_FIELDS; field++)
    if (file.has[field])
      p7_medium_file_read(ctx, &file, field, &ordering, values);
  p7_medium_file_close(ctx, &file);
  p7_fuzz_check_outcome(ctx);
}

void p7_fuzz_field(const p7_fuzz_input *input) {
  write_file(input);
  read_medium(input->ctx, input->path);
  const p7_ordering rows = p7_ordering_of_range(CELLS, 0, CELLS);
  p7_vector_source source;
  p7_vector_source_open(input->ctx, &source, &rows, input->path, "/coefficient");
  p7_vector_source_close(input->ctx, &source);
  assert(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_ATTR) == 0);
}
