"""Coarsening by node, on linear elasticity that is assembled here."""

import itertools

import numpy as np
import pytest
import scipy.io
from matrix_kinds import poisson
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay
from system_files import amgx_binary_bytes, relative_residual, solve, write_market

LAME = (1.5, 1.0)


def element(dimension):
    """The stiffness of a unit square or cube with multilinear shape functions."""
    corners = np.array(list(itertools.product((0, 1), repeat=dimension)))
    stiffness = 0
    for point in 0.5 + (corners - 0.5) / np.sqrt(3):
        factors = np.where(corners, point, 1 - point)
        slope = (2 * corners - 1) * factors.prod(axis=1, keepdims=True) / factors
        stiffness += LAME[0] * np.einsum("ai,bj->aibj", slope, slope) + LAME[1] * (
            np.einsum("aj,bi->aibj", slope, slope)
            + np.einsum("ak,bk,ij->aibj", slope, slope, np.eye(dimension))
        )
    return corners, stiffness.reshape(corners.size, -1) / len(corners)


def body(*nodes, clamped=True):
    """The matrix and the coordinates of a box. Clamping takes away its nodes at x = 0."""
    dimension = len(nodes)
    corners, stiffness = element(dimension)
    cells = np.argwhere(np.ones(np.subtract(nodes, 1)))
    members = np.ravel_multi_index(tuple((cells[:, None] + corners).T), nodes).T
    rows = (dimension * members[..., None] + np.arange(dimension)).reshape(len(cells), -1)
    values, i, j = np.broadcast_arrays(stiffness, rows[:, :, None], rows[:, None, :])
    a = sparse.csr_matrix((values.ravel(), (i.ravel(), j.ravel())))
    first = np.prod(nodes[1:]) * clamped
    a = a[first * dimension :, first * dimension :]
    return (a + a.T) / 2, np.argwhere(np.ones(nodes))[first:].astype(float)


def rigid_modes(points):
    axes = np.eye(3)
    fields = [*(np.broadcast_to(axis, points.shape) for axis in axes)]
    fields += [np.cross(axis, points) for axis in axes]
    return np.column_stack([field.ravel() for field in fields])


BEAM, POINTS = body(33, 4, 4)


@pytest.fixture
def solved(run, tmp_path):
    """Solves without fallbacks, and compares with a direct solve unless the matrix is singular."""

    def launch(a, *options, ranks=1, singular=False):
        random = np.random.default_rng(1).normal(size=a.shape[0])
        b = a @ random if singular else 1 + random
        if not (tmp_path / "a").exists():
            write_market(tmp_path / "a", a)
        np.savetxt(tmp_path / "b", b)
        line = ("-m", "a", "--rhs", "b", "--share-gpu", "--no-fallback", *options)
        done, x = solve(run, tmp_path, *line, ranks=ranks)
        assert relative_residual(a, x, b) <= 1.001e-8
        if not singular:
            exact = splu(a.tocsc()).solve(b)
            assert np.linalg.norm(x - exact) <= 1e-6 * np.linalg.norm(exact)
        return done.report

    return launch


