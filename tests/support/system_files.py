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
