"""Fields as NetCDF and HDF5 users save them."""

import sys

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from job_tools import call
from numpy.testing import assert_allclose
from system_files import write_market

GRID, SHAPE = ("-p", 6, 5, 4), (4, 5, 6)
STORED = np.random.default_rng(1).integers(1, 200, SHAPE)
DEFAULT_FILL = 9.969209968386869e36


def save(path, name, data, **attributes):
    with h5py.File(path, "w") as file:
        file[name] = data
        file[name].attrs.update(attributes)


@pytest.fixture
def rhs_read(run, tmp_path):
    """The right-hand side that the program finds in f.nc, as -om writes it back."""

    def read(*problem, ranks=1):
        run(*problem, "--rhs", "f.nc", "-om", "back.mtx", ranks=ranks)
        numbers = (tmp_path / "back.mtx").read_text().split()
        return np.array(numbers[-241:-121], float)

    return read


@pytest.mark.parametrize(
    ("kind", "attributes", "expected", "ranks"),
    [
        ("i2", {"scale_factor": 0.001}, STORED * 0.001, 1),
        ("i2", {"scale_factor": [0.5], "add_offset": [-3], "_FillValue": [-1]}, STORED / 2 - 3, 3),
        ("f4", {"add_offset": 2.5, "_FillValue": np.nan, "valid_min": 1}, STORED + 2.5, 3),
        ("i1", {"_Unsigned": "true"}, STORED, 1),
        ("i1", {"_Unsigned": np.bytes_("true"), "valid_range": np.int8([0, -2])}, STORED, 1),
        ("i2", {"scale_factor": 0.25, "valid_range": [0.0, 50.0]}, STORED / 4, 1),
    ],
)
def test_packed_values_are_unpacked(rhs_read, tmp_path, kind, attributes, expected, ranks):
    save(tmp_path / "f.nc", "rhs", STORED.astype(kind), **attributes)
    assert_allclose(rhs_read(*GRID, ranks=ranks), expected.ravel(), rtol=1e-15)


def test_the_largest_integer_is_a_value_in_plain_hdf5(rhs_read, tmp_path):
    save(tmp_path / "f.nc", "rhs", np.full(SHAPE, 65535, "u2"))
    assert_allclose(rhs_read(*GRID), 65535)


@pytest.mark.parametrize(
    ("kind", "value", "attributes", "words", "ranks"),
    [
        ("f8", DEFAULT_FILL, {"_FillValue": DEFAULT_FILL}, "_FillValue", 1),
        ("f8", DEFAULT_FILL, {"_FillValue": DEFAULT_FILL}, "_FillValue", 3),
        ("f4", np.nan, {"_FillValue": np.nan}, "_FillValue", 1),
        ("f4", 1e20, {"missing_value": [-9, 1e20]}, "missing_value", 3),
        ("i2", 999, {"missing_value": 999, "scale_factor": 2.0}, "missing_value", 1),
        ("f4", DEFAULT_FILL, {}, "default fill", 3),
        ("i2", -32767, {"add_offset": 1e5}, "default fill", 1),
        ("i2", 999, {"valid_range": [1, 200]}, "valid_range", 1),
    ],
)
def test_missing_data_is_refused_with_its_cell(
    run, tmp_path, kind, value, attributes, words, ranks
):
    k = STORED.astype(kind)
    k[2, 3, 5] = k[3, 0, 0] = value
    save(tmp_path / "fill.nc", "coefficient", k, **attributes)
    message = run(*GRID, "--coeff", "fill.nc", ranks=ranks, code=2).report["message"]
    assert words in message and "cell (5, 3, 2)" in message


def test_a_factor_that_is_no_number_is_refused(run, tmp_path):
    save(tmp_path / "f.nc", "rhs", STORED, scale_factor="0.5")
    assert "scale_factor" in run(*GRID, "--rhs", "f.nc", code=2).report["message"]


@pytest.mark.parametrize(
    ("problem", "shape", "ranks"),
    [
        (GRID, (120,), 1),
        (GRID, (120,), 3),
        (GRID, (1, 4, 5, 6), 1),
        (GRID, (1, 4, 5, 6), 3),
        (("-p", 2, 5, 4, 3, 1, 1), (1, 120, 1), 3),
        (("-p", 6, 2, 5, 1, 2, 1), (120,), 2),
        (GRID, (4, 1, 5, 6, 1), 3),
        (("-p", 12, 1, 10), (10, 12), 3),
        (("-m", "a.mtx"), (1, 4, 5, 6), 3),
    ],
)
def test_a_flat_field_and_axes_of_length_one(rhs_read, tmp_path, problem, shape, ranks):
    write_market(tmp_path / "a.mtx", scipy.sparse.identity(120))
    save(tmp_path / "f.nc", "rhs", STORED.reshape(shape))
    assert_allclose(rhs_read(*problem, ranks=ranks), STORED.ravel())


@pytest.mark.parametrize(
    ("grid", "shape", "words"),
    [
        ((6, 5, 4), (20, 6), "ambiguous"),
        ((5, 5, 1), (5, 5, 1), "ambiguous"),
        ((6, 5, 4), (2, 4, 5, 6), "2 x 4 x 5 x 6"),
    ],
)
def test_other_shapes_are_refused(run, tmp_path, grid, shape, words):
    save(tmp_path / "f.nc", "rhs", np.ones(shape))
    assert words in run("-p", *grid, "--rhs", "f.nc", code=2).report["message"]


