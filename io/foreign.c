#include "io/foreign.h"

#include <ctype.h>

enum { LOOK_AHEAD = 1024 };

/* A format is converted by `command`, in which each @ stands for the file, or else by Python that
 * loads the arrays of the file f into the dictionary d. */
typedef struct {
  const char *name, *command, *load;
  bool column_major;
} format;

#define BINARY_IJ_PARTS                                                                            \
  "import glob; P = [open(p, 'rb') for p in sorted(glob.glob(f[:-9] + '?????.bin')) or [f]]; "

static const format npz = {
    "a NumPy or SciPy .npz archive",
    .load = "d = numpy.load(f); d = {'A': scipy.sparse.load_npz(f)} if 'format' in d else d"};
/* SciPy knows neither symmetric storage nor the exponent D. */
static const format harwell_boeing = {
    "a Harwell-Boeing or Rutherford-Boeing file",
    .load = "import io; t = open(f).read().upper().replace('D', 'E').splitlines(True); "
            "s = dict(S=1, H=1, Z=-1).get(t[2][1], 0); t[2] = t[2][0] + 'U' + t[2][2:]; "
            "a = scipy.io.hb_read(io.StringIO(''.join(t))); d = {'A': a + s * scipy.sparse.tril(a, "
            "-1).T}"};
static const format binary_ij_matrix = {
    "a hypre binary IJ file",
    .load = BINARY_IJ_PARTS
    "H = [numpy.fromfile(p, 'i8', 11) for p in P]; i, j, v = [numpy.concatenate([numpy.fromfile(p, "
    "t + str(h[w]), h[6]) for p, h in zip(P, H)]) for t, w in zip('iif', (1, 1, 2))]; "
    "d = {'A': scipy.sparse.coo_matrix((v, (i, j)))}"};
static const format binary_ij_vector = {"a hypre binary IJ file",
                                        .load = BINARY_IJ_PARTS
                                        "d = {'b': numpy.concatenate([numpy.fromfile(p, 'f%d' % "
                                        "numpy.fromfile(p, 'i8', 8)[1]) for p in P])}"};
static const format tar = {"a tar archive", .command = "tar -xf @"};
static const format gzipped = {.command = "gzip -dc < @ > @.unpacked"};

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define UTF_16                                                                                     \
  { "text in UTF-16", .command = "iconv -f utf-16 -t utf-8 @ > @.txt" }
#define CLASSIC_NETCDF                                                                             \
  { "a classic NetCDF (NetCDF-3) file", .command = "nccopy -k nc4 @ @.nc4" }

static const struct {
  const char *magic;
  size_t length;
  format format;
} by_magic[] = {
    {MAGIC("\x93NUMPY"), {"a NumPy .npy array", .load = "d = {'array': numpy.load(f)}"}},
    {MAGIC("MATLAB 5.0"),
     {"a MATLAB .mat file",
      .load = "d = scipy.io.loadmat(f, simplify_cells=True); d = {k: a for k, a in "
              "d.get('Problem', d).items() if getattr(a, 'ndim', 0) and a.dtype.kind in 'fiu'}",
      .column_major = true}},
    {MAGIC("MATLAB 7.3"),
     {"a MATLAB .mat file of version 7.3",
      .load = "import h5py; d = {k: scipy.sparse.csc_matrix((a['data'], a['ir'], a['jc'])) if "
              "'MATLAB_sparse' in a.attrs else a[()].T for k, a in h5py.File(f).items() if "
              "a.attrs.get('MATLAB_class') in (b'double', b'single')}",
      .column_major = true}},
    {MAGIC("PK\3\4"), {"a zip archive", .command = "unzip @"}},
    {MAGIC("\3757zXZ\0"), {"compressed with xz", .command = "xz -dc @ > @.unpacked"}},
    {MAGIC("BZh"), {"compressed with bzip2 (.bz2)", .command = "bzip2 -dc @ > @.unpacked"}},
    {MAGIC("\x28\xB5\x2F\xFD"), {"compressed with zstd", .command = "zstd -dc @ > @.unpacked"}},
    {MAGIC("CDF\1"), CLASSIC_NETCDF},
    {MAGIC("CDF\2"), CLASSIC_NETCDF},
    {MAGIC("CDF\5"), CLASSIC_NETCDF},
    {MAGIC("\xFF\xFE"), UTF_16},
    {MAGIC("\xFE\xFF"), UTF_16},
};

static bool has_at(p7_span text, size_t offset, const char *bytes, size_t length) {
  return (size_t)(text.end - text.begin) >= offset + length &&
         !memcmp(text.begin + offset, bytes, length);
}

