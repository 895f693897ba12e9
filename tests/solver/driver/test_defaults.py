"""The default settings solve the kinds of matrices that people bring."""

import re

import numpy as np
import pytest
import scipy.sparse as sp
from matrix_kinds import diffusion, generate, poisson
from scipy.sparse.linalg import spsolve
from system_files import relative_residual, solve, write_market

HARD = ["two_phase", "nearly_incompressible", "central", "saddle_point"]
UNEVEN = ["pore_network", "penalty", "scaled_rows", "scaled_both_sides"]
OTHERS = ["reservoir", "elasticity", "plate", "upwind", "mixed_signs", "helmholtz", "isolated_rows"]


@pytest.fixture
def system(tmp_path):
    """Saves a kind of matrix; gives it, its right-hand side and the options that name them."""

    def save(name, size=1):
        a, b = generate(name, size)
        write_market(tmp_path / "a.mtx", a)
        write_market(tmp_path / "b.mtx", b)
        return a, b, ("-m", "a.mtx", "--rhs", "b.mtx")

    return save


@pytest.mark.parametrize(
    ("name", "ranks"),
    [(name, 3) for name in HARD + UNEVEN + OTHERS]
    + [(name, 1) for name in ("reservoir", "elasticity", "central", "pore_network")],
)
def test_defaults_agree_with_a_direct_solver(run, tmp_path, system, name, ranks):
    a, b, files = system(name)
    done, x = solve(run, tmp_path, *files, "--share-gpu", ranks=ranks)
    assert relative_residual(a, x, b) <= 1.001e-8
    assert len(done.report["residual_history"]) == done.report["iterations"] + 1 <= 1001
    # The residual alone says nothing of the light rows of an uneven matrix.
    exact = spsolve(a.tocsc(), b)
    assert np.linalg.norm(x - exact) <= 1e-2 * np.linalg.norm(exact)


def test_a_large_matrix_gets_a_more_robust_preconditioner(run, tmp_path, system):
    a, b, files = system("central", 3.5)
    done, x = solve(run, tmp_path, *files)
    assert relative_residual(a, x, b) <= 1.001e-8
    assert "classical" in done.report["fallbacks"][0]


@pytest.mark.parametrize("choice", ["--no-fallback", "--precond=amg", "--solver=gmres"])
def test_a_chosen_method_is_never_changed(run, system, choice):
    report = run(*system("central")[2], choice, "--max-iters", 150, code=3).report
    assert (report["fallbacks"], report["config"]["precond"]) == ([], "amg")
    # It runs on past the point where an open plan is given up, until GMRES itself stagnates.
    assert report["iterations"] > 61 and "stagnation" in report["message"]


@pytest.mark.parametrize("choice", ["--solver=gmres", "--solver=bicgstab", "--precond=classical"])
def test_light_rows_are_solved_by_any_method(run, tmp_path, system, choice):
    a, b, files = system("pore_network")
    _, x = solve(run, tmp_path, *files, choice)
    np.testing.assert_allclose(x, spsolve(a.tocsc(), b), atol=1e-3)


def test_unsolved_light_rows_are_no_success(run, tmp_path, system):
    a, b, files = system("pore_network")
    line = (*files, "--precond", "jacobi", "--checkpoint", "saved", "--resume")
    report = run(*line, "--max-iters", 10, code=3).report
    assert "estimated relative error" in report["message"]
    assert run(*line).report["resumed_from_iteration"] == report["iterations"] == 10
    _, x = solve(run, tmp_path, *files, "--precond", "jacobi", "--stop-rule", "initial")
    np.testing.assert_allclose(x, spsolve(a.tocsc(), b), atol=1e-3)


def test_a_singular_system_with_light_rows_is_refined(run, tmp_path):
    k = np.ones((12, 12, 12))
    k[3:7, 3:7, 3:7] = 1e9
    a = diffusion(k)
    exact = np.random.default_rng(1).normal(size=k.size)
    write_market(tmp_path / "a.mtx", a)
    write_market(tmp_path / "b.mtx", a @ exact)
    _, x = solve(run, tmp_path, "-m", "a.mtx", "--rhs", "b.mtx", "--solver", "cg", "--tol", 1e-10)
    np.testing.assert_allclose(x, exact - exact.mean(), atol=1e-3)


def test_a_loose_tolerance_solves_a_barely_regular_system(run, tmp_path):
    a = diffusion(np.ones((8, 8, 8)))
    a = sp.csr_array(a + 1e-11 * sp.diags(a.diagonal()))
    write_market(tmp_path / "a.mtx", a)
    _, x = solve(run, tmp_path, "-m", "a.mtx", "--tol", 1e-3)
    np.testing.assert_allclose(x, spsolve(a.tocsc(), np.ones(512)), rtol=1e-2)


@pytest.mark.parametrize(("n", "ranks"), [(3, 1), (14, 3)])
def test_empty_rows_keep_the_multigrid(run, tmp_path, n, ranks):
    active = (np.random.default_rng(1).random(n**3) < 0.9).astype(float)
    a = sp.csr_array(sp.diags(active) @ poisson(n) @ sp.diags(active))
    write_market(tmp_path / "a.mtx", a)
    write_market(tmp_path / "b.mtx", active)
    done, x = solve(run, tmp_path, "-m", "a.mtx", "--rhs", "b.mtx", "--share-gpu", ranks=ranks)
    assert relative_residual(a, x, active) <= 1.001e-8
    assert (done.report["fallbacks"], done.report["config"]["solver"]) == ([], "cg")
    assert done.report["iterations"] <= 25 and not x[active == 0].any()
    message = run("-m", "a.mtx", "--share-gpu", ranks=ranks, code=2).report["message"]
    assert not active[int(re.search(r"row (\d+) .* is empty", message)[1]) - 1]


def test_checkpoints_count_on_through_a_fallback(run, system):
    saving = ("--checkpoint", "saved", "--checkpoint-every", 1)
    files = system("central")[2]
    report = run(*files, *saving).report
    assert report["fallbacks"]
    resumed = run(*files, *saving, "--resume").report
    first = resumed["resumed_from_iteration"]
    assert first >= max(report["iterations"] - 1, 61)
    assert resumed["residual_history"][:first] == report["residual_history"][:first]
