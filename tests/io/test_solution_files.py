"""--output, its XDMF file, and solutions as inputs."""

from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

SAMPLES = Path(__file__).parent / "samples"


def described(xdmf):
    """The mesh's nodes, and the values that a viewer would load."""
    grid = ElementTree.parse(xdmf).find("Domain/Grid")
    item = grid.find("Attribute/DataItem")
    name, dataset = item.text.rsplit(":", 1)
    with h5py.File(xdmf.parent / name) as file:
        assert file.attrs["format_version"] == 1
        values = file[dataset][...]
    assert values.dtype == np.float64
    assert item.get("Dimensions") == " ".join(map(str, values.shape))
    return grid.find("Topology").get("Dimensions"), values


def test_the_xdmf_file_leads_to_the_solution(run, tmp_path):
    (tmp_path / "out").mkdir()
    stem = "a&b <é> ]]>"
    run("-p", 3, 3, 3, "--tol", 1e-13, "--output", f"out/{stem}.h5", ranks=2)
    nodes, x = described(tmp_path / "out" / f"{stem}.xmf")
    assert nodes == "4 4 4"
    np.testing.assert_allclose([x[0, 0, 0], x[0, 1, 0], x[1, 1, 1]], [22 / 51, 9 / 17, 14 / 17])
    assert len(list((tmp_path / "out").iterdir())) == 2


def test_a_matrix_gives_a_line_in_the_files_order(run, tmp_path):
    run("-p", 4, 3, 2, "--coeff", "lognormal:1", "--write-matrix", "a.mtx", "--output", "grid.h5")
    (np.arange(24, dtype=np.int32) * 7 % 3).tofile(tmp_path / "parts")
    options = ("-m", "a.mtx", "-partvec", "parts", "--exact", "grid.h5")
    done = run(*options, "--output", "line.h5", ranks=3)
    nodes, x = described(tmp_path / "line.xmf")
    assert nodes == "25 2 2"
    np.testing.assert_allclose(x, described(tmp_path / "grid.xmf")[1].ravel(), rtol=1e-6)
    assert done.report["error_l2"] < 1e-6


@pytest.mark.parametrize("path", ["missing/x.h5", "folder"])
def test_an_impossible_output_fails_before_the_solve(run, tmp_path, path):
    (tmp_path / "folder").mkdir()
    done = run("-p", 4, 4, 4, "--output", path, ranks=2, code=None)
    assert done.code in (1, 2)
    assert path in done.report["message"]
    assert not done.report.get("levels")


def test_a_solution_of_format_1_still_opens(run):
    done = run("-p", 4, 3, 2, "--x0", SAMPLES / "solution-1.h5", ranks=2)
    assert done.report["iterations"] == 0
