"""Systems whose residual says little about x, and systems that have a solution all the same."""

import os
import re
import signal
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from job_tools import call
from matrix_kinds import convection, diffusion, laplacian
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from system_files import relative_residual, solve, write_market

ROOT = Path(__file__).resolve().parents[3]

pytestmark = pytest.mark.parametrize("ranks", [1, 3])


@pytest.fixture
def cases(shared, tmp_path):
    """Links the reported cases into the run's folder."""
    for path in (shared.parent / "cases").iterdir():
        (tmp_path / path.name).symlink_to(path)


@pytest.fixture
def system(run, tmp_path, ranks):
    """Solves a system, written with so many digits; gives the outcome, and x if it converged."""

    def launch(a, b, *options, digits=17, code=0):
        a = sp.coo_array(a)
        entries = np.column_stack([a.row + 1, a.col + 1, a.data])
        head = f"%%MatrixMarket matrix coordinate real general\n{a.shape[0]} {a.shape[1]} {a.nnz}"
        np.savetxt(tmp_path / "a.mtx", entries, f"%d %d %.{digits}g", header=head, comments="")
        write_market(tmp_path / "b.mtx", b)
        line = ("-m", "a.mtx", "--rhs", "b.mtx", "--share-gpu", *options)
        if code:
            return run(*line, ranks=ranks, code=code), None
        return solve(run, tmp_path, *line, ranks=ranks)

    return launch


def files(name, rhs=None):
    return "-m", f"{name}.mtx.gz", "--rhs", f"{rhs or name}_b.mtx.gz", "--share-gpu"


def error(x, exact):
    return np.linalg.norm(x - np.ravel(exact)) / np.linalg.norm(exact)


def centred(a, x):
    """Less its mean on each connected part."""
    _, part = connected_components(a, directed=False)
    return x - (np.bincount(part, x) / np.bincount(part))[part]


def rooms(seed):
    """A box with so many solid cells that the fluid falls apart. Gives A and the fluid's rows."""
    fluid = np.random.default_rng(seed).random(12**3) < 0.4
    pairs = sp.triu(diffusion(np.ones((12, 12, 12))), 1).tocoo()
    both = fluid[pairs.row] & fluid[pairs.col]
    a = laplacian(pairs.row[both], pairs.col[both], np.ones(both.sum()), fluid.size)
    return sp.csr_array(a + sp.diags(1.0 - fluid)), fluid


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize(
    ("name", "options", "bound"),
    [
        ("grains", (), 1e-5),
        ("identity_rows", (), 1e-5),
        ("identity_rows", ("--tol", 1e-6), 1e-3),
        ("penalty", ("-c", ROOT / "inputs/pcg_classical.json"), 1e-5),
        ("darcy_si", (), 1e-5),
        ("shifted", (), 1e-5),
    ],
)
def test_a_small_residual_is_not_enough(run, tmp_path, ranks, name, options, bound):
    done, x = solve(run, tmp_path, *files(name), *options, ranks=ranks)
    assert error(x, scipy.io.mmread(tmp_path / f"{name}_x.mtx.gz")) < bound
    assert done.report["error_estimate"] <= bound


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize("precond", ["amg", "structured"])
def test_grids_of_high_contrast(run, tmp_path, ranks, precond):
    common = ("--precond", precond, "--share-gpu")
    jump = ("-p", 39, 39, 39, "--coeff", "jump:1e13", "--rhs", "manufactured")
    assert run(*jump, *common, ranks=ranks).report["error_l2"] < 1e-3
    shell = ("-p", 12, 12, 12, "--coeff", "shell.h5", "--rhs", "shell_b.h5")
    _, x = solve(run, tmp_path, *shell, *common, ranks=ranks)
    with h5py.File(tmp_path / "shell_x.h5") as file:
        assert error(x, file["solution"][()]) < 1e-4


@pytest.mark.usefixtures("cases")
def test_an_unmet_error_is_named_with_both_figures(run, ranks):
    history = np.array(run(*files("grains"), ranks=ranks).report["residual_history"])
    first = int(np.argmax(history < 1e-8))  # the residual is small here, and the error is not
    fixed = ("--fixed-iterations", "--max-iters", first)
    report = run(*files("grains"), *fixed, ranks=ranks, code=3).report
    assert report["iterations"] == first and report["relative_residual"] < 1e-8
    assert re.search("relative residual of .* estimated relative error", report["message"])


@pytest.mark.usefixtures("cases")
def test_a_small_shift_is_no_null_space(run, ranks):
    report = run("-m", "shifted.mtx.gz", "--share-gpu", ranks=ranks, code=3).report
    assert not report["singular"] and "no solution" not in report["message"]


