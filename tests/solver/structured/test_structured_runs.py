"""Iteration limits, answers and memory of --precond structured."""

import dataclasses

import h5py
import numpy as np
import pytest
from flow_grids import FlowGrid, duct
from scipy.ndimage import gaussian_filter
from sine_transform import sine_answer


@pytest.fixture
def solve(run):
    def launch(grid, *arguments, ranks=1):
        report = run("-p", *grid, "--precond", "structured", *arguments, ranks=ranks).report
        assert report["relative_residual"] <= 1e-8
        return report

    return launch


@pytest.mark.parametrize(
    ("grid", "weights", "ranks", "limit"),
    [
        ((61, 59, 67), (1, 1, 1), 3, 9),
        ((31, 37, 41), (1, 0.01, 1), 4, 9),
        ((32, 32, 32), (100, 1, 1), 1, 9),
        ((32, 32, 32), (1, 1, 1e4), 2, 9),
        ((32, 32, 32), (1e60, 1e60, 1e60), 1, 8),
        ((97, 1, 1), (1e-60, 1e-60, 1e-60), 3, 8),
        ((64, 64, 1), (1, 1, 1), 1, 8),
        ((1, 1, 1), (1, 1, 1), 4, 1),
    ],
)
def test_constant_coefficients(solve, tmp_path, grid, weights, ranks, limit):
    aniso = ",".join(map(str, weights))
    report = solve(grid, "--aniso", aniso, "--output", "x.h5", ranks=ranks)
    assert report["iterations"] <= limit
    exact = sine_answer(np.ones(grid[::-1]), weights[::-1])
    with h5py.File(tmp_path / "x.h5") as file:
        np.testing.assert_allclose(file["solution"], exact, 1e-6)


def test_odd_periodic_axes_keep_the_rate(solve):
    assert solve((65, 33, 129), "--bc", "periodic", ranks=2)["iterations"] <= 11


def test_jumps(solve):
    assert solve((71, 67, 73), "--coeff", "jump:1e4", ranks=2)["iterations"] <= 25


def layers(shape, random):
    return np.broadcast_to(np.where(random.random(shape[0]) < 0.5, 1e3, 1)[:, None, None], shape)


def bubbles(shape, random):
    k = np.ones(shape)
    points = np.moveaxis(np.indices(shape), 0, -1)
    for centre in random.random((40, 3)) * shape:
        k[np.linalg.norm(points - centre, axis=-1) < random.uniform(2, 5)] = 1e3
    return k


def correlated(shape, random):
    noise = gaussian_filter(random.standard_normal(shape), 2)
    return np.exp(2 * noise / noise.std())


@pytest.mark.parametrize(
    ("field", "boundaries"),
    [
        (layers, "neumann,periodic,dirichlet"),
        (bubbles, "periodic,neumann,neumann"),
        (correlated, "dirichlet,neumann,periodic"),
    ],
)
def test_fields_under_mixed_boundaries(solve, tmp_path, field, boundaries):
    grid = (41, 37, 43)
    with h5py.File(tmp_path / "k.h5", "w") as file:
        file["coefficient"] = field(grid[::-1], np.random.default_rng(1))
    problem = (grid, "--coeff", "k.h5", "--bc", boundaries)
    assert solve(*problem, ranks=3)["iterations"] <= 30
    assert solve(*problem, "--precond", "amg", "--share-gpu", ranks=3)["iterations"] <= 40


def first_algebraic_level(report):
    kinds = [level["storage"] for level in report["levels"]]
    structured = ("cells", "faces", "stencil")
    return next((at for at, kind in enumerate(kinds) if kind not in structured), None)


def islands(edge):
    noise = gaussian_filter(np.random.default_rng(2).standard_normal((1, edge, edge)), 4)
    return FlowGrid(np.where(noise > np.quantile(noise, 0.65), 1, 1e-6), ("neumann",) * 6)


