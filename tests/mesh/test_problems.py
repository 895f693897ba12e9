"""The generated problems against SciPy."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg


def defined_matrix(k, aniso=(1, 1, 1), bc=("dirichlet",) * 3):
    """The matrix of the coefficient k, an array NZ x NY x NX, from its definition."""
    number = np.arange(k.size).reshape(k.shape)
    flat = k.ravel()
    entries = []
    for axis, weight, kind in zip((2, 1, 0), aniso, bc, strict=True):
        layers = np.moveaxis(number, axis, 0)
        pairs = (
            (layers, np.roll(layers, -1, 0)) if kind == "periodic" else (layers[:-1], layers[1:])
        )
        a, b = (cells.ravel() for cells in pairs)
        w = weight * 2 * flat[a] * flat[b] / (flat[a] + flat[b])
        entries += [(w, a, a), (w, b, b), (-w, a, b), (-w, b, a)]
        if kind == "dirichlet":
            for face in (layers[0].ravel(), layers[-1].ravel()):
                entries.append((weight * flat[face], face, face))
    value, row, column = (np.concatenate(part) for part in zip(*entries, strict=True))
    return scipy.sparse.csr_matrix((value, (row, column)), shape=(k.size, k.size))


def jump(grid, ratio):
    blocks = (np.indices(grid[::-1]) // 13).sum(axis=0)
    return np.where(blocks % 2, float(ratio), 1.0)


def save(path, name, data, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset(name, data=data, **options)
    return path


def solution(path):
    with h5py.File(path) as file:
        return file["solution"][...]


def commas(values):
    return ",".join(map(str, values))


@pytest.fixture
def written_matrix(run, tmp_path):
    def write(grid, *options, ranks=1):
        done = run("-p", *grid, *options, "--write-matrix", "a.mtx", ranks=ranks, code=None)
        matrix = scipy.io.mmread(tmp_path / "a.mtx").tocsr()
        assert done.code == 0, done.stderr
        assert done.report["nonzeros"] == matrix.nnz
        return matrix

    return write


def assert_same(matrix, expected):
    assert (matrix != matrix.T).nnz == 0
    assert abs(matrix - expected).max() <= 1e-14 * abs(expected).max()


def test_the_default_matrix_is_exact(written_matrix):
    assert (written_matrix((5, 4, 3)) != defined_matrix(np.ones((3, 4, 5)))).nnz == 0


@pytest.mark.parametrize(
    ("grid", "bc", "ranks"),
    [
        ((15, 14, 16), ("dirichlet", "neumann", "periodic"), 8),
        ((27, 2, 1), ("periodic", "periodic", "periodic"), 3),
        ((2, 14, 3), ("periodic", "dirichlet", "neumann"), 1),
    ],
)
def test_jumps_under_every_boundary(written_matrix, grid, bc, ranks):
    aniso = (0.5, 3, 1.25)
    options = ("--coeff", "jump:1e3", "--aniso", commas(aniso), "--bc", commas(bc))
    matrix = written_matrix(grid, *options, ranks=ranks)
    assert_same(matrix, defined_matrix(jump(grid, 1e3), aniso, bc))


def test_lognormal_depends_on_the_seed_alone(written_matrix):
    one, many, other = (
        written_matrix((6, 5, 7), "--coeff", "lognormal:1", "--seed", seed, ranks=ranks)
        for seed, ranks in [(4, 1), (4, 4), (5, 1)]
    )
    assert (one != many).nnz == 0
    assert (one != other).nnz == one.nnz


@pytest.mark.parametrize(
    ("kind", "options", "ranks"),
    [("<f8", {}, 4), (">f4", {"chunks": (2, 3, 4), "compression": "gzip"}, 3), ("<i2", {}, 1)],
)
def test_fields_as_users_save_them(run, tmp_path, kind, options, ranks):
    random = np.random.default_rng(1)
    k = random.uniform(1, 50, (5, 6, 9)).astype(kind)
    b = random.normal(size=k.shape)
    save(tmp_path / "k.h5", "coefficient", k, **options)
    save(tmp_path / "b.h5", "rhs", b, **options)
    inputs = ("--coeff", "k.h5", "--rhs", "b.h5")
    run("-p", 9, 6, 5, *inputs, "--tol", 1e-12, "--output", "x.h5", ranks=ranks)
    expected = scipy.sparse.linalg.spsolve(defined_matrix(k.astype(float)), b.ravel())
    np.testing.assert_allclose(solution(tmp_path / "x.h5").ravel(), expected, atol=1e-10)


def with_cell(value):
    k = np.ones((5, 6, 9))
    k[4, 1, 7] = value
    return k


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("coefficient", with_cell(-1), ["(7, 1, 4)"]),
        ("coefficient", with_cell(np.nan), ["(7, 1, 4)"]),
        ("coefficient", np.ones((9, 6, 5)), ["9 x 6 x 5", "5 x 6 x 9"]),
        ("coefficient", np.ones((5, 6, 9), complex), ["real numbers"]),
        ("k", np.ones((5, 6, 9)), ["k.h5", "/coefficient"]),
    ],
)
def test_unsound_fields_are_refused(run, tmp_path, name, data, words):
    save(tmp_path / "k.h5", name, data)
    done = run("-p", 9, 6, 5, "--coeff", "k.h5", ranks=2, code=2)
    assert all(word in done.report["message"] for word in words)
    assert "HDF5-DIAG" not in done.stderr


def test_steps_follow_the_documented_drift(run, tmp_path):
    grid, steps = (14, 5, 6), 4
    options = ("--coeff", "jump:10", "--steps", steps, "--tol", 1e-12, "--output", "x.h5")
    run("-p", *grid, *options, ranks=2)
    centres = zip(np.indices(grid[::-1]), grid[::-1], strict=True)
    phase = 2 * np.pi * sum((index + 0.5) / cells for index, cells in centres)
    k = jump(grid, 10) * np.exp(0.2 * (np.sin(phase + 0.05 * (steps - 1)) - np.sin(phase)))
    expected = scipy.sparse.linalg.spsolve(defined_matrix(k), np.ones(k.size))
    np.testing.assert_allclose(solution(tmp_path / "x.h5").ravel(), expected, rtol=1e-9)


@pytest.mark.parametrize("bc", ["dirichlet", "neumann", "periodic", "neumann,dirichlet,periodic"])
def test_the_manufactured_error_is_of_second_order(run, bc):
    options = ("--rhs", "manufactured", "--bc", bc, "--aniso", "1,2,0.5", "--tol", 1e-10)
    coarse = run("-p", 16, 20, 18, *options).report
    fine = run("-p", 32, 40, 36, *options, ranks=2).report
    assert coarse["error_l2"] / fine["error_l2"] == pytest.approx(4, abs=0.2)


def test_the_manufactured_solution_is_the_documented_one(run, tmp_path):
    options = ("--bc", "dirichlet,neumann,periodic", "--coeff", "lognormal:1", "--tol", 1e-12)
    done = run("-p", 7, 6, 5, "--rhs", "manufactured", *options, "--output", "x.h5", ranks=3)
    z, y, x = np.indices((5, 6, 7))
    t = (x + 1) / 8
    u = np.exp(t + np.cos(np.pi * (y + 0.5) / 6) / 2 + np.cos(2 * np.pi * z / 5) / 2)
    np.testing.assert_allclose(solution(tmp_path / "x.h5"), u * np.sin(np.pi * t), atol=1e-9)
    assert done.report["error_l2"] < 1e-9
