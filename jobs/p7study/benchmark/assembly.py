"""The pieces from which the suite's matrices are assembled."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.ndimage
import scipy.sparse as sp
from numpy.random import Generator
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # a matrix of scipy.sparse


def network(n: int, i: Array, j: Array, weight: Array, ground: Array) -> Sparse:
    """The Laplacian of the edges (i, j), plus `ground` on the diagonal."""
    G = sp.csr_matrix((weight, (i, j)), (n, n))
    G = G + G.T
    return (sp.diags(np.asarray(G.sum(1)).ravel() + ground) - G).tocsr()


def finite_volumes(
    k: Sequence[Array | float], widths: Sequence[Array], outlet: int, active: Array | None = None
) -> tuple[Sparse, Array]:
    """Two-point fluxes between closed walls; the last layer along the axis `outlet` is open.

    k holds one field for each axis, and widths one vector. Returns A and the cells' volumes."""
    h = np.meshgrid(*widths, indexing="ij", sparse=True)
    volume = h[0] * h[1] * h[2]
    active = np.ones(volume.shape, bool) if active is None else active
    index = np.where(active, np.cumsum(active, dtype=np.int32).reshape(active.shape) - 1, -1)
    ground, edges = np.zeros(volume.shape), []
    for axis in range(3):
        half, at = (
            np.moveaxis(2 * k[axis] * volume / h[axis] ** 2, axis, 0),
            np.moveaxis(index, axis, 0),
        )
        both = (at[:-1] >= 0) & (at[1:] >= 0)
        edges.append((at[:-1][both], at[1:][both], (1 / (1 / half[:-1] + 1 / half[1:]))[both]))
        if axis == outlet:
            np.moveaxis(ground, axis, 0)[-1] = half[-1]
    i, j, weight = map(np.concatenate, zip(*edges, strict=True))
    return network(int(active.sum()), i, j, weight, ground[active]), volume[active]


def smooth_noise(rng: Generator, shape: Sequence[int], lengths: Sequence[float] | float) -> Array:
    field = scipy.ndimage.gaussian_filter(
        rng.standard_normal(shape, np.float32), lengths, mode="wrap"
    )
    return np.asarray(field / field.std(), float)


def largest_region(open_cells: Array) -> Array:
    labels = scipy.ndimage.label(open_cells)[0]
    return np.asarray(labels == 1 + np.argmax(np.bincount(labels.ravel())[1:]))


def kron3(a: Sparse, b: Sparse, c: Sparse) -> Sparse:
    return sp.kron(sp.kron(a, b, "csr"), c, "csr")


def line(cells: int, element: Array) -> Sparse:
    """A 1-D element matrix, assembled over equal cells."""
    order = len(element) - 1
    nodes = order * np.arange(cells)[:, None] + np.arange(order + 1)
    rows, columns = np.repeat(nodes, order + 1, 1), np.tile(nodes, order + 1)
    return sp.csr_matrix((np.tile(np.ravel(element), cells), (rows.ravel(), columns.ravel())))


def linear_line(cells: int) -> list[Sparse]:
    """Stiffness, mass and mixed matrices of linear elements."""
    return [
        line(cells, np.array(e))
        for e in ([[1, -1], [-1, 1]], [[1 / 3, 1 / 6], [1 / 6, 1 / 3]], [[-0.5, -0.5], [0.5, 0.5]])
    ]
