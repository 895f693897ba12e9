"""Systems from files, through the whole program. test_matrix_file.c has the many spellings."""

import functools
import gzip

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import system_files
from matrix_kinds import poisson
from numpy.testing import assert_allclose
from scipy.sparse.linalg import spsolve
from system_files import T3, petsc_bytes, read_petsc, relative_residual, write_market

BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"
LOWER = "3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2\n"
X3 = np.array([1.5, 2, 1.5])


@pytest.fixture
def solve(run, tmp_path):
    return functools.partial(system_files.solve, run, tmp_path)


@pytest.fixture
def market(tmp_path):
    return lambda data, name="a.mtx": write_market(tmp_path / name, data)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


def drift(rows, step):
    angle = 2 * np.pi * np.arange(rows) / rows
    return scipy.sparse.diags(np.exp(0.05 * (np.sin(angle + 0.1 * step) - np.sin(angle))))


def uneven_system(rows, seed):
    """Dominant and not symmetric, with values that need all 17 digits."""
    rng = np.random.default_rng(seed)
    off = scipy.sparse.random(rows, rows, 4 / rows, random_state=seed, format="csr")
    matrix = scipy.sparse.diags(off.sum(axis=1).A1 + 1 + rng.random(rows)) - off
    return matrix.tocsr(), rng.standard_normal(rows)


