"""Systems in files, written and read without the program's help."""

import h5py
import numpy as np
import scipy.io
import scipy.sparse

MAT, VEC = 1211216, 1211214
T3 = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(3, 3)).tocsr()


def write_market(path, data):
    """A sparse matrix or a vector, to full precision."""
    with open(path, "wb") as file:
        shaped = data if scipy.sparse.issparse(data) else np.reshape(data, (-1, 1)).astype(float)
        scipy.io.mmwrite(file, shaped, precision=17, symmetry="general")
    return path


def petsc_bytes(*objects, index=">i4", real=">f8"):
    parts = []
    for item in objects:
        if scipy.sparse.issparse(item):
            head = [MAT, *item.shape, item.nnz, *np.diff(item.indptr), *item.indices]
            parts += [np.array(head, index), item.data.astype(real)]
        else:
            parts += [np.array([VEC, len(item)], index), np.array(item, real)]
    return b"".join(part.tobytes() for part in parts)


def read_petsc(path, index=">i4", real=">f8"):
    """The matrix, and the vector after it or None."""
    with open(path, "rb") as file:
        _, rows, columns, count = np.fromfile(file, index, 4)
        starts = np.r_[0, np.cumsum(np.fromfile(file, index, rows))]
        indices = np.fromfile(file, index, count).astype(int)
        values = np.fromfile(file, real, count).astype(float)
        has_vector = len(np.fromfile(file, index, 2)) == 2
        vector = np.fromfile(file, real, rows).astype(float) if has_vector else None
    return scipy.sparse.csr_matrix((values, indices, starts), (rows, columns)), vector


def solve(run, folder, *arguments, **options):
    """Runs the program, and gives its outcome and its solution."""
    done = run(*arguments, "--output", "x.h5", **options)
    with h5py.File(folder / "x.h5") as file:
        return done, file["solution"][()].ravel()


def relative_residual(matrix, x, b):
    return np.linalg.norm(b - matrix @ x) / np.linalg.norm(b)


def amgx_binary_bytes(matrix, b=None, x=None, block=1, diagonal=False):
    """With `diagonal`, the diagonal blocks follow the others."""
    blocks = scipy.sparse.bsr_matrix(matrix, blocksize=(block, block))
    count = len(blocks.indptr) - 1
    rows = np.repeat(np.arange(count), np.diff(blocks.indptr))
    apart = (rows == blocks.indices) & diagonal
    offsets = np.r_[0, np.cumsum(np.bincount(rows[~apart], minlength=count))]
    head = [1, b is not None, x is not None, 0, diagonal, block, block, count, offsets[-1]]
    reals = [blocks.data[~apart], blocks.data[apart], *(v for v in (b, x) if v is not None)]
    return b"".join(
        [
            b"%%NVAMGBinary\n",
            np.array([*head, *offsets, *blocks.indices[~apart]], "<i4").tobytes(),
            *(np.asarray(part, "<f8").tobytes() for part in reals),
        ]
    )


def write_ij(stem, data, starts, base=0, digits=14):
    """A sparse matrix or a vector as hypre's parts, of which part k begins with row starts[k]."""
    sparse = scipy.sparse.issparse(data)
    for number, (first, end) in enumerate(zip(starts, [*starts[1:], data.shape[0]], strict=True)):
        lines = [" ".join([f"{first + base} {end - 1 + base}"] * (1 + sparse))]
        if sparse:
            part = data[first:end].tocoo()
            rows, columns = part.row.astype(np.int64), part.col.astype(np.int64)
            entries = zip(rows + first + base, columns + base, part.data, strict=True)
            lines += [f"{i} {j} {value:.{digits}e}" for i, j, value in entries]
        else:
            lines += [f"{i + base} {data[i]:.{digits}e}" for i in range(first, end)]
        stem.with_name(f"{stem.name}.{number:05}").write_text("\n".join(lines) + "\n")
