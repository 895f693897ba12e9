"""The incomplete factorisations on unsymmetric systems from files, checked with SciPy."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse
from scipy.sparse.linalg import spsolve

PARILUT = ("--solver", "gmres", "--precond", "parilut")


def convection_diffusion(side, speeds, central=False):
    """One axis for each cell Peclet number, with upwind or central differences."""
    matrix = None
    for speed in speeds:
        before, after = (speed / 2, -speed / 2) if central else (max(speed, 0), max(-speed, 0))
        weights = [-1.0 - before, 2.0 + before + after, -1.0 - after]
        axis = sparse.diags(weights, [-1, 0, 1], (side, side))
        matrix = axis if matrix is None else sparse.kronsum(matrix, axis)
    return matrix.tocsr()


@pytest.fixture
def solve(run, tmp_path):
    """Solves A x = 1 and checks the residual of the x that was written."""

    def checked(matrix, *options, ranks=1):
        if not (tmp_path / "a.mtx").exists():
            scipy.io.mmwrite(tmp_path / "a.mtx", matrix)
        done = run("-m", "a.mtx", "--output", "x.h5", *options, ranks=ranks)
        with h5py.File(tmp_path / "x.h5") as file:
            x = file["solution"][:]
        assert np.linalg.norm(1 - matrix @ x) <= 1.01e-8 * np.sqrt(x.size)
        return done, x

    return checked


@pytest.mark.parametrize("ranks", [1, 3])
def test_parilut_beats_ilu0_within_its_fill_limit(solve, ranks):
    matrix = convection_diffusion(60, (0.5, -0.3))
    ilu0, _ = solve(matrix, "--solver", "gmres", "--precond", "ilu0", ranks=ranks)
    parilut, x = solve(matrix, *PARILUT, "--ilu-fill", 3, ranks=ranks)
    np.testing.assert_allclose(x, spsolve(matrix, np.ones(x.size)), rtol=1e-5)
    assert parilut.report["iterations"] < 0.75 * ilu0.report["iterations"]
    assert 2 * matrix.nnz < parilut.report["levels"][0]["nonzeros"] <= 3 * matrix.nnz


def test_parilut_repeats_on_any_number_of_threads(solve):
    matrix = convection_diffusion(22, (1, -2, 0.5))
    answers = [solve(matrix, *PARILUT, "--threads", threads)[1] for threads in (1, 2)]
    assert np.array_equal(*answers)


def test_unstable_factors_are_shifted_with_a_warning(solve):
    matrix = convection_diffusion(60, (20, -12), central=True)
    done, _ = solve(matrix, "--solver", "gmres", "--restart", 200, "--precond", "ilu0")
    assert "shifted" in done.stdout + done.stderr


@pytest.mark.parametrize("precond", ["ilu0", "parilut"])
def test_a_saddle_point_system_without_diagonal_entries(solve, precond):
    stiffness = convection_diffusion(10, (0, 0))
    constraints = sparse.eye(30, 100) - sparse.eye(30, 100, 50)
    matrix = sparse.bmat([[None, constraints], [constraints.T, stiffness]]).tocsr()
    done, _ = solve(matrix, "--solver", "gmres", "--restart", 130, "--precond", precond)
    assert "in row 1," in done.stdout + done.stderr


def test_dense_rows_and_columns_take_linear_memory(solve):
    rows = 20000
    border = sparse.csr_matrix(np.full((1, rows), 1e-3))
    corner = sparse.csr_matrix([[100.0]])
    matrix = sparse.bmat([[corner, border], [2 * border.T, 4 * sparse.eye(rows)]]).tocsr()
    solve(matrix, *PARILUT, "--arena", "32MiB", "--no-fallback")


@pytest.mark.gpu
def test_parilut_takes_the_same_iterations_on_both_back_ends(solve):
    matrix = convection_diffusion(80, (1, -0.6, 0.3))
    on_gpu, on_cpu = (
        solve(matrix, *PARILUT, "--backend", backend)[0].report["iterations"]
        for backend in ("cuda", "cpu")
    )
    assert abs(on_gpu - on_cpu) <= 1 + 0.05 * on_cpu