def test_a_file_as_windows_and_fortran_save_it_on_more_ranks_than_rows(solve, saved):
    text = "\ufeff" + BANNER + "\n  3  3  5\n3 3 2\n\n2 1 -1.0D+00\n1 1 2.\n3 2 -1\n2 2 .2e1\n"
    done, x = solve("-m", saved(gzip.compress(text.replace("\n", "\r\n").encode())), ranks=5)
    assert done.report["nonzeros"] == 7
    assert_allclose(x, X3, rtol=1e-7)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (BANNER + LOWER.replace("3 2 -1", "4 2 -1"), "a:6: row index 4"),
        (BANNER + LOWER + "1\n0\n1\n", "a:8: data follows"),
        (BANNER + "3 3 3000000000\n1 1 1\n", "a:2: the header claims"),
        (gzip.compress((BANNER + LOWER).encode(), mtime=0)[:-6], "gzip data is cut short"),
        ((BANNER + LOWER).encode("utf-16"), "UTF-16"),
        (petsc_bytes(T3, [1, 0, 1])[:-5], "cut short"),
        (petsc_bytes(T3, [1, 0]), "length 2, not 3"),
        (petsc_bytes(T3, [1, 0, np.inf]), "row 3"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_a_bad_file_fails_cleanly(run, saved, content, words):
    done = run("-m", saved(content), ranks=2, code=2)
    assert done.report["status"] == "bad_input"
    assert done.stderr.count(words) == 1


def test_the_right_hand_side_may_lie_anywhere(solve, run, saved, market):
    b = [1, 0, 1]
    for arguments in [
        ("-m", saved(BANNER + "%%AMGX rhs\n" + LOWER + "3\n1\n0\n1\n", "embedded")),
        ("-m", saved(BANNER + LOWER), "--rhs", market(b, "b.mtx")),
        ("-m", "a", "--rhs", saved("%%MatrixMarket vector array real\n3\n1\n0\n1\n", "vector")),
        ("-m", saved(petsc_bytes(T3, b, index=">i8", real=">f4"), "one")),
        ("-m", saved(petsc_bytes(T3), "two"), "--rhs", saved(petsc_bytes(b), "b.petsc")),
    ]:
        assert_allclose(solve(*arguments, ranks=2)[1], 1, rtol=1e-7)
    assert "length 3" in run("-m", "a", "--rhs", market([1, 0], "b.mtx"), code=2).stderr


def test_nothing_is_left_to_do(solve, market):
    for option, vector, answer in [("--rhs", np.zeros(3), np.zeros(3)), ("--x0", X3, X3)]:
        done, x = solve("-m", market(T3), option, market(vector, "v.mtx"))
        assert done.report["iterations"] == 0
        assert np.array_equal(x, answer)


@pytest.mark.parametrize("matrix", [T3, poisson(16)], ids=["T3", "16^3"])
def test_a_scaled_matrix_takes_the_same_iterations(solve, market, matrix):
    plain, x = solve("-m", market(matrix))
    for scale in (1e-60, 1e60):
        done, scaled = solve("-m", market(matrix * scale))
        assert done.report["iterations"] == plain.report["iterations"]
        assert_allclose(scaled * scale, x, rtol=1e-6)


@pytest.mark.parametrize(
    ("matrix", "answer"), [(-T3, -X3), (scipy.sparse.diags([1.0, -1.0]), [1, -1])]
)
def test_negative_and_mixed_diagonals(solve, run, market, matrix, answer):
    assert_allclose(solve("-m", market(matrix))[1], answer, rtol=1e-7)
    forced = run("-m", "a.mtx", "--solver", "cg", code=None).report
    assert forced["relative_residual"] <= 1e-8 or "breakdown" in forced["message"]


@pytest.mark.parametrize("entry", ["", "2 2 0\n"])
def test_a_zero_on_the_diagonal(solve, saved, market, entry):
    text = f"{BANNER}3 3 {4 + bool(entry)}\n1 1 2\n2 1 -1\n{entry}3 2 -1\n3 3 2\n"
    _, x = solve("-m", saved(text), "--rhs", market([1, -2, 1], "b.mtx"))
    assert_allclose(x, 1, rtol=1e-7)


@pytest.mark.parametrize(("kind", "ranks"), [("neumann", 1), ("periodic", 3)])
def test_a_singular_matrix_gives_the_zero_mean_solution(solve, run, market, tmp_path, kind, ranks):
    run("-p", 4, 6, 10, "--bc", kind, "--write-matrix", "a.mtx")
    matrix = scipy.io.mmread(tmp_path / "a.mtx").toarray()
    b = np.r_[1, np.zeros(238), -1]
    _, x = solve("-m", "a.mtx", "--rhs", market(b, "b.mtx"), ranks=ranks)
    assert_allclose(x, np.linalg.pinv(matrix, 1e-10) @ b, atol=1e-7)
    run("-m", "a.mtx", "--rhs", "ones", ranks=ranks, code=2)
    _, x = solve("-m", "a.mtx", "--rhs", "b.mtx", "--steps", 3, ranks=ranks)
    drifted = drift(240, 2) @ matrix @ drift(240, 2)
    assert relative_residual(drifted - np.diag(drifted.sum(axis=1)), x, b) <= 1.01e-8


@pytest.mark.parametrize("digits", [7, 10, 13])
def test_a_singular_matrix_saved_with_fewer_digits(solve, run, tmp_path, digits):
    grid = ("-p", 20, 20, 20, "--bc", "neumann", "--coeff", "lognormal:1")
    plain, x = solve(*grid, "--write-matrix", "a.mtx")
    scipy.io.mmwrite(tmp_path / "b.mtx", scipy.io.mmread(tmp_path / "a.mtx"), precision=digits)
    done, y = solve("-m", "b.mtx", "--rhs", "random", "--no-fallback")
    assert done.report["iterations"] <= (1.5 if digits > 7 else 3) * plain.report["iterations"]
    assert_allclose(y if digits > 7 else y - y.mean(), x, atol=1e-2)
    assert done.report["singular"] != ("x may have a mean" in done.stderr)
    if digits >= 12:
        assert abs(y.mean()) < 1e-12
        assert "no solution" in run("-m", "b.mtx", "--rhs", "ones", code=2).report["message"]


def test_renumbering_changes_little(solve, market):
    """It hides the diagonals, and with them the boxes."""
    plain, x = solve("-p", 30, 30, 30, "--selector", "mis2")
    order = np.random.default_rng(1).permutation(30**3)
    path = market(poisson(30).tocsr()[order][:, order])
    for ranks in (1, 4):
        done, renumbered = solve("-m", path, ranks=ranks)
        assert_allclose(renumbered, x[order], rtol=1e-6)
        assert done.report["iterations"] <= 1.3 * plain.report["iterations"]


@pytest.mark.parametrize("beside", [None, poisson(16)], ids=["alone", "beside 16^3"])
def test_isolated_rows_take_linear_memory(solve, market, beside):
    isolated = 2 * scipy.sparse.identity(100_000 if beside is None else 50_000)
    matrix = isolated if beside is None else scipy.sparse.block_diag([beside, isolated])
    _, x = solve("-m", market(matrix), "--arena", "256MiB", "--no-fallback")
    assert relative_residual(matrix, x, np.ones(len(x))) <= 1e-8


def test_a_written_grid_is_the_same_for_any_ranks_and_solves_alike(run, tmp_path):
    grid = ("-p", 25, 24, 23, "--coeff", "lognormal:1")
    generated = run(*grid, "--write-matrix", "one.mtx", "--threads", 3).report
    run(*grid, "--write-matrix", "four.mtx", ranks=4)
    read = run("-m", "four.mtx", "--write-matrix", "again.mtx").report
    assert len({(tmp_path / f"{name}.mtx").read_bytes() for name in ("one", "four", "again")}) == 1
    assert (read["levels"], read["iterations"]) == (generated["levels"], generated["iterations"])


def test_a_row_longer_than_the_writers_window_is_written_whole(run, market, tmp_path):
    n = 70_000
    hub = scipy.sparse.csr_matrix(np.random.default_rng(1).normal(size=(1, n)))
    a = scipy.sparse.vstack([hub, scipy.sparse.identity(n, format="csr")[1:]])
    run("-m", market(a), "--write-matrix", "copy.mtx", "--precond", "jacobi", "--threads", 2)
    assert (scipy.io.mmread(tmp_path / "copy.mtx") != a).nnz == 0


def test_a_partition_vector_changes_no_file(solve, run, saved, market, tmp_path):
    matrix, b = uneven_system(300, 2)
    owners = np.random.default_rng(3).choice([0, 1, 3], 300).astype(np.int32)
    system = (
        "-m",
        market(matrix),
        "--rhs",
        market(b, "b.mtx"),
        "-partvec",
        saved(owners.tobytes()),
    )
    done, x = solve(*system, "--write-matrix", "w.mtx", "-cd", "-cs", ranks=4)
    assert relative_residual(matrix, x, b) <= 1e-8
    assert (scipy.io.mmread(tmp_path / "w.mtx") != matrix).nnz == 0
    assert "0 rows are not diagonally dominant" in done.stdout
    assert "not symmetric" in done.stdout
    run(*system, "--x0", market(x, "x.mtx"), "-om", "system.mtx", ranks=4)
    assert run("-m", "system.mtx", ranks=2).report["iterations"] == 0


def test_a_partition_vector_may_have_a_rank_for_each_row_of_blocks(solve, run, saved, market):
    matrix = scipy.sparse.kron(poisson(3), T3 + scipy.sparse.eye(3, k=1) / 4).tocsr()
    path = market(matrix)
    path.write_text(path.read_text().replace("\n", "\n%%AMGX 3 3\n", 1))
    owners = np.random.default_rng(3).integers(0, 3, 27, dtype=np.int32)
    _, x = solve("-m", path, "-partvec", saved(owners.tobytes()), ranks=3)
    _, same = solve("-m", path, "-partvec", saved(np.repeat(owners, 3).tobytes()), ranks=3)
    assert relative_residual(matrix, x, np.ones(81)) <= 1e-8 and np.array_equal(x, same)
    done = run("-m", path, "-partvec", saved(owners[1:].tobytes()), ranks=3, code=2)
    assert "the 27 rows of blocks" in done.stderr


def test_steps_scale_the_matrix_as_documented(solve, market):
    matrix, _ = uneven_system(200, 4)
    _, x = solve("-m", market(matrix), "--steps", 4, "-r", 2, ranks=3)
    d = drift(200, 3)
    assert relative_residual(d @ matrix @ d, x, np.ones(200)) <= 1.01e-8


@pytest.mark.gpu
def test_many_ranks_on_one_gpu_give_the_same_answer(solve, market):
    path = market(poisson(20))
    answers = [solve("-m", path, ranks=ranks)[1] for ranks in (1, 8, 32)]
    assert_allclose(answers[1:], [answers[0]] * 2, rtol=1e-7)


PUBLIC_MARKET = ["1138_bus", "amg_mat", "amgx_matrix", "ani4", "jpwh_991", "nos6"]
PUBLIC_PETSC = {
    "spd-real-int32-float64": {},
    "spd-real-int64-float64": {"index": ">i8"},
    "spd-real-int32-float32": {"real": ">f4"},
    "ns-real-int32-float64": {},
    "tiny_system_with_x0": {},
    "rdb200.petsc": {},
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", [*PUBLIC_MARKET, *PUBLIC_PETSC])
def test_public_systems_are_solved_by_default(solve, shared, name, ranks):
    if name in PUBLIC_PETSC:
        path = shared / "matrices" / name
        matrix, b = read_petsc(path, **PUBLIC_PETSC[name])
    else:
        path = shared / "matrices" / f"{name}.mtx"
        matrix, b = scipy.io.mmread(path).tocsr(), None
    b = np.ones(matrix.shape[0]) if b is None else b
    if not relative_residual(matrix, spsolve(matrix, b), b) <= 1e-8:
        pytest.skip("a direct solver does not reach 1e-8 either")
    done, x = solve("-m", path, ranks=ranks)
    assert done.report["nonzeros"] == matrix.nnz
    assert relative_residual(matrix, x, b) <= 1.05e-8


def test_public_reader_samples(solve, run, shared, market):
    folder = shared / "matrices"
    _, x = solve("-m", folder / "windows_lineendings_nist_ex1_more_freeformat.mtx")
    entries = [1, 10.5, 0.015, -280, 12, 6, 250.5, 33.32]
    where = [0, 1, 2, 3, 4, 0, 3, 3], [0, 1, 2, 3, 4, 3, 1, 4]
    assert relative_residual(scipy.sparse.coo_matrix((entries, where)), x, np.ones(5)) <= 1e-8
    _, x = solve("-m", market(scipy.sparse.identity(4)), "--rhs", folder / "vector_coordinate.mtx")
    assert_allclose(x, [101, 202, 0, 404])
    _, x = solve("-m", market(scipy.sparse.identity(20)), "--rhs", folder / "vector-i64.dat")
    assert_allclose(x, np.fromfile(folder / "vector-i64.dat", ">f8", offset=16))
    assert "not square" in run("-m", folder / "julia_test.mtx.gz", code=2).stderr
    files = [folder / f"amg_{part}.mtx" for part in ("mat", "rhs", "sol")]
    assert run("-m", files[0], "--rhs", files[1], "--exact", files[2]).report["error_l2"] < 1e-6
