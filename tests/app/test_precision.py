"""What AMGX's modes round, against NumPy's single precision."""

import numpy as np
import pytest
import scipy.io
from job_tools import ROOT
from matrix_kinds import poisson
from system_files import relative_residual, solve, write_market


def single(values):
    return values.astype(np.float32).astype(float)


@pytest.fixture
def system(tmp_path):
    """None of its values is a number of single precision."""
    matrix, b = (poisson(8) * 0.1).tocsr(), np.random.default_rng(1).normal(size=512)
    write_market(tmp_path / "a.mtx", matrix)
    write_market(tmp_path / "b.mtx", b)
    return matrix, b, ("-m", "a.mtx", "--rhs", "b.mtx")


def test_a_single_matrix_under_double_vectors(run, tmp_path, system):
    matrix, b, files = system
    done, x = solve(run, tmp_path, *files, "-mode", "hDFI", "--tol", 1e-12, ranks=2)
    assert relative_residual(single(matrix), x, b) <= 1e-12 < relative_residual(matrix, x, b) / 100
    assert "entries are rounded to single precision" in done.stdout


def test_single_vectors_are_judged_as_returned(run, tmp_path, system):
    matrix, b, files = system
    for options, code, tolerance in [((), 0, 1e-6), (("--tol", 1e-10), 3, 1e-10)]:
        done, x = solve(run, tmp_path, *files, "-mode", "dFFI", *options, ranks=2, code=code)
        assert np.array_equal(x, single(x))
        true = relative_residual(single(matrix), x, single(b))
        assert done.report["relative_residual"] == pytest.approx(true)
        assert (done.report["config"]["tol"], done.report["fallbacks"]) == (tolerance, [])
    assert "stagnation" in done.report["message"] and "single precision" in done.report["message"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_what_single_precision_can_reach_converges(run, tmp_path, ranks):
    grid, matrix = ("-p", 32, 32, 32, "-mode", "dFFI"), poisson(32)
    b = np.ones(32**3)
    _, exact = solve(run, tmp_path, *grid[:4], "--tol", 1e-11)
    assert relative_residual(matrix, exact.ravel(), b) < 1e-10
    floor = relative_residual(matrix, single(exact.ravel()), b)
    assert floor > 1e-6
    config = ("-c", ROOT / "inputs" / "pcg_classical.json")
    absolute = [("-amg", f"max_iters=60,monitor_residual={flag}") for flag in (0, 1)]
    for options in [("--save-options", "saved"), config, *absolute, ("--precond", "structured")]:
        _, x = solve(run, tmp_path, *grid, *options, ranks=ranks)
        assert relative_residual(matrix, x.ravel(), b) < 20 * floor
    run("--options", "saved", ranks=ranks)
    run(*grid, "--max-iters", 3, ranks=ranks, code=3)
    run(*grid, "--tol", 1e-6, "--save-options", "saved", ranks=ranks, code=3)
    run("--options", "saved", ranks=ranks, code=3)


def test_a_rounded_singular_matrix_keeps_its_null_space(run, tmp_path):
    grid = ("-p", 9, 8, 7, "--bc", "neumann", "--coeff", "lognormal:1", "-mode", "dDFI")
    _, x = solve(run, tmp_path, *grid, "--write-matrix", "a.mtx", ranks=2)
    matrix = scipy.io.mmread(tmp_path / "a.mtx")
    couplings = matrix.data[matrix.row != matrix.col]
    assert np.array_equal(couplings, single(couplings))
    assert abs(matrix.sum(axis=1)).max() < 1e-13 and abs(x.mean()) < 1e-12
