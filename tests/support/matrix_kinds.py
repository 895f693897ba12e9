"""Seeded matrices of the kinds that people bring."""

import numpy as np
import scipy.sparse as sp
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay


def laplacian(first, second, conductance, size):
    edges = sp.coo_array((conductance, (first, second)), shape=(size, size))
    edges = edges + edges.T
    return sp.csr_array(sp.diags(edges.sum(axis=1)) - edges)


def diffusion(k, weights=(1, 1, 1)):
    """Finite volumes with harmonic means and no flow through the boundary."""
    index = np.arange(k.size).reshape(k.shape)
    total = 0
    for axis, weight in enumerate(weights):
        first, second = np.delete(index, -1, axis).ravel(), np.delete(index, 0, axis).ravel()
        mean = 2 / (1 / k.flat[first] + 1 / k.flat[second])
        total = total + laplacian(first, second, weight * mean, k.size)
    return total


def poisson(n):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    return sp.csr_array(sp.kronsum(sp.kronsum(line, line), line))


def reservoir(rng, n):
    """Thin layers of rough permeability, two wells, rows scaled by mobility, diagonal < 0."""
    field = gaussian_filter(rng.standard_normal((n // 2, n, n)), (0, 1.5, 1.5))
    a = diffusion(np.exp(2.5 * field / field.std()), (100, 1, 1))
    wells = np.zeros(a.shape[0])
    wells[[0, -1]] = 10
    return -sp.diags(rng.uniform(0.2, 5, a.shape[0])) @ (a + sp.diags(wells + 1e-4))


def two_phase(rng, n):
    """Pressure and saturation in each cell, with diagonals of opposite sign and unlike size."""
    pressure = -reservoir(rng, n)
    cells = sp.eye(pressure.shape[0])
    flow = cells + 3 * (cells - sp.eye(pressure.shape[0], k=-1))
    return sp.bmat([[pressure, 0.1 * flow], [-1e-5 * pressure, -1e-3 * flow]])


def elasticity(n, ratio):
    """Bilinear plane-strain elements on a 4n x n cantilever."""
    d = np.array([[1 - ratio, ratio, 0], [ratio, 1 - ratio, 0], [0, 0, 0.5 - ratio]])
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    element = np.zeros((8, 8))
    for xi, eta in corners / np.sqrt(3):
        dx, dy = (corners * (1 + corners[:, ::-1] * [eta, xi])).T
        strain = np.zeros((3, 8))
        strain[0, ::2], strain[1, 1::2], strain[2, ::2], strain[2, 1::2] = dx, dy, dy, dx
        element += 1e9 * strain.T @ d @ strain
    node = np.arange((4 * n + 1) * (n + 1)).reshape(-1, n + 1)
    quads = np.stack([node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]], -1)
    unknowns = (2 * quads[..., None] + [0, 1]).reshape(-1, 8)
    places = np.repeat(unknowns, 8, 1).ravel(), np.tile(unknowns, 8).ravel()
    a = sp.csr_array((np.tile(element.ravel(), len(unknowns)), places))
    return a[2 * (n + 1) :, 2 * (n + 1) :]


def plate(n):
    """The biharmonic operator."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    return sp.kronsum(line, line) @ sp.kronsum(line, line)


def convection(n, peclet, upwind):
    """A vortex in the unit square, at this largest Peclet number of a cell."""
    y, x = np.mgrid[-1 : 1 : n * 1j, -1 : 1 : n * 1j].reshape(2, -1)
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    slope = sp.diags([-0.5, 0.5], [-1, 1], shape=(n, n))
    a = sp.kronsum(line, line)
    along = [lambda m: sp.kron(sp.eye(n), m), lambda m: sp.kron(m, sp.eye(n))]
    for lift, wind in zip(along, [y * (1 - x**2), -x * (1 - y**2)], strict=True):
        a = a + peclet * (sp.diags(wind) @ lift(slope))
        a = a + upwind * peclet * (sp.diags(abs(wind) / 2) @ lift(line))
    return a


def pore_network(rng, pores):
    """Throats over four decades; the inlet's and the outlet's rows are those of the identity."""
    points = rng.random((pores, 3))
    cells = Delaunay(points).simplices
    pairs = np.unique(np.sort(np.stack([cells[:, :3], cells[:, 1:]], -1).reshape(-1, 2)), axis=0)
    a = laplacian(*pairs.T, 1e-13 * 10 ** rng.uniform(-4, 0, len(pairs)), pores)
    fixed = (abs(points[:, 0] - 0.5) > 0.45).astype(float)
    return sp.diags(1 - fixed) @ a + sp.diags(fixed), fixed * (1 + (points[:, 0] < 0.5))


def penalty(n, weight):
    """Two faces are held at 1 and 2 by a huge diagonal."""
    held = np.zeros((n, n, n))
    held[0], held[-1] = 1, 2
    a = diffusion(np.ones((n, n, n))) + sp.diags(weight * (held.ravel() > 0))
    return a, weight * held.ravel() + 0.01


def scaled(rng, n, decades, columns):
    scale = sp.diags(10 ** rng.uniform(-decades / 2, decades / 2, n**3))
    return scale @ poisson(n) @ scale if columns else scale @ poisson(n)


def saddle_point(n):
    """Mixed Darcy flow: the pressure block is zero."""
    step = sp.diags([-1.0, 1.0], [0, 1], shape=(n, n + 1))
    divergence = sp.hstack([sp.kron(sp.eye(n), step), sp.kron(step, sp.eye(n))])
    return sp.bmat([[sp.eye(divergence.shape[1]), divergence.T], [divergence, None]])


def generate(name, size=1):
    """The matrix and its right-hand side. `size` stretches every grid's side."""
    rng = np.random.default_rng(7)
    n = round(12 * size)
    made = {
        "reservoir": lambda: reservoir(rng, 2 * n),
        "two_phase": lambda: two_phase(rng, n),
        "elasticity": lambda: elasticity(n, 0.3),
        "nearly_incompressible": lambda: elasticity(n, 0.499),
        "plate": lambda: plate(3 * n),
        "upwind": lambda: convection(4 * n, 100, True),
        "central": lambda: convection(4 * n, 20, False),
        "pore_network": lambda: pore_network(rng, n**3),
        "penalty": lambda: penalty(n, 1e30),
        "scaled_rows": lambda: scaled(rng, n, 12, False),
        "scaled_both_sides": lambda: scaled(rng, n, 6, True),
        "mixed_signs": lambda: sp.diags(rng.choice([-1.0, 1.0], n**3)) @ poisson(n),
        "helmholtz": lambda: poisson(n) - 100 / n**2 * sp.eye(n**3),
        "isolated_rows": lambda: sp.block_diag([poisson(n), -3 * sp.eye(n**3)]),
        "saddle_point": lambda: saddle_point(2 * n),
    }[name]()
    a, b = made if isinstance(made, tuple) else (made, made @ rng.uniform(1, 2, made.shape[0]))
    return sp.csr_array(a), b
