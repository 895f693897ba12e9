"""Matrices that are not the generator's, in PETSc's binary format."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MATRIX_CLASS, VECTOR_CLASS = 1211216, 1211214


def write_petsc(
    path: Path,
    lengths: NDArray[Any],
    columns: NDArray[Any],
    values: NDArray[Any],
    b: NDArray[Any] | None = None,
) -> None:
    """A square matrix, given by the length of each row and the entries row by row."""
    with path.open("wb") as file:
        np.array([MATRIX_CLASS, len(lengths), len(lengths), len(values)], ">i4").tofile(file)
        for part, kind in ((lengths, ">i4"), (columns, ">i4"), (values, ">f8")):
            part.astype(kind, copy=False).tofile(file)
        if b is not None:
            np.array([VECTOR_CLASS, len(b)], ">i4").tofile(file)
            b.astype(">f8").tofile(file)


def write_stencil(path: Path, n: int, points: int, shuffled: bool) -> None:
    """The 7- or 27-point Laplacian on n³ cells: `points` - 1 on the diagonal and -1 off it.
    If shuffled, the cells are numbered at random."""
    rows = np.arange(n**3, dtype=np.int32)
    number = np.random.default_rng(1).permutation(rows) if shuffled else rows
    padded = np.pad(number.reshape(n, n, n), 1, constant_values=-1)
    corners = itertools.product(range(3), repeat=3)
    offsets = [at for at in corners if points == 27 or at.count(1) >= 2]
    columns = np.empty((n**3, points), np.int32)
    columns[number] = np.stack(
        [padded[z : z + n, y : y + n, x : x + n].ravel() for z, y, x in offsets], axis=1
    )
    columns.sort(axis=1)
    inside = columns >= 0
    values = np.full(np.count_nonzero(inside), -1, ">f8")
    values[(columns == rows[:, None])[inside]] = points - 1
    write_petsc(path, inside.sum(axis=1), columns[inside], values)
