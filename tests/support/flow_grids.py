"""Grids of flow codes, and their matrices from the definition in docs/problems.md."""

from dataclasses import dataclass, field

import h5py
import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg


@dataclass
class FlowGrid:
    """Fields have the shape NZ x NY x NX; `widths` maps "x", "y" or "z" to an array."""

    k: np.ndarray
    faces: tuple = ("dirichlet",) * 6
    widths: dict = field(default_factory=dict)
    shift: np.ndarray | None = None
    aniso: tuple = (1, 1, 1)

    def options(self, path):
        """Writes the coefficient file, and returns the options that describe the grid."""
        with h5py.File(path, "w") as file:
            file["coefficient"] = self.k
            for name, width in self.widths.items():
                file[f"width_{name}"] = width
            if self.shift is not None:
                file["shift"] = self.shift
        faces, aniso = (",".join(map(str, words)) for words in (self.faces, self.aniso))
        return ["-p", *self.k.shape[::-1], "--coeff", path, "--bc", faces, "--aniso", aniso]

    def sizes(self):
        """The widths of each cell along x, y and z."""
        cells = zip("zyx", self.k.shape, strict=True)
        lines = (self.widths.get(name, np.ones(n)) for name, n in cells)
        return [h.ravel() for h in np.meshgrid(*lines, indexing="ij")[::-1]]

    def couplings(self):
        """The weights between cells as a matrix, and what faces and shift add to the diagonal."""
        k, sizes = self.k.ravel(), self.sizes()
        number = np.arange(k.size).reshape(self.k.shape)
        between = scipy.sparse.csr_matrix((k.size, k.size))
        held = np.zeros(k.size) if self.shift is None else np.where(k > 0, self.shift.ravel(), 0)
        for d, h in enumerate(sizes):
            area = self.aniso[d] * sizes[0] * sizes[1] * sizes[2] / h
            layers = np.moveaxis(number, 2 - d, 0)
            last = None if self.faces[2 * d] == "periodic" else -1
            a, b = layers[:last].ravel(), np.roll(layers, -1, 0)[:last].ravel()
            a, b = (cells[(k[a] > 0) & (k[b] > 0) & (a != b)] for cells in (a, b))
            w = area[a] / (h[a] / (2 * k[a]) + h[b] / (2 * k[b]))
            between += scipy.sparse.csr_matrix((w, (a, b)), shape=between.shape)
            for kind, layer in zip(self.faces[2 * d :], layers[[0, -1]], strict=False):
                held[layer] += {"dirichlet": 1, "wall": 2}.get(kind, 0) * (area * k / h)[layer]
        return between + between.T, held

    def matrix(self):
        between, held = self.couplings()
        diagonal = np.asarray(between.sum(axis=1)).ravel() + held + (self.k.ravel() == 0)
        return (scipy.sparse.diags(diagonal) - between).tocsr()

    def closed_rooms(self):
        """The cells of each part of the fluid that nothing holds."""
        between, held = self.couplings()
        count, part = scipy.sparse.csgraph.connected_components(between)
        is_open = np.bincount(part, held + (self.k.ravel() == 0), count) > 0
        return [np.flatnonzero(part == p) for p in np.flatnonzero(~is_open)]

    def balanced(self, v):
        """v with 0 in the solid cells, and without its mean in each closed room."""
        v = np.where(self.k > 0, v.reshape(self.k.shape), 0).ravel()
        for room in self.closed_rooms():
            v[room] -= v[room].mean()
        return v.reshape(self.k.shape)

    def solve(self, b):
        a = self.matrix()
        pinned = np.zeros(self.k.size)
        for room in self.closed_rooms():
            pinned[room[0]] = a[room[0], room[0]] or 1
        b = np.where(self.k > 0, b, 0).ravel()
        return self.balanced(scipy.sparse.linalg.spsolve(a + scipy.sparse.diags(pinned), b))


def random_grid(seed):
    """Any mixture of features, on axes of 1 to 12 cells."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.choice([1, 2, 3, 5, 8, 9, 12], 3))
    k = np.exp(rng.normal(size=shape)) * 10.0 ** rng.choice([-9, 0, 0, 6])
    faces = []
    for _ in range(3):
        kinds = ["neumann"] if seed % 3 == 0 else ["neumann", "neumann", "dirichlet", "wall"]
        faces += ["periodic"] * 2 if rng.random() < 0.3 else list(rng.choice(kinds, 2))
    cells = zip("zyx", shape, strict=True)
    widths = {name: 10 ** rng.uniform(-1, 0.5, n) for name, n in cells if rng.random() < 0.6}
    shift = k * (rng.random(shape) < rng.choice([0.02, 1])) if rng.random() < 0.4 else None
    k[rng.random(shape) < rng.choice([0, 0.1, 0.6])] = 0
    return FlowGrid(k, tuple(faces), widths, shift, tuple(rng.choice([1, 1, 0.2, 3], 3)))


def towards_walls(cells, ratio):
    """Widths that sum to 1 and grow geometrically from both ends, to `ratio` times the least."""
    steps = np.minimum(np.arange(cells), np.arange(cells)[::-1])
    widths = ratio ** (steps / steps.max())
    return widths / widths.sum()


def duct(nx, n):
    """Cells stretched 100 to 1, a solid block, a contrast of 1,000 and one open face."""
    k = np.ones((n, n, nx))
    k[n // 2 :] = 1000
    k[n // 3 : 2 * n // 3, : n // 2, nx // 4 : nx // 2] = 0
    widths = {"x": np.full(nx, 4 / nx), "y": towards_walls(n, 100), "z": towards_walls(n, 100)}
    return FlowGrid(k, ("neumann", "wall") + ("neumann",) * 4, widths)