@pytest.mark.usefixtures("cases")
def test_the_reported_singular_systems(run, tmp_path, ranks):
    for name, rhs in ("obstacle", "obstacle"), ("stretched", "stretched_balanced"):
        done, x = solve(run, tmp_path, *files(name, rhs), ranks=ranks)
        assert error(x, scipy.io.mmread(tmp_path / f"{rhs}_x.mtx.gz")) < 1e-6
        assert done.report["iterations"] <= 25 and done.report["singular"]
    for name, rhs in ("obstacle", "obstacle_inflow"), ("stretched", "stretched"):
        done = run(*files(name, rhs), ranks=ranks, code=2)
        assert "no solution" in done.stderr and "iteration" not in done.stdout
    run("-m", "stretched.mtx.gz", "--rhs", "random", "--share-gpu", ranks=ranks)


def test_each_closed_room_gets_a_zero_mean(system):
    a, fluid = rooms(1)
    exact = centred(a, np.random.default_rng(2).normal(size=fluid.size)) + ~fluid
    done, x = system(a, a @ exact)
    assert error(x, exact) < 1e-6
    assert done.report["iterations"] <= 25 and not done.report["fallbacks"]


@pytest.mark.parametrize("penalty", [1, 1e30])
def test_a_room_with_an_inflow_is_named(system, penalty):
    a, fluid = rooms(3)
    a = sp.diags(np.where(fluid, 1, penalty)) @ a
    _, part = connected_components(a)
    room = np.flatnonzero(part == np.flatnonzero(np.bincount(part) == 3)[-1])
    b = a @ np.random.default_rng(4).normal(size=fluid.size)
    b[room[0]] += 0.1
    done, _ = system(a, b, code=2)
    assert int(re.search(r"no solution.* row (\d+)", done.stderr)[1]) - 1 in room


def test_rows_are_named_in_the_files_order(system, tmp_path, ranks):
    a, fluid = rooms(3)
    (tmp_path / "owners").write_bytes((np.arange(fluid.size, dtype=np.int32) % ranks).tobytes())
    _, part = connected_components(a)
    row = np.flatnonzero(fluid & (np.bincount(part)[part] == 2))[-1]
    b = np.zeros(fluid.size)
    b[row] = 1
    named = re.search(r"row (\d+)", system(a, b, "-partvec", "owners", code=2)[0].stderr)[1]
    assert part[int(named) - 1] == part[row]
    a[row, row] = 0
    done, _ = system(a, b, "-partvec", "owners", "--precond", "jacobi", code=2)
    assert f"row {row + 1} of the matrix (counted from 1) has no diagonal" in done.stderr


@pytest.mark.parametrize("kind", ["symmetric", "rows", "columns"])
def test_closed_rooms_stay_closed_through_steps(system, kind):
    a, fluid = rooms(5)
    scales = sp.diags(np.random.default_rng(9).uniform(1, 2, fluid.size))
    a = {"symmetric": a, "rows": scales @ a, "columns": a @ scales}[kind]
    exact = centred(a, np.random.default_rng(2).normal(size=fluid.size)) + ~fluid
    done, x = system(a, a @ exact, "--steps", 3)
    assert done.report["singular"] and 1e-4 < error(x, exact) < 0.05


def test_closed_rooms_stay_closed_in_single_precision(system):
    a, fluid = rooms(5)
    pairs = sp.triu(a, 1).tocoo()
    weights = np.random.default_rng(9).lognormal(size=pairs.nnz)
    a = laplacian(pairs.row, pairs.col, weights, fluid.size) + sp.diags(1.0 - fluid)
    exact = centred(a, np.random.default_rng(2).normal(size=fluid.size)) + ~fluid
    done, x = system(a, a @ exact, "--single-matrix", "--tol", 1e-11)
    assert done.report["singular"] and error(x, exact) < 1e-5


@pytest.mark.parametrize("transposed", [False, True])
def test_unsymmetric_closed_parts_beside_an_open_one(system, transposed):
    flow = convection(14, 3, True)
    closed = flow - sp.diags(np.ravel(flow.sum(axis=1)))
    a = sp.block_diag([closed, flow, 5 * closed], "csr")
    a = a.T if transposed else a
    exact = np.random.default_rng(5).normal(size=(3, 14 * 14))
    exact[::2] -= exact[::2].mean(axis=1, keepdims=True)
    b = a @ exact.ravel()
    assert error(system(a, b)[1], exact) < 1e-6
    b[-90] += 1e-2
    done, _ = system(a, b, code=2)
    assert int(re.search(r"no solution.* row (\d+)", done.stderr)[1]) > 2 * 14 * 14


