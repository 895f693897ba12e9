"""What AMGX's modes round, against NumPy's single precision."""

import numpy as np
import pytest
import scipy.io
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


def test_a_rounded_singular_matrix_keeps_its_null_space(run, tmp_path):
    grid = ("-p", 9, 8, 7, "--bc", "neumann", "--coeff", "lognormal:1", "-mode", "dDFI")
    _, x = solve(run, tmp_path, *grid, "--write-matrix", "a.mtx", ranks=2)
    matrix = scipy.io.mmread(tmp_path / "a.mtx")
    couplings = matrix.data[matrix.row != matrix.col]
    assert np.array_equal(couplings, single(couplings))
    assert abs(matrix.sum(axis=1)).max() < 1e-13 and abs(x.mean()) < 1e-12
