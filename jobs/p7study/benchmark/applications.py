"""The suite's twelve systems. Each function gives A and b.

The number of rows grows with the cube of `scale`; 1 gives the sizes of peers/baselines.json."""

from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
import scipy.spatial
from numpy.random import Generator

from p7study.benchmark.assembly import (
    Array,
    Sparse,
    finite_volumes,
    kron3,
    largest_region,
    line,
    linear_line,
    network,
    smooth_noise,
)

System: TypeAlias = tuple[Sparse, Array]


def tets(scale: float, rng: Generator) -> System:
    """Linear elements on a Delaunay mesh of a shaken lattice, numbered along a Z curve."""
    n = round(80 * scale)
    corner = np.indices((n, n, n)).reshape(3, -1).T
    points = np.vstack([corner, corner + 0.5]) + rng.uniform(-0.18, 0.18, (2 * n**3, 3))
    cell = (2 * points + 1).astype(np.int64)
    points = points[
        np.argsort(
            sum(((cell[:, a] >> bit) & 1) << (3 * bit + a) for a in range(3) for bit in range(10))
        )
    ]
    free = np.all((points > 1.25) & (points < n - 1.75), 1)
    mesh = scipy.spatial.Delaunay(points).simplices
    mesh = mesh[free[mesh].any(1)]
    sides = points[mesh[:, 1:]] - points[mesh[:, :1]]
    gradient = np.linalg.inv(sides)
    gradient = np.concatenate([-gradient.sum(2, keepdims=True), gradient], 2)
    local = (
        np.einsum("eda,edb->eab", gradient, gradient)
        * np.abs(np.linalg.det(sides))[:, None, None]
        / 6
    )
    places = np.repeat(mesh, 4, 1).ravel(), np.tile(mesh, 4).ravel()
    A = sp.csr_matrix((local.ravel(), places), (len(points),) * 2)[free][:, free]
    return (A + A.T) / 2, np.ones(A.shape[0])


def wall(scale: float, rng: Generator) -> System:
    """The pressure in a duct whose cells are up to 1,000 times thinner at the four walls."""
    n = round(160 * scale)
    graded = 1000.0 ** -np.abs(np.linspace(-1, 1, n))
    A, volume = finite_volumes([1, 1, 1], [graded, graded, np.ones(n)], 2)
    return A, volume * rng.uniform(-1, 1, volume.size)


def reservoir(scale: float, rng: Generator) -> System:
    """Flat cells, layers and channels over seven decades, inactive cells, and point sources."""
    shape = [round(n * scale) for n in (80, 220, 280)]
    sand = smooth_noise(rng, shape, (0.7, 3, 12)) > 0.4
    k = np.exp(1.5 * smooth_noise(rng, shape, (0.5, 3, 3))) * np.where(sand, 1000, 1)
    active = largest_region(smooth_noise(rng, shape, (2, 6, 6)) > -1)
    widths = [np.full(n, h) for n, h in zip(shape, (2.0, 10.0, 20.0), strict=True)]
    A, _ = finite_volumes([k * np.where(sand, 0.3, 1e-3), k, k], widths, 2, active)
    b = np.zeros(A.shape[0])
    b[rng.choice(np.flatnonzero(sand[active]), 20)] = rng.uniform(-1, 1, 20)
    return A, b


def bubbles(scale: float, rng: Generator) -> System:
    """A projection step with air bubbles in water, 1,000 to 1, open at the top."""
    n = round(160 * scale)
    k = np.where(smooth_noise(rng, (n, n, n), 3) > 1.3, 1000.0, 1.0)
    A, _ = finite_volumes([k, k, k], [np.ones(n)] * 3, 0)
    return A, rng.uniform(-1, 1, n**3)


def rock(scale: float, rng: Generator) -> System:
    """The pore space of a voxel image with a porosity of a fifth."""
    n = round(256 * scale)
    pores = largest_region(smooth_noise(rng, (n, n, n), 2.5) > 0.84)
    A, _ = finite_volumes([1, 1, 1], [np.ones(n)] * 3, 0, pores)
    return A, 1.0 * (np.nonzero(pores)[0] == 0)


