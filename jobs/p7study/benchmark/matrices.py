"""Matrices that are not the generator's, in PETSc's binary format."""

import itertools
from pathlib import Path

import numpy as np

MATRIX_CLASS = 1211216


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
    with path.open("wb") as file:
        np.array([MATRIX_CLASS, n**3, n**3, len(values)], ">i4").tofile(file)
        inside.sum(axis=1).astype(">i4").tofile(file)
        columns[inside].astype(">i4").tofile(file)
        values.tofile(file)