/* A zip archive whose first member is named *.npy. */
static bool is_npz(p7_span text) {
  enum { NAME_LENGTH_AT = 26, NAME_AT = 30 };
  return has_at(text, 0, MAGIC("PK\3\4")) && text.end - text.begin > NAME_AT &&
         has_at(text, NAME_AT + (unsigned char)text.begin[NAME_LENGTH_AT] - 4, MAGIC(".npy"));
}

/* The third line begins with a type such as RUA, and the fourth with a Fortran format. */
static bool is_harwell_boeing(p7_span text) {
  p7_span_take(&text, '\n');
  p7_span_take(&text, '\n');
  p7_span line = p7_span_take(&text, '\n');
  const p7_span type = p7_span_take_word(&line);
  bool found = type.end - type.begin == 3 && has_at(p7_span_trim(text), 0, MAGIC("("));
  static const char *const letters[] = {"RCPIQ", "SUHZR", "AE"};
  for (int k = 0; found && k < P7_COUNT_OF(letters); k++)
    found = type.begin[k] && strchr(letters[k], toupper((unsigned char)type.begin[k]));
  return found;
}

/* Words of 64 bits: the version, 1, and the width of an index or a value. */
static bool is_binary_ij(p7_span text) {
  return has_at(text, 0, MAGIC("\1\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0")) ||
         has_at(text, 0, MAGIC("\1\0\0\0\0\0\0\0\10\0\0\0\0\0\0\0"));
}

static const format *recognise(p7_span text, p7_wanted wanted) {
  enum { TAR_MAGIC_AT = 257 };
  if (has_at(text, TAR_MAGIC_AT, MAGIC("ustar\0")) ||
      has_at(text, TAR_MAGIC_AT, MAGIC("ustar  \0")))
    return &tar;
  if (is_npz(text))
    return &npz;
  if (is_binary_ij(text))
    return wanted == P7_AS_MATRIX ? &binary_ij_matrix : &binary_ij_vector;
  for (int k = 0; k < P7_COUNT_OF(by_magic); k++)
    if (has_at(text, 0, by_magic[k].magic, by_magic[k].length))
      return &by_magic[k].format;
  return is_harwell_boeing(text) ? &harwell_boeing : NULL;
}

/* Appends `command`, with the path in the shell's quotes for each @. */
static void add_command(p7_failure *failure, const char *command, const char *path) {
  for (; *command; command++) {
    if (*command != '@') {
      p7_failure_add(failure, "%c", *command);
      continue;
    }
    p7_failure_add(failure, *path == '-' ? "'./" : "'");
    for (const char *at = path; *at; at++)
      p7_failure_add(failure, *at == '\'' ? "'\\'%c" : "%c", *at);
    p7_failure_add(failure, "'");
  }
}

/* Each array gets a file of its own, so that the line need not guess which one is meant. */
static void add_python(p7_failure *failure, const format *found, p7_wanted wanted,
                       const char *dataset) {
  const char *array = found->column_major && wanted != P7_AS_MATRIX ? "a.T" : "a";
  p7_failure_add(failure,
                 "python3 -c \"import sys, numpy, scipy.io, scipy.sparse; f = sys.argv[1]; %s; ",
                 found->load);
  if (wanted == P7_AS_FIELD)
    p7_failure_add(failure,
                   "import h5py; [h5py.File(f'{f}.{k}.h5', 'w').create_dataset('%s', data=%s)",
                   dataset, array);
  else
    p7_failure_add(failure, "[scipy.io.mmwrite(f'{f}.{k}.mtx', %s%s.reshape(-1, 1), precision=17)",
                   wanted == P7_AS_MATRIX ? "a if a.ndim == 2 else " : "", array);
  p7_failure_add(failure, " for k, a in d.items()]\" ");
}

void p7_refuse_foreign(p7_context *ctx, p7_reader *input, p7_wanted wanted, const char *dataset) {
  const p7_span start = p7_reader_view(ctx, input, 0, LOOK_AHEAD);
  const bool hdf5 = has_at(start, 0, MAGIC("\x89HDF\r\n"));
  if (hdf5 && wanted == P7_AS_MATRIX)
    p7_refuse_at(ctx, input->path, 0,
                 "is an HDF5 file, from which only fields and vectors are read; write the matrix "
                 "with scipy.io.mmwrite");
  const format *found = hdf5 && input->compressed ? &(const format){.name = "an HDF5 file"}
                                                  : recognise(start, wanted);
  if (!found || !p7_ok(ctx))
    return;
  p7_refuse_at(ctx, input->path, 0, "is %s%s, which is not read. To convert it, run: ", found->name,
               input->compressed ? ", gzipped" : "");
  if (input->compressed && found != &tar)
    found = &gzipped;
  if (found->load)
    add_python(&ctx->failure, found, wanted, dataset);
  add_command(&ctx->failure, found->load ? "@" : found->command, input->path);
}
