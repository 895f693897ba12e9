"""Files whose rows are in no useful order, on several ranks."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from job_tools import call
from matrix_kinds import poisson
from p7study.benchmark import applications
from system_files import petsc_bytes, relative_residual, solve, write_market


@pytest.fixture(autouse=True)
def needs_scotch(command, tmp_path):
    if "PT-Scotch: none" in call([command()[3], "--version"], tmp_path).stdout:
        pytest.skip("this build has no PT-Scotch")


@pytest.fixture
def run(run):
    """Every rank holds rows, also where there is one GPU."""
    return lambda *words, **options: run(*words, "--share-gpu", **options)


@pytest.fixture
def stored(tmp_path):
    def store(matrix, *vectors, name="a.petsc"):
        matrix = sp.csr_matrix(matrix)
        matrix.sort_indices()
        (tmp_path / name).write_bytes(petsc_bytes(matrix, *vectors))
        return "-m", name

    return store


def shuffle(matrix, block=1, seed=1):
    """The matrix with its nodes in a random order, and the old number of each node."""
    nodes = np.random.default_rng(seed).permutation(matrix.shape[0] // block)
    rows = (block * nodes[:, None] + np.arange(block)).ravel()
    return sp.csr_matrix(matrix)[rows][:, rows], nodes


def halo_bytes(report):
    """Of the busiest rank in one iteration, on all levels."""
    timers = [timer for timer in report["timers"] if timer["phase"] == "solve"]
    return sum(timer["message_bytes"]["most"] for timer in timers) / report["iterations"]


@pytest.mark.parametrize("ranks", [2, 3])
def test_a_shuffled_grid_sends_at_most_twice_the_bytes(run, stored, ranks):
    ordered = run(*stored(poisson(24)), ranks=ranks).report
    file = stored(shuffle(poisson(24))[0])
    done = run(*file, ranks=ranks)
    left = run(*file, "--partition=consecutive", ranks=ranks).report
    assert ordered["partition"] == left["partition"]
    assert (left["partition"]["method"], left["partition"]["seconds"]) == ("consecutive", 0)
    assert halo_bytes(done.report) <= 2 * halo_bytes(ordered) < halo_bytes(left) / 2
    assert done.report["partition"]["consecutive_cut"] == pytest.approx(1 - 1 / ranks, abs=0.02)
    assert "by PT-Scotch" in done.stdout


def test_a_pore_network_takes_few_more_iterations_and_repeats(run, stored, tmp_path):
    matrix, b = applications.pores(0.17, np.random.default_rng(4))
    alone = run(*stored(matrix, b)).report
    (done, x), (_, again) = (solve(run, tmp_path, "-m", "a.petsc", ranks=4) for _ in range(2))
    assert done.report["iterations"] <= 1.25 * alone["iterations"]
    assert relative_residual(matrix, x, b) <= 1.01e-8 and np.array_equal(x, again)


def test_files_and_checkpoints_keep_the_files_order(run, stored, tmp_path):
    """The pattern is unsymmetric, and some rows stand alone."""
    rng = np.random.default_rng(2)
    one_way = poisson(12) - sp.eye(12**3, k=13) / 2 + sp.eye(12**3) / 2
    matrix, _ = shuffle(sp.block_diag([one_way, sp.eye(77)]))
    exact, guess = rng.random((2, matrix.shape[0]))
    write_market(tmp_path / "exact.mtx", exact)
    np.savetxt(tmp_path / "guess.txt", guess)
    line = (*stored(matrix, matrix @ exact), "--x0=guess.txt", "--exact=exact.mtx")
    line += ("--checkpoint=saved", "--tol=1e-11")
    first = run(*line, "--max-iters=3", "--write-matrix=w.mtx", ranks=3, code=3).report
    assert (scipy.io.mmread(tmp_path / "w.mtx") != matrix).nnz == 0
    assert first["residual_history"][0] == pytest.approx(
        relative_residual(matrix, guess, matrix @ exact)
    )
    done, x = solve(run, tmp_path, *line, "--resume", ranks=2)
    assert first["partition"]["method"] == done.report["partition"]["method"] == "graph"
    assert done.report["resumed_from_iteration"] == 3
    assert np.allclose(x, exact, atol=1e-8) and done.report["error_l2"] < 1e-8


def test_a_message_names_the_files_row(run, stored):
    matrix = shuffle(poisson(10))[0].tolil()
    matrix[776, 776] = np.inf
    assert "row 777 " in run(*stored(matrix), ranks=3, code=2).stderr


def test_the_rows_of_a_node_stay_together(run, stored, tmp_path):
    beam, b = applications.elasticity(0.15, None)
    matrix, nodes = shuffle(beam, 3)
    places = np.indices((18, 7, 7)).reshape(3, -1).T[nodes]
    np.savetxt(tmp_path / "places.txt", places)
    file = stored(matrix, b)
    for words in ([], ["--block-size=3"], ["--coordinates=places.txt"]):
        alone = run(*file, *words).report
        done, x = solve(run, tmp_path, *file, *words, ranks=4)
        assert (done.report["partition"]["method"], done.report["block_size"]) == ("graph", 3)
        assert done.report["iterations"] <= 1.25 * alone["iterations"]
        assert relative_residual(matrix, x, b) <= 1.01e-8


def test_a_constraint_neither_hides_the_order_nor_spoils_the_parts(run, stored):
    grid, border = poisson(20), np.full((1, 20**3), -1e-4)
    matrix = sp.bmat([[grid, border.T], [border, [[1.0]]]])
    assert run(*stored(matrix), ranks=2).report["partition"]["graph_cut"] is None
    assert run(*stored(shuffle(matrix)[0]), ranks=2).report["partition"]["graph_cut"] < 0.04


def test_a_graph_without_small_cuts_keeps_its_order(run, stored):
    links = sp.random(600, 600, 0.05, random_state=1)
    file = stored(60 * sp.eye(600) - links - links.T)
    partition = run(*file, ranks=2).report["partition"]
    assert partition["method"] == "consecutive" and partition["graph_cut"] > 0.4
    assert run(*file, "--partition=graph", ranks=2).report["partition"]["method"] == "graph"


def test_a_partition_vector_wins(run, stored, tmp_path):
    np.arange(2, dtype=np.int32).repeat(500).tofile(tmp_path / "parts")
    file = stored(shuffle(poisson(10))[0])
    report = run(*file, "--partvec=parts", "--partition=graph", ranks=2).report
    assert (report["partition"]["method"], report["partition"]["graph_cut"]) == ("partvec", None)
    assert "--partition is without effect" in report["warnings"][0]


def test_a_file_is_solved_although_its_graph_does_not_fit(run, stored):
    file = stored(shuffle(poisson(20))[0])
    on_cpu = (*file, "--backend=cpu", "--precond=jacobi")
    peak = run(*on_cpu, "--partition=consecutive", ranks=2).report["memory"]["peak_bytes"]
    report = run(*on_cpu, "--arena", peak, ranks=2).report
    assert report["partition"]["method"] == "consecutive"
    assert "not enough memory to partition" in report["warnings"][0]
    run(*on_cpu, "--arena", peak, "--partition=graph", ranks=2, code=4)
