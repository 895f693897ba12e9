"""Iteration limits, answers and memory of --precond structured."""

import h5py
import numpy as np
import pytest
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


def test_steps_turn_constant_coefficients_into_variable_ones(solve):
    assert solve((24, 25, 26), "--steps", 3, ranks=2)["iterations"] <= 30


@pytest.mark.parametrize(("coefficient", "most"), [("const", 48), ("lognormal:1", 90)])
def test_memory_is_small_and_predicted(run, solve, coefficient, most):
    grid = (64, 64, 64)
    peak = solve(grid, "--coeff", coefficient)["memory"]["peak_bytes"]
    assert peak <= most * np.prod(grid)
    dry = run("-p", *grid, "--precond", "structured", "--coeff", coefficient, "--dry-run")
    assert dry.report["memory"]["predicted_bytes"] == pytest.approx(peak, rel=0.05)
