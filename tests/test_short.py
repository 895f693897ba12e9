"""One pass through each part of the program on two ranks, for the sanitized and MPICH builds."""

import h5py
import numpy as np
import pytest
from matrix_kinds import poisson
from scipy.io import mmread
from system_files import write_market

N = 14
GRID = ("-p", N, N, N)


@pytest.fixture
def solve(run, tmp_path):
    """Solves for b = 1 and checks the written solution against `matrix`."""

    def launch(*arguments, matrix=None, ranks=2):
        report = run(*arguments, "--output", "x.h5", ranks=ranks).report
        with h5py.File(tmp_path / "x.h5") as file:
            x = file["solution"][...].ravel()
        residual = 1 - (poisson(N) if matrix is None else matrix()) @ x
        assert np.linalg.norm(residual) <= 1.01e-8 * np.sqrt(x.size)
        return report

    return launch


@pytest.mark.parametrize(
    "line",
    [
        "--precond aggregation -r 2",
        "--precond classical --all-double",
        "--precond structured",
        "--duration 0.1s --diagnose --watchdog 5m --arena 8MB",
        "--precond ilu0 --solver bicgstab",
        "--precond parilut --solver gmres",
        "--selector pairwise --cycle k --smoother dilu --solver fgmres",
    ],
)
def test_a_method(solve, line):
    solve(*GRID, *line.split())


def test_a_shuffled_matrix_is_partitioned_or_warned_of(solve, tmp_path):
    order = np.random.default_rng(1).permutation(N**3)
    shuffled = poisson(N).tocsr()[order][:, order]
    write_market(tmp_path / "a.mtx", shuffled)
    report = solve("-m", "a.mtx", "--share-gpu", matrix=lambda: shuffled)
    if report["build"]["scotch"]:
        assert report["partition"]["method"] == "graph"
        assert not any("partition" in warning for warning in report["warnings"])
    else:
        assert "this build has no PT-Scotch" in report["warnings"][0]


def test_a_matrix_goes_out_and_comes_back(solve, tmp_path):
    def written():
        return mmread(tmp_path / "a.mtx")

    solve(*GRID, "--coeff", "lognormal:1", "--write-matrix", "a.mtx", matrix=written)
    solve("-m", "a.mtx", matrix=written)


def test_a_checkpoint_is_resumed_on_one_rank(run, solve):
    run(*GRID, "--checkpoint", "saved", "--max-iters", 3, ranks=2, code=3)
    report = solve(*GRID, "--checkpoint", "saved", "--resume", ranks=1)
    assert report["resumed_from_iteration"] == 3


@pytest.mark.parametrize(
    ("line", "code", "status"),
    [
        ("--steps 3 --bc neumann", 0, "converged"),
        ("--dry-run", 0, "dry_run"),
        ("--arena 100kB --no-fallback", 4, "out_of_memory"),
    ],
)
def test_an_outcome(run, line, code, status):
    result = run(*GRID, *line.split(), ranks=2, code=code)
    assert result.report["status"] == status
    assert "Sanitizer" not in result.stderr