@pytest.mark.parametrize("ranks", [1, 4])
def test_islands_leave_the_coarse_levels_to_algebraic_multigrid(run, tmp_path, ranks):
    grid = islands(150)
    b = grid.balanced(np.random.default_rng(3).normal(size=grid.k.shape))
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["rhs"] = b
    options = ("--precond", "structured", "--rhs", "b.h5", "--output", "x.h5")
    report = run(*grid.options(tmp_path / "k.h5"), *options, ranks=ranks).report
    assert first_algebraic_level(report) > 0
    assert report["iterations"] <= 45
    assert not report["fallbacks"]
    exact = grid.solve(b)
    with h5py.File(tmp_path / "x.h5") as file:
        assert np.linalg.norm(file["solution"] - exact) < 1e-5 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    ("coefficient", "storage", "most"),
    [
        ("lognormal:0.3", "faces", 8),
        ("lognormal:1", "faces", 8),
        ("lognormal:3", "faces", 22),
        ("jump:1e4", "stencil", 14),
    ],
)
def test_the_field_chooses_the_coarse_levels_on_any_rank_count(solve, coefficient, storage, most):
    one, three = (solve((40, 37, 35), "--coeff", coefficient, ranks=ranks) for ranks in (1, 3))
    assert one["levels"][1]["storage"] == three["levels"][1]["storage"] == storage
    assert one["iterations"] == three["iterations"] <= most


def test_only_a_very_rough_field_is_algebraic(solve):
    report = solve((32, 32, 32), "--coeff", "lognormal:4", ranks=2)
    assert first_algebraic_level(report) == 0
    assert report["iterations"] <= 35


@pytest.mark.parametrize("ranks", [1, 2])
def test_rare_islands_of_high_contrast_are_found(solve, tmp_path, ranks):
    with h5py.File(tmp_path / "k.h5", "w") as file:
        file["coefficient"] = np.where(np.random.default_rng(0).random((40,) * 3) < 0.56, 1e6, 1)
    assert solve((40, 40, 40), "--coeff", "k.h5", "--no-fallback", ranks=ranks)["iterations"] <= 35


def test_grains_in_a_closed_box_are_moved_as_islands(run, tmp_path):
    random = np.random.default_rng(4)
    grid = FlowGrid(np.where(random.random((20, 22, 24)) < 0.1, 1e5, 1), ("neumann",) * 6)
    b = grid.balanced(random.normal(size=grid.k.shape))
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["rhs"] = b
    options = ("--precond", "structured", "--rhs", "b.h5", "--output", "x.h5")
    report = run(*grid.options(tmp_path / "k.h5"), *options, ranks=4).report
    assert report["levels"][1]["storage"] == "faces"
    assert report["iterations"] <= 20
    exact = grid.solve(b)
    with h5py.File(tmp_path / "x.h5") as file:
        assert np.linalg.norm(file["solution"] - exact) < 1e-6 * np.linalg.norm(exact)


def test_a_hard_grid_stays_structured_where_memory_is_short(run):
    problem = ("-p", 24, 24, 24, "--coeff", "lognormal:4", "--precond", "structured")
    arena = ("--arena", int(0.7 * run(*problem).report["memory"]["peak_bytes"]))
    done = run(*problem, *arena)
    assert first_algebraic_level(done.report) is None
    assert "does not fit in memory" in done.stderr
    run(*problem, *arena, "--no-fallback", code=4)


def test_a_solid_block_stays_structured(run, tmp_path):
    grid = dataclasses.replace(duct(32, 24), widths={})
    report = run(*grid.options(tmp_path / "k.h5"), "--precond", "structured", ranks=3).report
    assert first_algebraic_level(report) is None
    assert report["iterations"] <= 12


def test_walls_keep_the_constant_coefficient_cycle(solve):
    faces = "neumann,wall,wall,wall,dirichlet,neumann"
    report = solve((45, 38, 41), "--bc", faces, "--aniso", "1,30,1", ranks=4)
    assert report["levels"][0]["storage"] == "uniform"
    assert report["iterations"] <= 10


def test_steps_turn_constant_coefficients_into_variable_ones(solve):
    assert solve((24, 25, 26), "--steps", 3, ranks=2)["iterations"] <= 30


@pytest.mark.parametrize(
    ("coefficient", "most"),
    [("const", 48), ("lognormal:1", 57), ("lognormal:3", 62), ("jump:1e3", 90)],
)
def test_memory_is_small_and_predicted(run, solve, coefficient, most):
    grid = (64, 64, 64)
    report = solve(grid, "--coeff", coefficient)
    peak = report["memory"]["peak_bytes"]
    packed_weights = 7 * (report["backend"] == "cuda" and "lognormal" in coefficient)
    assert peak <= (most + packed_weights) * np.prod(grid)
    dry = run("-p", *grid, "--precond", "structured", "--coeff", coefficient, "--dry-run")
    assert dry.report["memory"]["predicted_bytes"] == pytest.approx(peak, rel=0.05)
