"""AMGX's binary systems, hypre's IJ files, plain columns, and the formats that are only named."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from job_tools import call
from numpy.testing import assert_allclose, assert_array_equal
from system_files import T3, amgx_binary_bytes, solve, write_ij, write_market

B3 = np.array([1.0, 0, 1])
HYPRE = Path(__file__).parent / "samples" / "hypre"


def random_system(rows, seed):
    rng = np.random.default_rng(seed)
    matrix = scipy.sparse.random(rows, rows, 3 / rows, random_state=seed)
    matrix += scipy.sparse.diags(9 + rng.random(rows))
    return matrix.tocsr(), rng.standard_normal(rows), rng.standard_normal(rows)


@pytest.fixture
def assert_read(run, tmp_path):
    """Compares the system, as -om writes it back, with what was saved."""

    def check(arguments, ranks, matrix, b, x):
        run(*arguments, "-om", "back.mtx", ranks=ranks)
        lines = (tmp_path / "back.mtx").read_text().splitlines()
        numbers = np.array(" ".join(s for s in lines if s[0] != "%").split(), float)
        rows, _, count = numbers[:3].astype(int)
        i, j, values = numbers[3 : 3 + 3 * count].reshape(-1, 3).T
        found = scipy.sparse.csr_matrix((values, (i.astype(int) - 1, j.astype(int) - 1)))
        assert (found != matrix).nnz == 0
        assert_array_equal(numbers[3 + 3 * count :], [rows, *b, rows, *x])

    return check


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_small_system_as_each_program_saves_it(run, tmp_path, ranks):
    (tmp_path / "small.amgxbin").write_bytes(amgx_binary_bytes(T3, B3))
    write_ij(tmp_path / "small.IJ", T3, [0])
    write_market(tmp_path / "small_b.mtx", B3)
    np.savetxt(tmp_path / "small_b.txt", B3)
    text = write_market(tmp_path / "small.mtx", T3).read_text()
    (tmp_path / "fortran.mtx").write_text(text.replace("3 3 7\n", "3 3 8\n1 3 0.25-100\n"))
    for arguments in [
        ("small.amgxbin",),
        ("small.IJ.00000", "--rhs", "small_b.mtx"),
        ("small.mtx", "--rhs", "small_b.txt"),
        ("fortran.mtx", "--rhs", "small_b.txt"),
    ]:
        assert_allclose(solve(run, tmp_path, "-m", *arguments, ranks=ranks)[1], 1, rtol=1e-7)


@pytest.mark.parametrize(
    ("block", "diagonal", "vectors", "ranks"),
    [
        (1, False, "bx", 3),
        (1, True, "x", 1),
        (4, True, "bx", 3),
        (5, False, "b", 3),
        (2, True, "", 1),
    ],
)
def test_amgx_binary_round_trip(assert_read, tmp_path, block, diagonal, vectors, ranks):
    matrix, b, x = random_system(40 * block, block)
    b, x = (b if "b" in vectors else None), (x if "x" in vectors else None)
    content = amgx_binary_bytes(matrix, b, x, block, diagonal)
    (tmp_path / "a").write_bytes(gzip.compress(content) if block == 4 else content)
    ones = np.ones(40 * block)
    assert_read(("-m", "a"), ranks, matrix, ones if b is None else b, 0 * ones if x is None else x)


@pytest.mark.parametrize(
    ("parts", "base", "member", "ranks"),
    [(1, 0, "", 3), (2, 1, ".00001", 3), (7, -4, ".00003", 1), (40, 2**33, "", 3)],
)
def test_hypre_round_trip(assert_read, tmp_path, parts, base, member, ranks):
    rng = np.random.default_rng(parts)
    system = random_system(30, parts)
    for name, data in zip("Abx", system, strict=True):
        write_ij(tmp_path / name, data, [0, *sorted(rng.integers(0, 31, parts - 1))], base, 16)
    assert_read(("-m", f"A{member}", "--rhs", f"b{member}", "--x0", f"x{member}"), ranks, *system)


@pytest.mark.parametrize("table", ["1 1|1 1|1 1", "0 0|0 1|1 0", "2 7|1 8|2 8"])
def test_two_columns_of_integers_are_not_taken_for_hypres_vector(run, tmp_path, table):
    write_market(tmp_path / "A", T3)
    (tmp_path / "b").write_text(table.replace("|", "\n"))

    _, x = solve(run, tmp_path, "-m", "A", "--rhs", "b")
    assert_allclose(T3 @ x.reshape(2, 3).T, np.loadtxt(tmp_path / "b"), atol=1e-7)


def test_parts_of_several_chunks(assert_read, run, tmp_path):
    matrix, b, x = random_system(2000, 1)
    write_ij(tmp_path / "A", matrix, [0, 1100], digits=16)
    for part in list(tmp_path.glob("A.*")):
        text = part.read_bytes().replace(b"\n", b" " * 2000 + b"\r\n")
        part.with_name(part.name + ".gz").write_bytes(gzip.compress(text, 1))
        part.unlink()
    np.savetxt(tmp_path / "b", b, newline=" " * 5000 + "\n")
    np.savetxt(tmp_path / "x", x)
    assert_read(("-m", "A", "--rhs", "b", "--x0", "x"), 3, matrix, b, x)
    text = gzip.decompress((tmp_path / "A.00000.gz").read_bytes())
    (tmp_path / "A.00000.gz").write_bytes(gzip.compress(text + b"1 2 three\n", 1))
    message = run("-m", "A", ranks=3, code=2).report["message"]
    assert f"A.00000.gz:{len(text.splitlines()) + 1}: expected an entry" in message


@pytest.mark.parametrize("ranks", [1, 3])
def test_files_that_hypre_wrote(run, tmp_path, ranks):
    """hypre 2.26 printed them on four ranks, of which the second had no rows, for x = 1, ..., 7."""
    write_ij(tmp_path / "x", np.arange(1.0, 8), [0, 4])
    done = run("-m", HYPRE / "A", "--rhs", HYPRE / "b.00001", "--exact", "x", ranks=ranks)
    assert done.report["error_l2"] < 1e-7


@pytest.mark.parametrize(
    ("lost", "ranks"), [("A.00000", 1), ("A.00001", 3), ("A.00003", 3), ("b.00003", 1)]
)
def test_a_missing_part_is_named(run, tmp_path, lost, ranks):
    shutil.copytree(HYPRE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(lost))
    message = run("-m", "A", "--rhs", "b.00002", ranks=ranks, code=2).report["message"]
    assert lost in message and "missing" in message


def test_a_part_of_another_run_is_named(run, tmp_path):
    write_ij(tmp_path / "A", T3, [0, 1, 2])
    write_ij(tmp_path / "A", T3, [0, 2])
    assert "A.00002:1: begins with row 2" in run("-m", "A", ranks=3, code=2).report["message"]


def test_an_entry_in_another_parts_row_is_added(assert_read, tmp_path):
    write_ij(tmp_path / "A", T3, [0, 2])
    with open(tmp_path / "A.00001", "a") as part:
        part.write("0 0 0.5\n0 0 0.25\n")
    assert_read(("-m", "A"), 3, T3 + scipy.sparse.diags([0.75, 0, 0]), np.ones(3), np.zeros(3))


def test_a_checkpoint_covers_every_part(run, tmp_path):
    matrix, _, _ = random_system(60, 1)
    write_ij(tmp_path / "A", matrix, [0, 20, 40])
    options = (
        "-m",
        "A.00000",
        "--precond",
        "none",
        "--checkpoint",
        "kept",
        "--checkpoint-every",
        1,
    )
    run(*options, "--max-iters", 2, code=3)
    matrix[59, 59] += 1
    write_ij(tmp_path / "A", matrix, [0, 20, 40])
    assert "matrix" in run(*options, "--resume", code=2).report["message"]


def write_harwell_boeing(path, data):
    scipy.io.hb_write(str(path), data.tocsc())


def write_rutherford_boeing(path, data):
    write_harwell_boeing(path, scipy.sparse.tril(data))
    path.write_text(path.read_text().replace("RUA", "rsa").replace("E", "D"))


def write_binary_ij(path, data):
    """Two parts, as HYPRE_IJMatrixPrintBinary and HYPRE_IJVectorPrintBinary lay them out."""
    for number, (first, end) in enumerate([(0, 2), (2, 3)]):
        if scipy.sparse.issparse(data):
            part = data[first:end].tocoo()
            head = [1, 4, 8, 3, 3, data.nnz, part.nnz, first, end - 1, first, end - 1]
            arrays = [np.int32(part.row + first), np.int32(part.col), part.data]
        else:
            head, arrays = [1, 8, first, end, 3, end - first, 1, 0], [data[first:end]]
        content = b"".join(array.tobytes() for array in [np.uint64(head), *arrays])
        Path(f"{path}.{number:05}.bin").write_bytes(content)


def write_matlab_73(path, data):
    with h5py.File(path, "w", userblock_size=512) as file:
        columns = data.tocsc()
        file["A/data"], file["A/ir"], file["A/jc"] = columns.data, columns.indices, columns.indptr
        file["A"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=3)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def through(save):
    def write(path, data):
        with open(path, "wb") as file:
            save(file, data)

    return write


def packed(pack):
    return lambda path, data: path.write_bytes(pack(write_market(path, data).read_bytes()))


def tar_of(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("member")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zip_of(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("member", content)
    return buffer.getvalue()


def zstd_of(content):
    """One frame with one raw block."""
    block = (1 + 8 * len(content)).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(content)]) + block + content


def write_matlab(file, data):
    scipy.io.savemat(file, {"Problem": {"A": data, "name": "a test"}})


FOREIGN = [
    (".npz", "-m", through(scipy.sparse.save_npz)),
    (".npz", "--rhs", through(np.savez_compressed)),
    (".npy", "-m", through(lambda file, data: np.save(file, data.toarray()))),
    (".npy", "--rhs", through(np.save)),
    ("Harwell-Boeing", "-m", write_harwell_boeing),
    ("Rutherford-Boeing", "-m", write_rutherford_boeing),
    ("MATLAB", "-m", through(write_matlab)),
    ("MATLAB", "--rhs", through(write_matlab)),
    ("version 7.3", "-m", write_matlab_73),
    ("binary IJ", "-m", write_binary_ij),
    ("binary IJ", "--rhs", write_binary_ij),
    ("tar archive", "--rhs", packed(tar_of)),
    ("tar archive, gzipped", "-m", packed(lambda content: gzip.compress(tar_of(content)))),
    ("zip", "-m", packed(zip_of)),
    ("xz", "-m", packed(lzma.compress)),
    ("bzip2", "--rhs", packed(bz2.compress)),
    ("zstd", "--rhs", packed(zstd_of)),
    ("UTF-16", "--rhs", packed(lambda content: content.decode().encode("utf-16"))),
]


@pytest.mark.parametrize(
    ("name", "option", "write"), FOREIGN, ids=[f"{name} {option}" for name, option, _ in FOREIGN]
)
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_format_that_is_not_read_is_named_with_a_line_that_works(
    run, tmp_path, name, option, write, ranks
):
    folder = tmp_path / "data"
    folder.mkdir()
    system = {"-m": write_market(tmp_path / "a", T3), "--rhs": write_market(tmp_path / "b", B3)}

    def arguments(path):
        return [word for pair in {**system, option: path}.items() for word in pair]

    path = folder / "it's $1 of @"
    write(path, T3 if option == "-m" else B3)
    message = run(*arguments(path), ranks=ranks, code=2).report["message"]
    what, line = message.split("To convert it, run: ")
    assert name in what.removeprefix(str(path))
    if not shutil.which(line.split()[0]):
        pytest.skip(f"no {line.split()[0]} to try the line with")
    before = set(folder.iterdir())
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    call(["sh", "-c", line], folder, env={"PATH": search})
    (converted,) = set(folder.iterdir()) - before
    assert_allclose(solve(run, tmp_path, *arguments(converted))[1], 1, rtol=1e-7)