@pytest.mark.parametrize(("rough", "digits"), [(0, 12), (0, 7), (1, 12), (1, 9)])
def test_row_sums_that_the_digits_explain_are_zero(system, rough, digits):
    rng = np.random.default_rng(6)
    ring = sp.diags([-1.0, -1, 2, -1, -1], [-7, -1, 0, 1, 7], shape=(8, 8))
    a = sp.kronsum(sp.kronsum(ring, ring), ring) / 3
    if rough:
        a = diffusion(rng.lognormal(size=(8, 8, 8)))
    exact = centred(a, rng.normal(size=512))
    done, x = system(a, a @ exact, digits=digits)
    assert done.report["singular"] and error(x, exact) < 1e-5 and abs(x.mean()) < 1e-12
    assert "no solution" in system(a, np.ones(512), digits=digits, code=2)[0].stderr


def test_too_few_digits_for_the_tolerance_are_taken_as_they_are(system, tmp_path):
    rng = np.random.default_rng(7)
    a = diffusion(rng.lognormal(size=(8, 8, 8)))
    b = a @ rng.normal(size=512)
    done, x = system(a, b, "--tol", 1e-11, "--no-fallback", digits=6)
    assert relative_residual(scipy.io.mmread(tmp_path / "a.mtx"), x, b) < 1.01e-11
    assert "row sums" in done.report["warnings"][-1] and not done.report["fallbacks"]


@pytest.mark.parametrize("rows", [slice(None), slice(1)])
def test_sums_of_one_sign_beyond_the_digits_are_a_shift(system, rows):
    shift = np.zeros(512)
    shift[rows] = 2.0**-36
    a = diffusion(np.ones((8, 8, 8))) + sp.diags(shift)
    exact = 5.0 + np.random.default_rng(8).integers(0, 3, 512)
    done, x = system(a, a @ exact)
    assert not done.report["singular"] and error(x, exact) < 1e-4


@pytest.mark.usefixtures("cases")
def test_flat_cells_converge_under_a_config(run, tmp_path, ranks):
    line = (*files("shelf"), "-c", "pcg.cfg")
    _, x = solve(run, tmp_path, *line, ranks=ranks)
    a, b = (scipy.io.mmread(tmp_path / f"shelf{part}.mtx.gz") for part in ("", "_b"))
    exact = np.r_[0, spsolve(sp.csc_array(a)[1:, 1:], b[1:])]
    assert error(x, exact - exact.mean()) < 1e-3


@pytest.mark.usefixtures("cases")
def test_a_failing_single_precision_cycle_turns_to_double(run, ranks):
    line = (*files("grains"), "--solver", "cg", "--precond", "amg", "--max-iters", 300)
    report = run(*line, ranks=ranks).report
    assert report["preconditioner_precision"] == "double" and len(report["fallbacks"]) == 1
    report = run(*line, "--no-fallback", ranks=ranks, code=None).report
    assert report["preconditioner_precision"] == "single" and not report["fallbacks"]


@pytest.mark.parametrize(("weight", "bound"), [(1e7, 1e-7), (1e9, 1e-6)])
def test_cg_does_not_lose_a_singular_system_near_its_floor(run, ranks, weight, bound):
    grid = ("-p", 12, 12, 8, "--aniso", f"1,1,{weight}", "--bc", "neumann", "--share-gpu")
    report = run(*grid, "--precond", "classical", "--all-double", ranks=ranks, code=None).report
    assert report["relative_residual"] < bound and report["iterations"] < 100


def test_a_signal_ends_a_long_factorisation_of_elasticity(start, shared, tmp_path, ranks):
    """Left alone, this set-up would take far longer than the wait for the report."""
    call([sys.executable, shared.parent / "tools" / "suite", "elasticity", "a.bin", 0.3], tmp_path)
    line = ("--precond", "parilut", "--ilu-sweeps", 100, "--ilu-fill", 10, "--share-gpu")
    job = start("-m", "a.bin", *line, ranks=ranks)
    job.wait_for(lambda: "Size" in job.log.read_text())
    os.kill(job.ranks()[-1], signal.SIGTERM)
    assert not job.stopped_report()["iterations"]


def test_refinement_obeys_the_limit_and_resumes(system):
    k = np.full((10, 10, 10), 1e-11)
    k[0], k[4:7, 4:7, 4:7] = 1, 1
    held = np.arange(1000) < 100
    a, b = diffusion(k) + sp.diags(1.0 * held), 1.0 * held
    line = ("--precond", "jacobi", "--checkpoint", "saved", "--checkpoint-every", 7, "--resume")
    cut = system(a, b, *line, "--max-iters", 45, code=3)[0].report
    assert cut["relative_residual"] < 1e-8 and "estimated relative error" in cut["message"]
    done, x = system(a, b, *line)
    assert done.report["resumed_from_iteration"] == 45
    assert error(x, spsolve(sp.csc_array(a), b)) < 1e-3
