"""The default multigrid suits itself to the matrices of applications, without a fallback."""

from functools import reduce

import matrix_kinds
import numpy as np
import pytest
import scipy.sparse as sp
from p7study.benchmark import applications
from p7study.benchmark.assembly import linear_line
from system_files import petsc_bytes, relative_residual, solve


def application(name, scale):
    return lambda rng: getattr(applications, name)(scale, rng)[0]


def transport(cells, flow, central=False):
    """Convection and diffusion on a square or cube. `flow` gives the cell Péclet numbers."""
    places = np.meshgrid(*[np.linspace(-1, 1, n + 2)[1:-1] for n in cells], indexing="ij")
    identity, a = sp.identity(places[0].size), 0
    for axis, speed in enumerate(flow(*places)):
        speed = np.broadcast_to(speed, cells).ravel()
        for side in (-1, 1):
            shifts = [sp.eye(n, k=side * (d == axis)) for d, n in enumerate(cells)]
            weight = 1 - side * speed / 2 if central else 1 + np.maximum(-side * speed, 0)
            a = a + sp.diags(weight) @ (identity - reduce(sp.kron, shifts))
    return a


def vortex(peclet):
    return lambda y, x: (-peclet * x * (1 - y * y), peclet * y * (1 - x * x))


def graph_with_hubs(rng, nodes=30000):
    """Degrees follow a power law, and one node is tied to a fifth of the others."""
    chance = np.arange(1, nodes + 1) ** -0.75
    ends = rng.choice(nodes, (2, 3 * nodes), p=chance / chance.sum())
    ends = np.hstack([ends, [np.full(nodes // 5, nodes // 2), np.arange(0, nodes, 5)]])
    links = sp.csr_matrix((rng.uniform(0.1, 1, ends.shape[1]), tuple(ends)), (nodes, nodes))
    links = sp.triu(links + links.T, 1)
    links = links + links.T
    return sp.diags(np.ravel(links.sum(1)) + 1e-3) - links


def anisotropic(degrees, cells=110):
    """Bilinear elements that conduct 1,000 times better along one direction."""
    k, m, d = (part[1:-1, 1:-1] for part in linear_line(cells))
    c, s, weak = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 1e-3
    a = (c * c + weak * s * s) * sp.kron(m, k) + (s * s + weak * c * c) * sp.kron(k, m)
    return a + (1 - weak) * c * s * (sp.kron(d, d.T) + sp.kron(d.T, d))


def with_fixed_rows(a, every):
    """Boundary values kept as identity rows, with their columns left in place."""
    free = 1.0 * (np.arange(a.shape[0]) % every > 0)
    return sp.diags(free) @ a + sp.diags(1 - free)


# The matrix, the first level with a smoothed prolongator, and the most iterations on one rank.
KINDS = {
    "graded duct": (application("wall", 0.17), 1, 32),
    "reservoir": (application("reservoir", 0.17), 1, 28),
    "pore network": (application("pores", 0.2), 1, 32),
    "rock": (application("rock", 0.2), 1, 32),
    "triquadratic": (application("quadratic", 0.25), 1, 30),
    "rotated anisotropy": (application("rotated", 0.2), 0, 50),
    "aligned anisotropy": (lambda rng: anisotropic(0), 0, 25),
    "anisotropy at 10 degrees": (lambda rng: anisotropic(10), 0, 45),
    "anisotropy at 45 degrees": (lambda rng: anisotropic(45), 0, 45),
    "hubs": (graph_with_hubs, 1, 25),
    "fixed rows": (lambda rng: with_fixed_rows(applications.cube(0.25, rng)[0], 25), 1, 25),
    "rough layers with scaled rows": (lambda rng: matrix_kinds.reservoir(rng, 36), 0, 40),
    "rows scaled over 12 decades": (lambda rng: matrix_kinds.scaled(rng, 24, 12, False), 0, 20),
    "vortex in a cube": (application("convection", 0.2), 0, 20),
    "fast vortex": (lambda rng: transport((150, 130), vortex(2000)), 0, 30),
    "slow vortex": (lambda rng: transport((150, 130), vortex(0.5)), 0, 22),
    "central differences": (lambda rng: transport((120, 120), vortex(4), True), 0, 30),
    "negated through-flow": (
        lambda rng: -transport((24, 27, 30), lambda z, y, x: (20, -35, 50)),
        0,
        14,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_few_iterations_on_one_and_four_ranks(run, tmp_path, kind):
    make, plain_levels, most = KINDS[kind]
    rng = np.random.default_rng(7)
    a = sp.csr_matrix(make(rng))
    b = a @ rng.uniform(1, 2, a.shape[0])
    (tmp_path / "a.bin").write_bytes(petsc_bytes(a, b))
    for ranks in (1, 4):
        done, x = solve(
            run, tmp_path, "-m", "a.bin", "--share-gpu", "--no-fallback", "--checking", ranks=ranks
        )
        assert relative_residual(a, x, b) <= 1.001e-8
        assert done.report["config"]["plain-levels"] == plain_levels
        assert done.report["iterations"] <= most
        most = 1.25 * done.report["iterations"]


@pytest.mark.parametrize("seed", range(4))
def test_random_flows_in_any_units_and_with_new_values(run, tmp_path, seed):
    rng = np.random.default_rng(seed)
    waves, peclet = rng.uniform(-4, 4, (3, 3)), 10 ** rng.uniform(-1, 3)

    def flow(*place):
        """No component varies along its own axis, so the flow has no sources."""
        phases = [sum(waves[d, e] * place[e] for e in range(3) if e != d) for d in range(3)]
        return [peclet * np.sin(phase) for phase in phases]

    a = sp.csr_matrix(transport(tuple(rng.integers(15, 25, 3)), flow)) * 10 ** rng.uniform(-30, 30)
    exact = rng.uniform(1, 2, a.shape[0])
    (tmp_path / "a.bin").write_bytes(petsc_bytes(a, a @ exact))
    arguments = "-m", "a.bin", "--share-gpu", "--no-fallback"
    done, x = solve(run, tmp_path, *arguments, ranks=1 + seed % 3)
    assert done.report["iterations"] <= 20
    assert np.linalg.norm(x - exact) < 1e-5 * np.linalg.norm(exact)
    steps = run(*arguments, "--steps", 2, ranks=1 + seed % 3).report["steps"]
    assert steps[1]["iterations"] <= 20
