"""Several right-hand sides share one set-up."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from matrix_kinds import diffusion, poisson
from system_files import MAT, petsc_bytes, solve, write_market

A = poisson(8)
X = np.random.default_rng(4).normal(size=(A.shape[0], 3)) * [1, 1e6, 1e-6]
FILES = ("-m", "a.mtx", "--rhs", "b.mtx", "--share-gpu")


def write_h5(path, data):
    with h5py.File(path, "w") as file:
        file["rhs"] = data


def write_dense_petsc(path, data):
    path.write_bytes(
        np.array([MAT, *data.shape, -1], ">i4").tobytes() + data.astype(">f8").tobytes()
    )


WRITERS = {
    "coordinate": lambda path, b: write_market(path, sp.csr_matrix(b)),
    "text": lambda path, b: np.savetxt(path, b),
    "stacked": lambda path, b: write_h5(path, b.T),
    "columns": write_h5,
    "dense petsc": write_dense_petsc,
    "sparse petsc": lambda path, b: path.write_bytes(petsc_bytes(sp.csr_matrix(b))),
}


@pytest.fixture(autouse=True)
def system(tmp_path):
    write_market(tmp_path / "a.mtx", A)
    scipy.io.mmwrite(tmp_path / "b.mtx", A @ X, precision=17)


def solution(folder):
    with h5py.File(folder / "x.h5") as file:
        return file["solution"][()], file.attrs["status"]


def assert_solved(x, columns=slice(None)):
    assert x.shape == X.T.shape
    np.testing.assert_allclose(
        (x / abs(X).max(0)[:, None])[columns], (X / abs(X).max(0)).T[columns], atol=1e-6
    )


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_reported_case(run, tmp_path, shared, ranks):
    a, b, exact = (shared.parent / "cases" / f"three_rhs{end}.mtx.gz" for end in ("", "_b", "_x"))
    done, x = solve(
        run, tmp_path, "-m", a, "--rhs", b, "--exact", exact, "--share-gpu", ranks=ranks
    )
    np.testing.assert_allclose(x.reshape(3, 20), scipy.io.mmread(exact).T, atol=1e-7)
    assert len(done.report["steps"]) == 3 and done.report["error_l2"] < 1e-7


@pytest.mark.parametrize("ranks", [1, 3])
def test_one_set_up_serves_all_and_the_file_is_a_first_guess(run, tmp_path, ranks):
    report = run(*FILES, "--output", "x.h5", "-r", 2, "--checking", ranks=ranks).report
    assert_solved(solution(tmp_path)[0])
    steps = report["steps"]
    assert [(s["reused"], s["setup_seconds"] > 0) for s in steps] == [(False, True)] + 2 * [
        (True, False)
    ]
    assert report["iterations"] == sum(s["iterations"] for s in steps)
    assert report["relative_residual"] == max(s["relative_residual"] for s in steps)
    again = run(*FILES, "--x0", "x.h5", "--exact", "x.h5", "--tol", 1e-7, ranks=4 - ranks).report
    assert (again["iterations"], again["error_l2"]) == (0, 0)


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_keeps_the_numbering_under_a_partition(run, tmp_path, kind):
    WRITERS[kind](tmp_path / "b", A @ X)
    np.random.default_rng(1).integers(0, 2, A.shape[0]).astype("<i4").tofile(tmp_path / "parts")
    run(*FILES, "--rhs", "b", "-partvec", "parts", "--output", "x.h5", ranks=2)
    assert_solved(solution(tmp_path)[0])


def test_a_column_that_fails_is_named_and_spares_the_others(run, tmp_path):
    guess = X.copy()
    guess[:, 1] = 0
    np.savetxt(tmp_path / "x0", guess)
    report = run(*FILES, "--x0", "x0", "--max-iters", 2, "--output", "x.h5", code=3).report
    assert "1 of 3" in report["message"] and "right-hand side 2" in report["message"]
    assert [s["status"] for s in report["steps"]] == ["converged", "not_converged", "converged"]
    x, status = solution(tmp_path)
    assert_solved(x, [0, 2])
    assert "not_converged" in str(status)
    diverging = ("--solver", "richardson", "--precond", "none")
    run(*FILES, "--x0", "x0", *diverging, "--output", "x.h5", code=3)
    x, _ = solution(tmp_path)
    assert_solved(x, [0, 2])
    assert np.isnan(x[1]).all()


def test_a_resumed_run_has_the_earlier_columns(run, tmp_path):
    np.savetxt(tmp_path / "x0", X * [1, 0, 0])
    line = (*FILES, "--x0", "x0", "--output", "x.h5")
    whole = run(*line).report
    expected, _ = solution(tmp_path)
    line = (*line, "--checkpoint", "saved", "--resume")
    assert "2 of 3" in run(*line, "--max-iters", 4, code=3).report["message"]
    resumed = run(*line).report
    assert (resumed["resumed_from_iteration"], resumed["iterations"]) == (4, whole["iterations"])
    np.testing.assert_array_equal(solution(tmp_path)[0], expected)
    next((tmp_path / "saved").glob("solved-*0.h5")).unlink()
    assert "solved-" in run(*line, code=2).report["message"]
    scipy.io.mmwrite(tmp_path / "b.mtx", A @ (X * [1, 1, 2]), precision=17)
    assert "another problem" in run(*line, code=2).report["message"]


def test_a_column_without_a_solution_is_named(run, tmp_path):
    write_market(tmp_path / "a.mtx", diffusion(np.ones((8, 8, 8))))
    np.savetxt(tmp_path / "b.mtx", X - X.mean(0) + [0, 0, 1])
    message = run(*FILES, ranks=3, code=2).report["message"]
    assert "right-hand side 3" in message and "no solution" in message


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ((*FILES, "--x0", "two"), "two has the shape 512 x 2"),
        ((*FILES, "--exact", "two"), "two has the shape 512 x 2"),
        ((*FILES, "--steps", 2), "--steps takes one"),
        (("-m", "a.mtx", "--rhs", "a.mtx"), "not a vector"),
        (("-p", 8, 8, 8, "--rhs", "two"), "a grid takes one"),
    ],
)
def test_what_does_not_fit_is_refused(run, tmp_path, line, words):
    np.savetxt(tmp_path / "two", X[:, :2])
    assert words in run(*line, code=2).report["message"]
