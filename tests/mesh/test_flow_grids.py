"""Widths, solid cells, shifts and the kinds of faces, against SciPy."""

import dataclasses
import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
import scipy.io
from flow_grids import FlowGrid, duct, random_grid, towards_walls
from scipy.ndimage import gaussian_filter

METHODS = ["amg", "structured"]
CLOSED = ("neumann",) * 6


def save(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, data in datasets.items():
            file[name] = data
    return path


@pytest.fixture
def solve(run, tmp_path):
    """Returns the run, and x."""

    def launch(grid, *options, b=None, ranks=1):
        rhs = () if b is None else ("--rhs", save(tmp_path / "b.h5", rhs=b))
        done = run(
            *grid.options(tmp_path / "k.h5"), *rhs, *options, "--output", "x.h5", ranks=ranks
        )
        with h5py.File(tmp_path / "x.h5") as file:
            return done, file["solution"][...]

    return launch


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(6))
def test_random_grids_give_scipys_matrix_and_solution(solve, tmp_path, method, seed):
    grid = random_grid(seed + 100 * METHODS.index(method))
    noise = np.random.default_rng(seed).normal(size=grid.k.shape)
    b = np.where(grid.k > 0, grid.balanced(noise), np.nan)
    guess = save(tmp_path / "x0.h5", solution=noise * (grid.k == 0))
    options = ("--precond", method, "--tol", 1e-11, "--x0", guess, "--write-matrix", "a.mtx")
    done, x = solve(grid, *options, b=b, ranks=1 + seed % 4)
    written, defined = (a.toarray() for a in (scipy.io.mmread(tmp_path / "a.mtx"), grid.matrix()))
    np.testing.assert_allclose(written, defined, rtol=1e-13)
    assert (written == written.T).all()
    exact = grid.solve(b)
    assert np.linalg.norm(x - exact) <= 1e-7 * np.linalg.norm(exact)
    assert not x[grid.k == 0].any()
    assert not done.report["fallbacks"]


def rooms():
    """Three rooms along x, and a sealed single cell. Only the last room has an open face."""
    k = np.ones((9, 10, 24))
    k[:, :, [7, 16]] = 0
    k[3:6, 3:6, 2:5] = 0
    k[4, 4, 3] = 1
    return FlowGrid(k, ("neumann", "wall", *CLOSED[2:]), {"y": towards_walls(10, 5)})


@pytest.mark.parametrize("method", METHODS)
def test_closed_rooms_have_zero_mean_or_no_solution(run, solve, tmp_path, method):
    grid = rooms()
    assert len(grid.closed_rooms()) == 3
    done, x = solve(grid, "--precond", method, "--rhs", "random", ranks=3)
    assert done.report["medium"]["solid_cells"] == (grid.k == 0).sum()
    assert done.report["iterations"] <= 25
    np.testing.assert_allclose(x, grid.balanced(x), atol=1e-12 * abs(x).max())
    done, _ = solve(grid, "--precond", method, "--rhs", "manufactured", "--tol", 1e-10)
    assert done.report["error_l2"] < 1e-7
    b = np.zeros(grid.k.shape)
    b[0, 0, 0], b[0, 0, 10] = 1, -1
    inflow = ("--precond", method, "--rhs", save(tmp_path / "b.h5", rhs=b))
    assert "no solution" in run(*grid.options(tmp_path / "k.h5"), *inflow, ranks=2, code=2).stderr


@pytest.mark.parametrize("method", METHODS)
def test_thousands_of_closed_pores(solve, method):
    noise = gaussian_filter(np.random.default_rng(87).normal(size=(2, 200, 200)), 0.5)
    grid = FlowGrid(1.0 * (noise > 0.5 * noise.std()), (*CLOSED[:4], "periodic", "periodic"))
    done, _ = solve(grid, "--precond", method)
    assert done.report["iterations"] <= 35
    assert not done.report["fallbacks"]


@pytest.mark.parametrize("method", METHODS)
def test_a_stretched_duct_with_a_block(solve, method):
    grid = duct(48, 32)
    done, x = solve(grid, "--precond", method, ranks=2)
    b = (grid.k > 0).ravel()
    assert np.linalg.norm(b - grid.matrix() @ x.ravel()) < 2e-8 * np.linalg.norm(b)
    assert done.report["iterations"] <= 50
    assert not done.report["fallbacks"]


@pytest.mark.parametrize("method", METHODS)
def test_a_wall_is_of_second_order_on_a_stretched_grid(solve, method):
    errors = []
    for n in (24, 48):
        nodes = (1 + np.tanh(np.linspace(-1.5, 1.5, n + 1)) / np.tanh(1.5)) / 2
        h, centres = np.diff(nodes), (nodes[1:] + nodes[:-1]) / 2
        faces = ("wall", "wall", "wall", "neumann", "neumann", "neumann")
        u = np.outer(np.sin(np.pi * centres / 2), np.sin(np.pi * centres))[None]
        b = 1.25 * np.pi**2 * u * np.outer(h, h)
        _, x = solve(FlowGrid(np.ones_like(u), faces, {"x": h, "y": h}), "--precond", method, b=b)
        errors.append(abs(x - u).max())
    assert 3.8 < errors[0] / errors[1] < 4.2


@pytest.mark.parametrize("faces", ["wall,neumann,neumann,wall,wall,wall", "wall,periodic,neumann"])
def test_the_manufactured_error_shows_that_order_without_a_coefficient(run, tmp_path, faces):
    errors = []
    for n in (16, 32):
        t = np.linspace(0, 1, n + 1)
        h = np.diff(t - 0.1 * np.sin(2 * np.pi * t))
        path = save(tmp_path / "h.h5", width_x=h, width_y=2 * h, width_z=h)
        done = run("-p", n, n, n, "--coeff", path, "--bc", faces, "--rhs", "manufactured")
        errors.append(done.report["error_l2"])
    assert 3.7 < errors[0] / errors[1] < 4.3