def nodes_of(report):
    return report["block_size"], report["near_null_vectors"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_each_thing_that_is_known_of_a_beam_saves_iterations(solved, tmp_path, ranks):
    np.savetxt(tmp_path / "points", POINTS + 1e4)
    mixed = rigid_modes(POINTS) @ np.random.default_rng(2).normal(size=(6, 6))
    scipy.io.mmwrite(tmp_path / "modes.mtx", mixed, precision=17)
    np.savetxt(tmp_path / "shifts", rigid_modes(POINTS)[:, :3])
    lines = ["--block-size 1", "--near-null shifts", ""]
    lines += ["--coordinates points", "--near-null modes.mtx"]
    reports = [solved(BEAM, *line.split(), ranks=ranks) for line in lines]
    assert list(map(nodes_of, reports)) == [(1, 0), (3, 3), (3, 6), (3, 6), (3, 6)]
    by_row, by_node, found, from_points, from_modes = (report["iterations"] for report in reports)
    assert by_row > by_node > 1.8 * max(found, from_points)
    assert from_points <= 20 and abs(from_points - from_modes) <= 1


def held(a, fixed):
    """Prescribed unknowns keep their rows, as those of the identity."""
    free = sparse.diags(1.0 - fixed)
    return free @ a @ free + sparse.diags(1.0 * fixed)


def tetrahedra():
    """A beam of linear elements on disturbed points, with a stiff core."""
    grid = np.argwhere(np.ones((24, 6, 6)))
    inner = (grid > 0) & (grid < grid.max(axis=0))
    points = grid + inner * np.random.default_rng(4).uniform(-0.3, 0.3, grid.shape)
    cells = Delaunay(points).simplices
    volume = abs(np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]]))
    cells, volume = cells[volume > 1e-3], volume[volume > 1e-3]
    slope = np.linalg.inv(np.dstack([points[cells], np.ones(cells.shape)]))[:, :3]
    modulus = np.where(abs(points[cells, 1:].mean(axis=1) - 2.5).max(axis=1) < 1, 30, 1)
    g = np.einsum("e,eia,ejb->eaibj", modulus * volume, slope, slope)
    k = LAME[0] * g + LAME[1] * (g.swapaxes(2, 4) + np.einsum("eakbk,ij->eaibj", g, np.eye(3)))
    rows = (3 * cells[..., None] + np.arange(3)).reshape(len(cells), -1)
    a = sparse.csr_matrix((k.ravel(), (rows.repeat(12, 1).ravel(), np.tile(rows, 12).ravel())))
    return held((a + a.T) / 2, np.repeat(grid[:, 0] == 0, 3))


def plate_on_rollers():
    a, points = body(20, 20, 3, clamped=False)
    return held(a, ((points[:, :1] == 0) | (points == 0) & [False, True, False]).ravel())


def two_bodies():
    return sparse.block_diag([-body(61, 9)[0], -1e3 * body(41, 7)[0]], format="csr")


