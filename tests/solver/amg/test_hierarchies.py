"""Matrices and partitions that are hard on a hierarchy, with no other plan to fall back on."""

import numpy as np
import pytest
from matrix_kinds import poisson
from scipy import sparse
from system_files import relative_residual, solve, write_market


def cavity(n, random):
    """A cube with closed walls and uneven couplings, whose rows sum to zero only up to rounding."""
    upper = sparse.triu(poisson(n), 1, format="coo")
    upper.data *= random.uniform(0.5, 2, upper.nnz)
    couplings = upper + upper.T
    return couplings - sparse.diags(np.ravel(couplings.sum(axis=1)))


@pytest.fixture
def solved(run, tmp_path):
    def launch(a, b, *options, ranks=1):
        write_market(tmp_path / "a.mtx", a)
        write_market(tmp_path / "b.mtx", b)
        files = ("-m", "a.mtx", "--rhs", "b.mtx")
        done, x = solve(run, tmp_path, *files, "--share-gpu", *options, ranks=ranks)
        assert relative_residual(a, x, b) <= 1.001e-8
        return done.report

    return launch


@pytest.mark.parametrize("with_open_block", [False, True])
@pytest.mark.parametrize(
    ("options", "ranks"),
    [("--precond amg", 3), ("--precond amg --all-double", 1), ("--precond classical", 1)],
)
def test_closed_cavities(solved, with_open_block, options, ranks):
    random = np.random.default_rng(1)
    blocks = [cavity(n, random) for n in (2, 3, 4, 5, 6, 7, 2, 3) * 2]
    a = sparse.block_diag(blocks + [poisson(12)] * with_open_block, format="csr")
    report = solved(a, a @ random.normal(size=a.shape[0]), *options.split(), ranks=ranks)
    assert report["iterations"] <= 25


def test_scaling_leaves_the_levels_alone(solved):
    a = poisson(16)
    reports = [solved(scale * a, np.ones(16**3)) for scale in (1, 1e-60, 0.1, 1e60)]
    assert len({tuple(level["rows"] for level in report["levels"]) for report in reports}) == 1
    assert len({report["iterations"] for report in reports}) == 1


@pytest.mark.parametrize("problem", ["--aniso 1,0.01,1", "--coeff jump:1e4"])
def test_anisotropy_and_jumps_cost_few_iterations(run, problem):
    line = ("-p", 61, 59, 67, *problem.split(), "--precond", "amg", "--share-gpu")
    assert run(*line, ranks=3).report["iterations"] <= 35


def test_a_cycle_without_presweeps_still_smooths(run):
    assert run("-p", 24, 24, 24, "--presweeps", 0, "--no-fallback").report["iterations"] <= 25


def test_no_rank_gathers_more_than_its_share(run):
    report = run("-p", 12, 12, 12, "--weak", "--share-gpu", ranks=12).report
    fine, coarse = report["levels"][:2]
    assert coarse["rows"] < 256 * 12
    assert coarse["nonzeros"] / coarse["ranks"] <= 0.5 * fine["nonzeros"] / 12


@pytest.mark.parametrize("options", ["", "--bc periodic --steps 2"])
@pytest.mark.parametrize(("selector", "exchanges"), [("mis2", 10), ("auto", 12)])
def test_an_iteration_makes_few_exchanges(run, options, selector, exchanges):
    """CG has 3 and level 0 has 4. Level 1 has 2, or of boxes 4, and 1 brings level 2 to all."""
    line = ("-p", 48, 48, 48, *options.split(), "--selector", selector, "--share-gpu")
    alone, shared = run(*line).report, run(*line, ranks=2).report
    assert [level["ranks"] for level in shared["levels"]] == [2] * len(shared["levels"])
    least = exchanges - 1.5 if shared["backend"] == "cpu" else 7  # a GPU gives level 1 to all
    assert least <= shared["communication"]["exchanges_per_iteration"] <= exchanges + 0.5
    assert shared["iterations"] <= 1.1 * alone["iterations"] + 1


@pytest.mark.parametrize("options", ["--cycle w", "--cycle f", "--cycle k", "--precond classical"])
def test_levels_that_all_ranks_hold_serve_every_cycle(solved, options):
    a = poisson(20)
    b = np.random.default_rng(2).normal(size=20**3)
    line = (*options.split(), "--coarse-rows", 4, "--no-fallback")
    alone, shared = solved(a, b, *line), solved(a, b, *line, ranks=3)
    assert [level["ranks"] for level in shared["levels"][-2:]] == [3, 3]
    assert shared["iterations"] <= 1.1 * alone["iterations"] + 1


def test_self_halos_change_only_the_way_of_the_halos(run):
    line = ("-p", 50, 52, 54, "--bc", "periodic", "--coeff", "lognormal:1", "--steps", 2)
    plain, looped = run(*line).report, run(*line, "--self-halos").report
    assert not looped["fallbacks"]
    assert looped["residual_history"][:10] == pytest.approx(plain["residual_history"][:10], 1e-3)
    assert looped["communication"]["exchanges_per_iteration"] >= 3 + 4 + 2 + 1 - 1


def test_a_file_gets_the_boxes_of_the_generator(run, solved):
    generated = run("-p", 25, 25, 25).report
    read = solved(poisson(25), np.ones(25**3))
    assert [level["rows"] for level in read["levels"]][:2] == [25**3, 13**3]
    assert read["config"]["selector"] == generated["config"]["selector"] == "boxes"
    assert read["iterations"] == generated["iterations"] <= 10
    assert solved(poisson(25), np.ones(25**3), ranks=3)["iterations"] <= 11


@pytest.mark.parametrize("sign", [1, -1])
def test_boxes_suit_a_time_step(solved, sign):
    line = sparse.diags([-1, 2, -1], [-1, 0, 1], shape=(150, 150))
    a = sign * (sparse.kronsum(line, line) + 0.01 * sparse.identity(150**2)).tocsr()
    report = solved(a, np.ones(150**2))
    assert report["levels"][1]["rows"] == 75**2
    assert report["iterations"] <= 11


@pytest.mark.parametrize("options", ["--coeff jump:1e4", "--aniso 1,0.1,1", "--strength 0.25"])
def test_boxes_are_not_chosen_where_they_would_not_serve(run, options):
    assert run("-p", 30, 30, 30, *options.split()).report["config"]["selector"] == "mis2"