def pores(scale: float, rng: Generator) -> System:
    """A pore network in random order, with conductances over four decades."""
    n = round(3e6 * scale**3)
    points = rng.random((n, 3))
    near = scipy.spatial.cKDTree(points).query(points, 6, workers=-1)[1][:, 1:]
    ground = 0.1 * (points[:, 0] < 0.03)
    return network(
        n, np.repeat(np.arange(n), 5), near.ravel(), 10 ** rng.uniform(-4, 0, 5 * n), ground
    ), 1.0 * (points[:, 0] > 0.97)


def plane(scale: float, rng: Generator) -> System:
    """The 5-point Laplacian in two dimensions."""
    n = round(2500 * scale**1.5)
    T = linear_line(n + 1)[0][1:-1, 1:-1]
    return sp.kronsum(T, T, "csr"), rng.uniform(-1, 1, n * n)


def rotated(scale: float, rng: Generator) -> System:
    """Bilinear elements with an anisotropy of 1,000 at 30 degrees to the grid."""
    n = round(1500 * scale**1.5)
    K, M, D = (m[1:-1, 1:-1] for m in linear_line(n + 1))
    c, s, weak = np.cos(np.pi / 6), np.sin(np.pi / 6), 1e-3
    A = (c * c + weak * s * s) * sp.kron(M, K) + (s * s + weak * c * c) * sp.kron(K, M)
    return (A + (1 - weak) * c * s * (sp.kron(D, D.T) + sp.kron(D.T, D))).tocsr(), rng.uniform(
        -1, 1, n * n
    )


def quadratic(scale: float, rng: Generator) -> System:
    """Triquadratic elements."""
    cells = round(44 * scale)
    K = line(cells, np.array([[7, -8, 1], [-8, 16, -8], [1, -8, 7]]) / 3)[1:-1, 1:-1]
    M = line(cells, np.array([[4, 2, -1], [2, 16, 2], [-1, 2, 4]]) / 30)[1:-1, 1:-1]
    return kron3(K, M, M) + kron3(M, K, M) + kron3(M, M, K), np.ones(K.shape[0] ** 3)


def elasticity(scale: float, rng: Generator) -> System:
    """A clamped beam under its weight: trilinear elements, and a Poisson's ratio of 0.3."""
    n = round(40 * scale)
    axes = [[m[1:, 1:] for m in linear_line(3 * n)], linear_line(n), linear_line(n)]

    def derivatives(a: int, b: int) -> Sparse:
        return kron3(
            *(
                K if d == a == b else D if d == a else D.T if d == b else M
                for d, (K, M, D) in enumerate(axes)
            )
        )

    laplacian = sum(derivatives(d, d) for d in range(3))
    A: Sparse = 0
    for a in range(3):
        for b in range(3):
            block = 1.5 * derivatives(a, b) + derivatives(b, a) + (laplacian if a == b else 0)
            A = A + sp.kron(block, sp.csr_matrix(([1.0], ([a], [b])), (3, 3)), "csr")
    A = (A + A.T) / 2
    A.data[np.abs(A.data) < 1e-14] = 0
    return A, np.tile([0, 0, -1.0], A.shape[0] // 3)


def convection(scale: float, rng: Generator) -> System:
    """Upwind convection in a closed vortex, with cell Péclet numbers up to 50."""
    n = round(140 * scale)
    z, y, x = np.meshgrid(*[np.linspace(-1, 1, n + 2)[1:-1]] * 3, indexing="ij")
    flow = (0 * z, -50 * x * (1 - y * y), 50 * y * (1 - x * x))
    eye = sp.identity(n)
    A: Sparse = 0
    for axis, speed in enumerate(flow):
        for side in (-1, 1):
            shift = kron3(*(sp.eye(n, k=side) if d == axis else eye for d in range(3)))
            A = A + sp.diags(1 + np.maximum(-side * speed.ravel(), 0)) @ (sp.identity(n**3) - shift)
    return A.tocsr(), np.ones(n**3)


def cube(scale: float, rng: Generator) -> System:
    """The default problem, at the size that one GPU often holds in an application."""
    T = linear_line(round(100 * scale) + 1)[0][1:-1, 1:-1]
    return sp.kronsum(sp.kronsum(T, T), T, "csr"), np.ones(T.shape[0] ** 3)