@pytest.mark.parametrize(
    ("make", "size"), [(tetrahedra, 3), (plate_on_rollers, 3), (two_bodies, 2)]
)
def test_rotations_are_found_from_the_matrix(solved, tmp_path, make, size):
    a = make()
    np.savetxt(tmp_path / "shifts", np.tile(np.eye(size), (a.shape[0] // size, 1)))
    without = solved(a, "--near-null", "shifts")["iterations"]
    for ranks in (1, 4):
        report = solved(a, "--block-size", size, ranks=ranks)
        assert nodes_of(report) == (size, size * (size + 1) // 2)
        assert report["iterations"] < 0.6 * without


def test_smoothing_by_node_makes_up_for_oblique_unknowns(solved, tmp_path):
    """Inverting the nodes' blocks undoes any mixing of the unknowns within them."""
    plain = solved(sparse.kron(poisson(9), np.eye(3), format="csr"), "--block-size", 3)
    (tmp_path / "a").unlink()
    mixed = sparse.kron(poisson(9), 1 + 0.01 * np.eye(3), format="csr")
    assert solved(mixed, "--block-size", 3, ranks=3)["iterations"] <= plain["iterations"] + 4


@pytest.mark.parametrize("size", [2, 3, 5, 7])
def test_coupled_diffusion_is_stored_in_blocks_and_gets_no_rotations(solved, size):
    mixing = np.random.default_rng(size).normal(size=(size, size))
    a = sparse.kron(poisson(8), mixing @ mixing.T + size * np.eye(size), format="csr")
    report = solved(a, "--block-size", size)
    assert nodes_of(report) == (size, size) and report["iterations"] <= 25
    assert {level["storage"] for level in report["levels"]} == {"blocks"}


@pytest.mark.parametrize(
    "line",
    ["--smoother symmetric-gauss-seidel", "--selector pairwise", "--cycle k", "--all-double"],
)
def test_other_settings_work_on_blocks(solved, line):
    assert solved(BEAM, *line.split())["levels"][0]["storage"] == "blocks"


def test_options_of_scalar_levels_are_named_as_without_effect(solved):
    plain, tuned = solved(BEAM), solved(BEAM, "--interp-width", 1)
    assert tuned["residual_history"] == plain["residual_history"]
    assert "--interp-width is without effect on a hierarchy that coarsens" in str(tuned["warnings"])


def test_iterations_stay_level_over_more_levels(solved, tmp_path):
    a, points = body(121, 25)
    np.savetxt(tmp_path / "points", points)
    report = solved(-a, "--coordinates", "points", "--coarse-rows", 30, ranks=3)
    assert nodes_of(report) == (2, 3) and len(report["levels"]) >= 4
    assert report["iterations"] <= 25


def test_free_bodies_need_no_support(solved, tmp_path):
    parts = [body(*nodes, clamped=False) for nodes in ((16, 4, 4), (2, 2, 2), (3, 3, 2))]
    np.savetxt(tmp_path / "points", np.vstack([points for _, points in parts]))
    a = sparse.block_diag([a for a, _ in parts], format="csr")
    line = ("--coordinates", "points", "--coarse-rows", 30)
    assert solved(a, *line, ranks=3, singular=True)["iterations"] <= 25
    assert solved(a, *line[2:], singular=True)["iterations"] <= 40


def test_coordinates_follow_a_partition_and_dependent_modes_do_no_harm(solved, tmp_path):
    owners = np.random.default_rng(3).integers(3, size=len(POINTS), dtype=np.int32)
    np.repeat(owners, 3).tofile(tmp_path / "owners")
    np.savetxt(tmp_path / "points", POINTS)
    np.savetxt(tmp_path / "modes", rigid_modes(POINTS)[:, [0, 1, 2, 3, 4, 5, 4]])
    for line in ("--coordinates points", "--near-null modes"):
        assert solved(BEAM, "-partvec", "owners", *line.split(), ranks=3)["iterations"] <= 20


def test_a_files_blocks_are_nodes_and_a_scalar_matrix_has_none(solved, tmp_path):
    a = sparse.kron(poisson(8), [[2, 1], [1, 2]], format="csr")
    (tmp_path / "a").write_bytes(amgx_binary_bytes(a, block=4))
    assert nodes_of(solved(a, ranks=3)) == (4, 4)
    (tmp_path / "a").unlink()
    assert nodes_of(solved(poisson(12))) == (1, 0)


@pytest.mark.parametrize(("given", "ranks"), [("--coordinates points", 3), ("", 1)])
def test_a_refresh_keeps_the_modes(run, tmp_path, given, ranks):
    write_market(tmp_path / "a", BEAM)
    np.savetxt(tmp_path / "points", POINTS)
    line = ("-m", "a", *given.split(), "--steps", 2, "--no-fallback", "--share-gpu")
    report = run(*line, ranks=ranks).report
    first, second = report["steps"]
    assert nodes_of(report) == (3, 6) and second["reused"]
    assert second["iterations"] <= first["iterations"] + 2


@pytest.mark.parametrize(
    ("option", "table", "words"),
    [
        ("--block-size 5", "", "no whole number of nodes of 5"),
        ("--coordinates t", "0 0 0\n" * 5, "coordinates of 5 nodes"),
        ("--coordinates t", "0 0 0 0\n" * 4, "1 to 3 columns"),
        ("--coordinates t", "0 0 0\n" * 3 + "0 0\n", "others fewer"),
        ("--coordinates t", "0,0,0\n" * 4, "with blanks between them, not commas"),
        ("--near-null t", "1\n" * 11, "has 11 rows, but the matrix has 12"),
        ("--near-null t", "1\n" * 11 + "nan\n", "row 12 is not finite"),
        ("--block-size 3 -partvec owners", "", "to different ranks"),
    ],
    ids=["size", "count", "width", "ragged", "csv", "length", "nan", "partition"],
)
def test_a_wrong_description_is_refused(run, tmp_path, option, table, words):
    write_market(tmp_path / "a", body(2, 2, 2)[0])
    (tmp_path / "t").write_text(table)
    (np.arange(12, dtype=np.int32) % 2).tofile(tmp_path / "owners")
    assert words in run("-m", "a", "--share-gpu", *option.split(), ranks=2, code=2).stderr
