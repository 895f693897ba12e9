"""Seeded matrices that are not definite: waves, saddle points and constraint rows."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import scipy.sparse as sp
from matrix_kinds import diffusion


def second_difference(n: int, end: float = 2) -> sp.spmatrix:
    return sp.diags([-1.0, np.r_[end, np.full(n - 2, 2.0), end], -1.0], [-1, 0, 1], shape=(n, n))


def along(axis: int, operator: sp.spmatrix, sides: Sequence[int]) -> sp.spmatrix:
    """The operator along one axis of a box; the first axis runs fastest."""
    factors = [operator if k == axis else sp.eye(n) for k, n in enumerate(sides)]
    return reduce(lambda inner, outer: sp.kron(outer, inner, "csr"), factors)


def helmholtz(cells: Sequence[int], shift: float) -> sp.spmatrix:
    """The Dirichlet Laplacian less a multiple of the identity."""
    a = sum(along(k, second_difference(n), cells) for k, n in enumerate(cells))
    return a - shift * sp.eye(a.shape[0])


def divergence(cells: Sequence[int]) -> sp.spmatrix:
    """From the inner faces of a staggered grid to its cells."""
    steps = [sp.diags([-1.0, 1.0], [-1, 0], shape=(n, n - 1)) for n in cells]
    return sp.hstack([along(k, step, cells) for k, step in enumerate(steps)], "csr")


def momentum(cells: Sequence[int], peclet: float = 0) -> sp.spmatrix:
    """Viscosity between walls, and upwind transport by a vortex with this cell Peclet number."""
    blocks = []
    for axis in range(len(cells)):
        sides = [n - (k == axis) for k, n in enumerate(cells)]
        lines = [second_difference(n, 2 if k == axis else 3) for k, n in enumerate(sides)]
        block = sum(along(k, line, sides) for k, line in enumerate(lines))
        *_, y, x = np.meshgrid(*[np.linspace(-1, 1, n) for n in sides[::-1]], indexing="ij")
        for k, wind in enumerate([y * (1 - x**2), -x * (1 - y**2)] if peclet else []):
            for way in (-1, 1):
                slope = along(k, sp.eye(sides[k]) - sp.eye(sides[k], k=-way), sides)
                block = block + sp.diags(peclet * np.maximum(way * wind.ravel(), 0)) @ slope
        blocks.append(block)
    return sp.block_diag(blocks)


def stokes(cells: Sequence[int], peclet: float = 0, pinned: bool = True) -> sp.spmatrix:
    """Flow in a closed box. Unless the first pressure is left out, it is singular."""
    b = divergence(cells)[int(pinned) :]
    return sp.bmat([[momentum(cells, peclet), b.T], [b, None]])


def stabilised_stokes(cells: Sequence[int], weight: float, sign: int = 1) -> sp.spmatrix:
    """All unknowns lie at the nodes and are numbered by node. `sign` is that of the last rows."""
    viscous = helmholtz(cells, 0)
    slopes = [sp.diags([-0.5, 0.5], [-1, 1], shape=(n, n)) for n in cells]
    b = sp.hstack([along(k, slope, cells) for k, slope in enumerate(slopes)])
    a = sp.bmat(
        [[sp.block_diag([viscous] * len(cells)), b.T], [sign * b, -sign * weight * viscous]]
    )
    order = np.arange(a.shape[0]).reshape(len(cells) + 1, -1).T.ravel()
    return a.tocsr()[order][:, order]


def darcy(cells: Sequence[int], resistance: float, decades: float) -> sp.spmatrix:
    """Mixed flow with a consistent mass matrix, through a rough medium."""
    b = divergence(cells)[1:]
    rough = sp.diags(10 ** np.random.default_rng(3).uniform(0, decades, b.shape[0]))
    mass = abs(b).T @ rough @ abs(b) + sp.diags(abs(b).T @ rough.diagonal())
    return sp.bmat([[resistance * mass, b.T], [b, None]])


def bordered(a: sp.spmatrix, rows: np.ndarray) -> sp.spmatrix:
    """With a Lagrange multiplier for each of the rows."""
    return sp.bmat([[a, sp.csr_matrix(rows).T], [sp.csr_matrix(rows), None]])


def neumann(cells: Sequence[int]) -> sp.spmatrix:
    return diffusion(np.ones(cells), (1,) * len(cells))


def shuffled(a: sp.spmatrix) -> sp.spmatrix:
    order = np.random.default_rng(5).permutation(a.shape[0])
    return a.tocsr()[order][:, order]