@pytest.mark.parametrize(
    ("dataset", "index", "value", "words"),
    [
        ("width_y", 2, 0, "/width_y of cell 2 is 0"),
        ("width_z", 3, np.nan, "/width_z of cell 3 is nan"),
        ("shift", (3, 2, 1), -1, "/shift of cell (1, 2, 3) is -1"),
        ("coefficient", (3, 2, 1), -1, "coefficient of cell (1, 2, 3) is -1"),
    ],
)
def test_bad_values_are_refused_by_dataset_and_cell(run, tmp_path, dataset, index, value, words):
    data = np.ones(4 if "width" in dataset else (4, 4, 4))
    data[index] = value
    path = save(tmp_path / "k.h5", **{dataset: data})
    assert words in run("-p", 4, 4, 4, "--coeff", path, ranks=3, code=2).stderr
    assert words in run("-p", 4, 4, 4, "--coeff", path, "--dry-run", code=2).stderr


def test_widths_of_another_length_and_a_lone_periodic_face_are_refused(run, tmp_path):
    path = save(tmp_path / "k.h5", width_x=np.ones(5))
    assert (
        "/width_x has 5 values, but the grid needs 4"
        in run("-p", 4, 4, 4, "--coeff", path, code=2).stderr
    )
    faces = "periodic,wall,wall,wall,wall,wall"
    assert "periodic on both faces" in run("-p", 4, 4, 4, "--bc", faces, code=2).stderr


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("k", "coefficient"),
        ("Coefficient", "coefficient"),
        ("Width_y", "width_y"),
        ("shifts", "shift"),
    ],
)
def test_a_misspelt_dataset_is_refused(run, tmp_path, name, meant):
    path = save(tmp_path / "k.h5", width_x=np.ones(4), **{name: np.ones(4)})
    words = f"has /{name} but no /{meant}"
    assert words in run("-p", 4, 4, 4, "--coeff", path, ranks=3, code=2).stderr
    assert words in run("-p", 4, 4, 4, "--coeff", path, "--dry-run", code=2).stderr


def test_other_datasets_are_named_only_if_one_could_be_k(run, tmp_path):
    ones = np.ones((4, 4, 4))
    for others, warnings in (
        ({"rhs": ones}, 0),
        ({"coefficient": ones, "k": ones, "x": np.ones(4)}, 0),
        ({"permeability": ones, "x": np.ones(4)}, 1),
    ):
        path = save(tmp_path / "k.h5", width_x=np.ones(4), **others)
        done = run("-p", 4, 4, 4, "--coeff", path, ranks=2)
        assert len(done.report["warnings"]) == warnings
    assert "k is 1; its /permeability is not read" in done.stderr


def test_a_boolean_mask_is_read_as_zeros_and_ones(run, tmp_path):
    fluid = np.random.default_rng(1).random((6, 5, 4)) < 0.8
    fluid[:, :, 0] = True
    reports = [
        run("-p", 4, 5, 6, "--coeff", save(tmp_path / "k.h5", coefficient=k), ranks=2).report
        for k in (fluid, fluid.astype(float))
    ]
    assert reports[0]["medium"]["solid_cells"] == np.sum(~fluid)
    assert reports[0]["relative_residual"] == reports[1]["relative_residual"]


def test_a_resumed_run_notices_another_width_shift_or_face(run, tmp_path):
    grid = dataclasses.replace(rooms(), shift=np.full((9, 10, 24), 0.01))
    path, saving = tmp_path / "k.h5", ("--checkpoint", "saved")
    run(*grid.options(path), *saving, "--max-iters", 3, code=3)
    for change in (
        {"widths": {"y": towards_walls(10, 6)}},
        {"shift": 2 * grid.shift},
        {"faces": ("wall", *CLOSED[1:])},
    ):
        run(*dataclasses.replace(grid, **change).options(path), *saving, "--resume", code=2)
    assert run(*grid.options(path), *saving, "--resume").report["resumed_from_iteration"] == 3


def test_xdmf_has_the_nodes_of_a_stretched_grid(solve, tmp_path):
    grid = rooms()
    for ranks in (1, 2):
        done, _ = solve(grid, "--rhs", "random", ranks=ranks)
        assert not done.report["warnings"]
    root = ET.parse(tmp_path / "x.xmf").getroot()
    assert root.find(".//Topology").get("Dimensions") == "10 11 25"
    expected = (np.arange(25), np.cumsum([0, *grid.widths["y"]]), np.arange(10))
    for item, nodes in zip(root.find(".//Geometry[@GeometryType='VXVYVZ']"), expected, strict=True):
        name, dataset = item.text.split(":")
        assert item.get("Dimensions") == str(len(nodes))
        with h5py.File(tmp_path / name) as file:
            np.testing.assert_allclose(file[dataset], nodes, rtol=1e-14)


@pytest.mark.parametrize("method", METHODS)
def test_a_dry_run_predicts_the_memory(run, tmp_path, method):
    options = (*duct(96, 64).options(tmp_path / "k.h5"), "--precond", method)
    predicted = run(*options, "--dry-run").report
    peak = run(*options, "--max-iters", 2, code=3).report["memory"]["peak_bytes"]
    assert predicted["memory"]["predicted_bytes"] == pytest.approx(peak, rel=0.15)
    assert predicted["medium"]["least_widths"][0] == pytest.approx(4 / 96)