def test_a_flat_field_in_one_large_compressed_chunk(rhs_read, tmp_path):
    with h5py.File(tmp_path / "f.nc", "w") as file:
        storage = {"maxshape": (None,), "chunks": (200_000,), "compression": "gzip"}
        file.create_dataset("rhs", data=STORED.ravel(), **storage)
    assert_allclose(rhs_read("-p", 6, 2, 5, 1, 2, 1, ranks=2), STORED.ravel())


def save_virtual(path, sources):
    """Each source gives two planes."""
    layout = h5py.VirtualLayout(SHAPE, "f8")
    for k, source in enumerate(sources):
        layout[2 * k : 2 * k + 2] = h5py.VirtualSource(source, "part", shape=(2, 5, 6))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("rhs", layout)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_virtual_dataset_needs_all_its_sources(run, rhs_read, tmp_path, ranks):
    def refusal():
        return run(*GRID, "--rhs", "f.nc", ranks=ranks, code=2).report["message"]

    (folder := tmp_path / "elsewhere").mkdir()
    (tmp_path / "f.nc").symlink_to(folder / "virtual.h5")
    save_virtual(folder / "virtual.h5", ["low.h5", "/moved/since/high.h5"])
    save(folder / "low.h5", "part", STORED[:2])
    assert "source file /moved/since/high.h5 is missing" in refusal()
    save(folder / "high.h5", "renamed", STORED[2:])
    assert "source part in /moved/since/high.h5 is missing" in refusal()
    save(folder / "high.h5", "part", STORED[2:])
    assert_allclose(rhs_read(*GRID, ranks=ranks), STORED.ravel())
    save_virtual(folder / "virtual.h5", ["low.h5"])
    assert "only 60 of its 120 values have a source" in refusal()


@pytest.mark.parametrize(
    ("planes", "attributes", "words"), [(1, {}, "smaller"), (2, {"add_offset": 1}, "add_offset")]
)
def test_a_source_that_does_not_suit_its_virtual_dataset(run, tmp_path, planes, attributes, words):
    save(tmp_path / "part.h5", "part", STORED[:planes], **attributes)
    save_virtual(tmp_path / "f.nc", ["part.h5"] * 2)
    assert words in run(*GRID, "--rhs", "f.nc", code=2).report["message"]


def test_a_source_in_the_virtual_file_itself(rhs_read, tmp_path):
    save_virtual(tmp_path / "f.nc", ["."] * 2)
    with h5py.File(tmp_path / "f.nc", "a") as file:
        file["part"] = STORED[:2]
    assert_allclose(rhs_read(*GRID), np.tile(STORED[:2].ravel(), 2))


def test_a_link_to_a_virtual_dataset_that_grows_with_its_source(rhs_read, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    growing, everything = {"maxshape": (None, 5, 6)}, slice(h5py.h5s.UNLIMITED)
    with h5py.File(folder / "source.h5", "w") as file:
        file.create_dataset("part", data=STORED, **growing)
    layout = h5py.VirtualLayout(SHAPE, "f8", **growing)
    layout[everything] = h5py.VirtualSource("source.h5", "part", SHAPE, **growing)[everything]
    with h5py.File(folder / "virtual.h5", "w") as file:
        file.create_virtual_dataset("rhs", layout)
    with h5py.File(tmp_path / "f.nc", "w") as file:
        file["rhs"] = h5py.ExternalLink("elsewhere/virtual.h5", "rhs")
    assert_allclose(rhs_read(*GRID, ranks=3), STORED.ravel())


def test_values_in_a_raw_file_must_all_be_there(run, rhs_read, tmp_path):
    with h5py.File(tmp_path / "f.nc", "w") as file:
        file.create_dataset("rhs", SHAPE, STORED.dtype, external="raw")
    STORED.tofile(tmp_path / "raw")
    assert_allclose(rhs_read(*GRID), STORED.ravel())
    STORED[:3].tofile(tmp_path / "raw")
    assert "raw, which is cut short" in run(*GRID, "--rhs", "f.nc", code=2).report["message"]


@pytest.mark.parametrize(("chunks", "ranks"), [(None, 3), ((2, 2, 2), 1)])
def test_a_dataset_that_was_never_written(run, tmp_path, chunks, ranks):
    with h5py.File(tmp_path / "f.nc", "w") as file:
        file.create_dataset("rhs", SHAPE, "f8", chunks=chunks)
    assert "never written" in run(*GRID, "--rhs", "f.nc", ranks=ranks, code=2).report["message"]


def test_a_point_source_in_one_chunk_is_read_with_a_warning(run, tmp_path):
    with h5py.File(tmp_path / "f.nc", "w") as file:
        file.create_dataset("rhs", SHAPE, "f8", chunks=(2, 2, 2), compression="gzip")[1, 1, 1] = 1
    assert run(*GRID, "--rhs", "f.nc", "-r", 2).stderr.count("never written") == 1


@pytest.mark.parametrize(("option", "version"), [("--rhs", 1), ("--coeff", 2)])
def test_classic_netcdf_is_named(run, tmp_path, option, version):
    scipy.io.netcdf_file(tmp_path / "old.nc", "w", version=version).close()
    message = run(*GRID, option, "old.nc", ranks=3, code=2).report["message"]
    assert "classic NetCDF" in message and "nccopy -k nc4 'old.nc' 'old.nc'.nc4" in message


def test_a_coefficient_of_matlab_is_converted_with_x_fastest(run, tmp_path):
    scipy.io.savemat(tmp_path / "k.mat", {"k": STORED.T})
    line = run(*GRID, "--coeff", "k.mat", code=2).report["message"].split("run: python3")[1]
    call(["sh", "-c", sys.executable + line], tmp_path)
    with h5py.File(tmp_path / "k.mat.k.h5") as file:
        assert_allclose(file["coefficient"], STORED)
