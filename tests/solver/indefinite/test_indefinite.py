"""Waves, saddle points and constraint rows are solved by default, and without a fallback."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from indefinite_kinds import (
    bordered,
    darcy,
    helmholtz,
    neumann,
    shuffled,
    stabilised_stokes,
    stokes,
)
from system_files import petsc_bytes, relative_residual, solve


def weights(rows, columns, filled):
    rng = np.random.default_rng(2)
    return rng.uniform(0, 1, (rows, columns)) * (rng.random((rows, columns)) < filled)


def with_mean_pressure(a):
    return bordered(a, 1.0 * (a.diagonal() == 0)[None])


def with_dense_column(a):
    """A further unknown that has a diagonal, and lies in every constraint."""
    column = sp.csr_matrix(1e-3 * (a.diagonal() == 0)[None])
    return sp.bmat([[a, column.T], [column, sp.eye(1)]])


# The matrix, the method and preconditioner that it should get, and the most iterations.
KINDS = {
    "short waves": (lambda: helmholtz((13, 15, 17), 0.5), "minres polynomial", 70),
    "negated waves": (lambda: -helmholtz((40, 47), 0.1), "minres polynomial", 60),
    "long waves": (lambda: helmholtz((90, 101), 0.01), "minres amg", 90),
    "one negative mode": (lambda: helmholtz((24, 25, 26), 0.055), "minres amg", 40),
    "channel": (lambda: shuffled(stokes((150, 10))), "minres schur", 100),
    "negated cavity": (lambda: -stokes((10, 11, 12)), "minres schur", 100),
    "oseen": (lambda: stokes((32, 32), 1), "gmres schur", 80),
    "stabilised": (lambda: stabilised_stokes((10, 11, 12), 0.05), "minres schur", 100),
    "positive diagonal": (lambda: stabilised_stokes((40, 40), 0.05, -1), "gmres schur", 70),
    "tiny diagonal": (lambda: stokes((20, 20)) + 1e-10 * sp.eye(1159), "minres schur", 200),
    "darcy": (lambda: darcy((40, 40), 1e3, 2), "minres schur", 200),
    "five dense rows": (
        lambda: bordered(neumann((14, 14, 14)), weights(5, 14**3, 1)),
        "minres schur",
        60,
    ),
    "forty long rows": (
        lambda: shuffled(bordered(neumann((70, 70)), weights(40, 70**2, 0.2))),
        "minres schur",
        80,
    ),
    "mean pressure": (
        lambda: shuffled(with_mean_pressure(stokes((10, 11, 12), pinned=False))),
        "minres schur",
        100,
    ),
    "oseen with mean pressure": (
        lambda: with_mean_pressure(stokes((32, 32), 1, pinned=False)),
        "gmres schur",
        80,
    ),
}


def save(folder, a, x):
    a = sp.csr_matrix(a)
    (folder / "a.bin").write_bytes(petsc_bytes(a, a @ x))
    return "-m", "a.bin", "--share-gpu", "--no-fallback"


def error(x, exact):
    return np.linalg.norm(x - np.ravel(exact)) / np.linalg.norm(exact)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gets_its_method(run, tmp_path, kind, ranks):
    make, method, most = KINDS[kind]
    a = make()
    exact = np.random.default_rng(1).uniform(1, 2, a.shape[0])
    done, x = solve(run, tmp_path, *save(tmp_path, a, exact), "--checking", ranks=ranks)
    assert "{solver} {precond}".format(**done.report["config"]) == method
    assert done.report["iterations"] <= most
    assert relative_residual(a, x, a @ exact) <= 1.001e-8 and error(x, exact) < 1e-4


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("a", "most"), [(lambda: stokes((24, 24, 24)), 100), (lambda: helmholtz((36, 36, 36), 0.3), 50)]
)
def test_the_reported_cavity_and_helmholtz_matrices(run, tmp_path, a, most, ranks):
    a = a()
    exact = np.ones(a.shape[0])
    done, x = solve(run, tmp_path, *save(tmp_path, a, exact), ranks=ranks)
    assert done.report["iterations"] <= most and error(x, exact) < 1e-4


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("name", "most"), [("mean_constraint", 50), ("darcy_si", 80)])
def test_the_reported_files(run, tmp_path, shared, name, most, ranks):
    a, b = (shared.parent / "cases" / f"{name}{tail}.mtx.gz" for tail in ("", "_b"))
    done, x = solve(run, tmp_path, "-m", a, "--rhs", b, "--share-gpu", "--no-fallback", ranks=ranks)
    assert done.report["iterations"] <= most
    assert relative_residual(scipy.io.mmread(a), x, scipy.io.mmread(b).ravel()) <= 1.001e-8


@pytest.mark.parametrize("border", [with_mean_pressure, with_dense_column])
def test_a_dense_row_fills_nothing(run, tmp_path, border):
    def peak(a):
        line = save(tmp_path, a, np.ones(a.shape[0]))
        return run(*line).report["memory"]["peak_bytes"]

    plain = stokes((60, 60))
    assert peak(border(plain)) < 2 * peak(plain)


@pytest.mark.parametrize("method", ["minres", "gmres", "bicgstab"])
def test_a_named_method_keeps_the_block_preconditioner(run, tmp_path, method):
    a = stokes((20, 20))
    exact = np.arange(a.shape[0])
    done, x = solve(run, tmp_path, *save(tmp_path, a, exact), "--solver", method)
    assert done.report["config"]["precond"] == "schur" and error(x, exact) < 1e-4


def test_minres_solves_a_definite_grid_like_cg(run):
    cg, minres = (run("-p", 20, 20, 20, "--solver", name).report for name in ("cg", "minres"))
    assert minres["iterations"] <= cg["iterations"] + 2


def test_schur_refuses_a_matrix_without_constraints(run):
    assert "saddle points" in run("-p", 8, 8, 8, "--precond", "schur", code=2).report["message"]


def quartic_line(elements):
    """Stiffness, mass and convection of Lagrange elements of degree 4 on [0, 1]."""
    points, weight = np.polynomial.legendre.leggauss(5)
    coefficients = np.linalg.inv(np.vander(np.linspace(-1, 1, 5), increasing=True))
    value = np.polynomial.polynomial.polyval(points, coefficients)
    slope = np.polynomial.polynomial.polyval(points, np.polynomial.polynomial.polyder(coefficients))
    slope, weight = 2 * elements * slope, weight / (2 * elements)
    for left, right in (slope, slope), (value, value), (value, slope):
        whole = np.zeros((4 * elements + 1,) * 2)
        for first in range(0, 4 * elements, 4):
            whole[first : first + 5, first : first + 5] += left * weight @ right.T
        yield sp.csr_matrix(whole)


@pytest.mark.parametrize("speed", [0, 10])
def test_weak_rows_of_high_order_elements_are_no_constraints(run, tmp_path, speed):
    stiffness, mass, convection = quartic_line(12)
    a = sp.kron(stiffness + speed * convection, mass) + sp.kron(mass, stiffness)
    inner = np.pad(np.ones((47, 47)), 1).ravel()
    a = sp.diags(inner) @ a + sp.diags(1 - inner) * (1 if speed == 0 else 100)
    exact = np.random.default_rng(1).uniform(1, 2, a.shape[0])
    done, x = solve(run, tmp_path, *save(tmp_path, a, exact))
    assert done.report["config"]["precond"] == "amg" and error(x, exact) < 1e-4
